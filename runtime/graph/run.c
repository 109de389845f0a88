// Running a plan.
#include "graph/plan.h"

#include <stdio.h>

static cleat_status check_tensor(const cleat_plan *plan, const cleat_tensor_desc *wanted,
                                 const cleat_tensor *tensor) {
    if (!tensor)
        return CT_INVALID("the tensor must not be NULL");
    const cleat_tensor_desc *given = &tensor->desc;
    if (tensor->context != plan->context)
        return CT_INVALID("the tensor belongs to another context than the plan");
    if (given->dtype != wanted->dtype || !ct_same_shape(&given->shape, &wanted->shape))
        return CT_INVALID("the tensor is %s %s, but the plan was made for %s %s",
                          cleat_dtype_name(given->dtype), CT_SHAPE_TEXT(&given->shape),
                          cleat_dtype_name(wanted->dtype), CT_SHAPE_TEXT(&wanted->shape));
    if (given->row_stride != wanted->row_stride && ct_row_count(&given->shape) > 1)
        return CT_INVALID("the tensor's row stride is %d, but the plan was made for %d",
                          given->row_stride, wanted->row_stride);
    if ((given->offset - wanted->offset) % 4 != 0)
        return CT_INVALID("the tensor's offset is %d, but the plan was made for %d, or that plus a "
                          "multiple of 4",
                          given->offset, wanted->offset);
    return CLEAT_OK;
}

static cleat_status blame_port(const cleat_plan *plan, int port, cleat_status status) {
    char kind[32];
    bool is_input = port < plan->input_count;
    snprintf(kind, sizeof kind, "%s %d", is_input ? "input" : "output",
             is_input ? port : port - plan->input_count);
    ct_blame(kind, plan->ports[port].desc.name);
    return status;
}

typedef struct run_tensors {
    cleat_tensor *const *inputs, *const *outputs;
} run_tensors;

static cleat_tensor *tensor_at(const cleat_plan *plan, const run_tensors *tensors, int port) {
    int state = port - plan->port_count;
    if (state >= 0)
        return state < plan->state_count ? plan->states[state].variable->current
                                         : plan->states[state - plan->state_count].variable->spare;
    if (port < plan->input_count)
        return tensors->inputs ? tensors->inputs[port] : NULL;
    return tensors->outputs ? tensors->outputs[port - plan->input_count] : NULL;
}

static cleat_status check_output(const cleat_plan *plan, const run_tensors *tensors, int port) {
    const cleat_tensor *output = tensor_at(plan, tensors, port);
    if (output->read_only)
        return CT_INVALID("the tensor's cl_mem is CL_MEM_READ_ONLY: create it CL_MEM_READ_WRITE");
    // Views may interleave in one buffer, so only tensors that start together are sure to overlap.
    for (int i = 0; i < port && ct_elements(&output->desc.shape) > 0; i++) {
        const cleat_tensor *other = tensor_at(plan, tensors, i);
        if (other->buffer != output->buffer || other->desc.offset != output->desc.offset ||
            ct_elements(&other->desc.shape) == 0)
            continue;
        if (!plan->ports[i].may_be_output || other->desc.row_stride != output->desc.row_stride)
            return CT_INVALID("the tensor is also %s, and this plan cannot work in place: give it "
                              "a tensor of its own",
                              i < plan->input_count ? "an input" : "another output");
    }
    return CLEAT_OK;
}

// Checks a run's tensors and binds those that changed.
static cleat_status bind_ports(cleat_plan *plan, cleat_tensor *const *inputs,
                               cleat_tensor *const *outputs) {
    run_tensors tensors = {inputs, outputs};
    for (int port = 0; port < plan->port_count; port++) {
        cleat_status status =
            check_tensor(plan, &plan->ports[port].desc, tensor_at(plan, &tensors, port));
        if (status == CLEAT_OK && port >= plan->input_count)
            status = check_output(plan, &tensors, port);
        if (status != CLEAT_OK)
            return blame_port(plan, port, status);
    }
    for (int i = 0; i < plan->bindings.count; i++) {
        const ct_binding *binding = &plan->bindings.items[i];
        const cleat_tensor *tensor = tensor_at(plan, &tensors, binding->port);
        ct_plan_port *port = &plan->ports[binding->port];
        if (port->bound == tensor->serial)
            continue;
        port->bound = 0; // Until every argument of the port is set.
        CT_TRY(ct_bind_argument(plan, &plan->schedule.steps.items[binding->step], binding->argument,
                                tensor->buffer, tensor->desc.offset - port->desc.offset));
    }
    for (int port = 0; port < ct_all_ports(plan); port++)
        if (!plan->ports[port].idle)
            plan->ports[port].bound = tensor_at(plan, &tensors, port)->serial;
    return CLEAT_OK;
}

cleat_status ct_launch_plan(cleat_plan *plan, cleat_tensor *const *inputs,
                            cleat_tensor *const *outputs, bool rehearsal) {
    CT_TRY(bind_ports(plan, inputs, outputs));
    run_tensors tensors = {inputs, outputs};
    for (int port = 0; port < plan->port_count; port++) {
        cleat_tensor *tensor = tensor_at(plan, &tensors, port);
        CT_TRY(ct_await_upload(tensor));
        tensor->used_until = plan->context->queue.launch_count + (uint64_t)plan->launches.count;
        if (port >= plan->input_count && plan->launches.count > 0)
            tensor->made_by = plan->context->queue.launch_count + 1;
    }
    if (plan->keeper)
        CT_TRY(plan->keeper->prepare(plan, rehearsal));
    ct_expect_faults(plan->context, plan->may_fault);
    // A launch that cannot work fails the first time, so later runs watch only their last.
    for (int i = 0; i < plan->launches.count; i++)
        CT_TRY(ct_queue_launch(plan->context, &plan->launches.items[i],
                               !plan->has_run || i == plan->launches.count - 1));
    plan->has_run = true;
    return CLEAT_OK;
}

cleat_status cleat_plan_run(cleat_plan *plan, cleat_tensor *const *inputs,
                            cleat_tensor *const *outputs) {
    CT_REQUIRE(plan);
    uint64_t made_by = plan->context->queue.launch_count + 1;
    CT_TRY(ct_launch_plan(plan, inputs, outputs, false));
    for (int i = 0; i < plan->state_count; i++) {
        ct_variable *variable = plan->states[i].variable;
        if (plan->ports[plan->port_count + plan->state_count + i].idle)
            continue;
        *variable = (ct_variable){variable->spare, variable->current};
        variable->current->made_by = made_by;
    }
    return CLEAT_OK;
}
