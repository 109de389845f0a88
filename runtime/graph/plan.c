// A plan's life and description.
#include "graph/plan.h"

void cleat_plan_destroy(cleat_plan *plan) {
    if (!plan)
        return;
    if (plan->keeper)
        plan->keeper->dismiss(plan);
    // OpenCL keeps kernels and buffers alive for the launches that are still in flight.
    for (int i = 0; i < plan->schedule.steps.count; i++)
        ct_kernel_destroy(plan->context, &plan->schedule.steps.items[i].kernel);
    for (int i = 0; i < plan->pools.count; i++) {
        if (plan->pools.items[i].store)
            ct_store_release(plan->context, plan->pools.items[i].store);
        else
            ct_buffer_destroy(plan->context, plan->pools.items[i].buffer);
    }
    for (int i = 0; plan->states && i < plan->state_count; i++)
        ct_release_variable(&plan->states[i].own);
    for (int i = 0; plan->host_tensors && i < plan->port_count; i++)
        cleat_tensor_destroy(plan->host_tensors[i]);
    cleat_context_destroy(plan->context);
    ct_arena_free(&plan->arena);
}

int cleat_plan_input_count(const cleat_plan *plan) {
    return plan ? plan->input_count : 0;
}

int cleat_plan_output_count(const cleat_plan *plan) {
    return plan ? plan->port_count - plan->input_count : 0;
}

const cleat_tensor_desc *cleat_plan_input(const cleat_plan *plan, int index) {
    return index >= 0 && index < cleat_plan_input_count(plan) ? &plan->ports[index].desc : NULL;
}

const cleat_tensor_desc *cleat_plan_output(const cleat_plan *plan, int index) {
    return index >= 0 && index < cleat_plan_output_count(plan)
               ? &plan->ports[plan->input_count + index].desc
               : NULL;
}

int cleat_plan_layer_count(const cleat_plan *plan) {
    return plan ? plan->layers.count : 0;
}

const cleat_layer_info *cleat_plan_layer(const cleat_plan *plan, int index) {
    return index >= 0 && index < cleat_plan_layer_count(plan) ? &plan->layers.items[index].info
                                                              : NULL;
}
