// Running a plan on arrays in the host's memory.
//
// Mappable tensors stay mapped from the end of one run to the start of the next, so that a run
// waits only once.
#include "graph/plan.h"

#include <stdio.h>
#include <string.h>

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
            CT_TRY(ct_tensor_create_for_host(plan->context, describe_port(plan, i),
                                             &plan->host_tensors[i]));
    return CLEAT_OK;
}

static size_t bytes_of(const cleat_tensor *tensor) {
    return (size_t)ct_dense_bytes(&tensor->desc);
}

static cleat_status upload(cleat_tensor *tensor, const void *array) {
    if (!tensor->mappable) {
        ct_region region = ct_tensor_region(tensor);
        return ct_buffer_write(tensor->context, &region, array, false);
    }
    if (!tensor->mapped)
        CT_TRY(ct_queue_wait_after(tensor->context, ct_tensor_start_map(tensor, true)));
    memcpy(tensor->mapped, array, bytes_of(tensor));
    return CLEAT_OK;
}

static cleat_status start_download(cleat_tensor *tensor, void *array) {
    if (tensor->mappable)
        return ct_tensor_start_map(tensor, false);
    ct_region region = ct_tensor_region(tensor);
    return ct_buffer_start_read(tensor->context, &region, array, NULL);
}

static cleat_status enqueue(cleat_plan *plan, const void *const *inputs, void *const *outputs) {
    int input_count = cleat_plan_input_count(plan);
    cleat_tensor **tensors = plan->host_tensors;
    for (int i = 0; i < input_count; i++)
        CT_TRY(upload(tensors[i], inputs[i]));
    for (int i = 0; i < port_count(plan); i++)
        CT_TRY(ct_check(ct_tensor_unmap(tensors[i]), "hand memory back to the device"));
    CT_TRY(cleat_plan_run(plan, tensors, tensors + input_count));
    for (int i = 0; i < cleat_plan_output_count(plan); i++)
        CT_TRY(start_download(tensors[input_count + i], outputs[i]));
    for (int i = 0; i < input_count; i++)
        if (tensors[i]->mappable)
            CT_TRY(ct_tensor_start_map(tensors[i], true));
    return CLEAT_OK;
}

static cleat_status run(cleat_plan *plan, const void *const *inputs, void *const *outputs) {
    cleat_status status = ct_queue_finish_after(plan->context, enqueue(plan, inputs, outputs));
    for (int i = 0; i < port_count(plan); i++) {
        cleat_tensor *tensor = plan->host_tensors[i];
        int output = i - cleat_plan_input_count(plan);
        if (status != CLEAT_OK)
            ct_tensor_unmap(tensor); // Its mapping may be what failed.
        else if (output >= 0 && tensor->mapped)
            memcpy(outputs[output], tensor->mapped, bytes_of(tensor));
    }
    return status;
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
    return run(plan, inputs, outputs);
}
