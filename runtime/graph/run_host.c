// Running a plan on arrays in the host's memory.
#include "graph/plan.h"

#include <stdio.h>

static int port_count(const cleat_plan *plan) {
    return cleat_plan_input_count(plan) + cleat_plan_output_count(plan);
}

static const cleat_tensor_desc *describe_port(const cleat_plan *plan, int port) {
    int inputs = cleat_plan_input_count(plan);
    return port < inputs ? cleat_plan_input(plan, port) : cleat_plan_output(plan, port - inputs);
}

static cleat_status create_host_tensors(cleat_plan *plan) {
    if (!plan->host_tensors)
        plan->host_tensors = CT_NEW(&plan->arena, cleat_tensor *, plan->port_count);
    if (!plan->host_tensors)
        return CT_NO_MEMORY();
    for (int i = 0; i < port_count(plan); i++)
        if (!plan->host_tensors[i])
            CT_TRY(
                cleat_tensor_create(plan->context, describe_port(plan, i), &plan->host_tensors[i]));
    return CLEAT_OK;
}

static cleat_status enqueue_with_copies(cleat_plan *plan, const void *const *inputs,
                                        void *const *outputs) {
    cleat_tensor **results = plan->host_tensors + cleat_plan_input_count(plan);
    for (int i = 0; i < cleat_plan_input_count(plan); i++) {
        ct_region region = ct_tensor_region(plan->host_tensors[i]);
        CT_TRY(ct_buffer_write(plan->context, &region, inputs[i], false));
    }
    CT_TRY(cleat_plan_run(plan, plan->host_tensors, results));
    for (int i = 0; i < cleat_plan_output_count(plan); i++) {
        ct_region region = ct_tensor_region(results[i]);
        CT_TRY(ct_buffer_start_read(plan->context, &region, outputs[i]));
    }
    return CLEAT_OK;
}

static cleat_status check_array(const void *array, const cleat_tensor_desc *desc, const char *kind,
                                int index) {
    if (array || ct_elements(&desc->shape) == 0)
        return CLEAT_OK;
    char port[32];
    snprintf(port, sizeof port, "%s %d", kind, index);
    ct_set_error("the host array must not be NULL");
    ct_blame(port, desc->name);
    return CLEAT_ERROR_ARGUMENT;
}

cleat_status cleat_plan_run_host(cleat_plan *plan, const void *const *inputs,
                                 void *const *outputs) {
    CT_REQUIRE(plan);
    CT_REQUIRE(outputs);
    if (cleat_plan_input_count(plan) > 0)
        CT_REQUIRE(inputs);
    for (int i = 0; i < cleat_plan_input_count(plan); i++)
        CT_TRY(check_array(inputs[i], cleat_plan_input(plan, i), "input", i));
    for (int i = 0; i < cleat_plan_output_count(plan); i++)
        CT_TRY(check_array(outputs[i], cleat_plan_output(plan, i), "output", i));
    CT_TRY(create_host_tensors(plan));
    return ct_queue_finish_after(plan->context, enqueue_with_copies(plan, inputs, outputs));
}
