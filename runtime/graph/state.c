// Values that a plan keeps from run to run. Each is an input and an output that the caller does not
// see, on two tensors that change places after a run.
#include "graph/passes.h"
#include "graph/plan.h"

cleat_status cleat_graph_state(cleat_graph *graph, const cleat_tensor_desc *desc,
                               cleat_value *state) {
    CT_REQUIRE(state);
    *state = CLEAT_NO_VALUE;
    CT_REQUIRE(graph);
    CT_REQUIRE(desc);
    cleat_tensor_desc read;
    CT_TRY(ct_read_tensor_desc(&graph->arena, desc, &read));
    CT_TRY(ct_check_type(ct_type_of(&read), NULL));
    size_t count = (size_t)ct_elements(&read.shape), size = cleat_dtype_size(read.dtype);
    const void *first = read.data ? ct_duplicate(&graph->arena, read.data, count, size) : NULL;
    cleat_value value =
        ct_graph_add_value(graph, CT_GIVEN, read.name, ct_type_of(&read), &read.shape, NULL);
    ct_state *added =
        value && (first || !read.data) ? CT_APPEND(&graph->arena, &graph->states) : NULL;
    if (!added)
        return CT_NO_MEMORY();
    *added = (ct_state){value, value, first};
    *state = value;
    return CLEAT_OK;
}

cleat_status cleat_graph_update(cleat_graph *graph, cleat_value state, cleat_value next) {
    CT_REQUIRE(graph);
    const cleat_tensor_desc *kept = cleat_graph_value(graph, state),
                            *given = cleat_graph_value(graph, next);
    int index = 0;
    while (index < graph->states.count && graph->states.items[index].value != state)
        index++;
    if (index == graph->states.count)
        return CT_INVALID("%d is not a state of this graph: make one with cleat_graph_state",
                          state);
    if (!given)
        return CT_INVALID("%d is not a value of this graph", next);
    if (!ct_same_shape(&kept->shape, &given->shape) || kept->dtype != given->dtype)
        return CT_INVALID("the state \"%s\" is %s %s, but its next value is %s %s", kept->name,
                          cleat_dtype_name(kept->dtype), CT_SHAPE_TEXT(&kept->shape),
                          cleat_dtype_name(given->dtype), CT_SHAPE_TEXT(&given->shape));
    if (!ct_same_type(ct_type_of(kept), ct_type_of(given)))
        return CT_INVALID(
            "the state \"%s\" and its next value are quantised differently: convert the value",
            kept->name);
    graph->states.items[index].next = next;
    return CLEAT_OK;
}

cleat_status ct_give_states_ports(cleat_graph *graph) {
    for (int i = 0; i < graph->states.count; i++) {
        const ct_state *state = &graph->states.items[i];
        ct_port *input = CT_APPEND(&graph->arena, &graph->inputs);
        if (!input)
            return CT_NO_MEMORY();
        *input = (ct_port){state->value, graph->values.items[state->value].desc};
        CT_TRY(cleat_graph_output(graph, state->next, NULL));
    }
    return CLEAT_OK;
}

cleat_status ct_load_states(cleat_plan *plan, const cleat_graph *graph) {
    plan->states = CT_NEW(&plan->arena, ct_plan_state, plan->state_count);
    if (!plan->states)
        return CT_NO_MEMORY();
    for (int i = 0; i < plan->state_count; i++) {
        const cleat_tensor_desc *desc = &plan->ports[plan->port_count + i].desc;
        const void *given = graph->states.items[i].first;
        size_t count = (size_t)ct_elements(&desc->shape), size = cleat_dtype_size(desc->dtype);
        void *first = given ? ct_duplicate(&plan->arena, given, count, size)
                            : ct_allocate(&plan->arena, count, size);
        if (!first)
            return CT_NO_MEMORY();
        if (!given)
            ct_fill_zeros(ct_type_of(desc), count, first);
        plan->states[i].first = first;
        CT_TRY(cleat_tensor_create(plan->context, desc, &plan->states[i].current));
        CT_TRY(cleat_tensor_create(plan->context, desc, &plan->states[i].next));
    }
    return cleat_plan_reset(plan);
}

cleat_status cleat_plan_reset(cleat_plan *plan) {
    CT_REQUIRE(plan);
    for (int i = 0; i < plan->state_count; i++) {
        ct_region region = ct_tensor_region(plan->states[i].current);
        CT_TRY(ct_buffer_write(plan->context, &region, plan->states[i].first, true));
    }
    return CLEAT_OK;
}
