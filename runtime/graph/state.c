// Values that a plan keeps from run to run. Each is an input and an output that the caller does not
// see, on two tensors that change places after a run. One that is never updated has one tensor.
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
    *added = (ct_state){.value = value, .next = value, .first = first};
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

static cleat_status fill(cleat_tensor *tensor, const void *first) {
    const cleat_tensor_desc *desc = &tensor->desc;
    size_t count = (size_t)ct_elements(&desc->shape);
    ct_arena scratch = {0};
    if (!first) {
        void *zeros = ct_allocate(&scratch, count, cleat_dtype_size(desc->dtype));
        if (!zeros)
            return CT_NO_MEMORY();
        ct_fill_zeros(ct_type_of(desc), count, zeros);
        first = zeros;
    }
    ct_region region = ct_tensor_region(tensor);
    cleat_status status = ct_buffer_write(tensor->context, &region, first, true);
    ct_arena_free(&scratch);
    return status;
}

cleat_status ct_complete_variable(cleat_context *context, const cleat_tensor_desc *desc,
                                  const void *first, bool updated, ct_variable *variable) {
    if (!variable->current) {
        CT_TRY(cleat_tensor_create(context, desc, &variable->current));
        CT_TRY(fill(variable->current, first));
    }
    return updated && !variable->spare ? cleat_tensor_create(context, desc, &variable->spare)
                                       : CLEAT_OK;
}

void ct_release_variable(ct_variable *variable) {
    cleat_tensor_destroy(variable->current);
    cleat_tensor_destroy(variable->spare);
}

cleat_status ct_load_states(cleat_plan *plan, const cleat_graph *graph) {
    plan->states = CT_NEW(&plan->arena, ct_plan_state, plan->state_count);
    if (!plan->states)
        return CT_NO_MEMORY();
    for (int i = 0; i < plan->state_count; i++) {
        const cleat_tensor_desc *desc = &plan->ports[plan->port_count + i].desc;
        const ct_state *given = &graph->states.items[i];
        ct_plan_state *state = &plan->states[i];
        state->variable = given->variable ? given->variable : &state->own;
        if (given->first && !given->variable) {
            state->first =
                ct_duplicate(&plan->arena, given->first, (size_t)ct_dense_bytes(desc), 1);
            if (!state->first)
                return CT_NO_MEMORY();
        }
        CT_TRY(ct_complete_variable(plan->context, desc, given->first, ct_is_updated(given),
                                    state->variable));
    }
    return CLEAT_OK;
}

cleat_status cleat_plan_reset(cleat_plan *plan) {
    CT_REQUIRE(plan);
    if (plan->keeper)
        return CT_INVALID("the plan's states are a trainer's variables: set them with "
                          "cleat_trainer_write or cleat_trainer_load");
    for (int i = 0; i < plan->state_count; i++)
        CT_TRY(fill(plan->states[i].own.current, plan->states[i].first));
    return CLEAT_OK;
}
