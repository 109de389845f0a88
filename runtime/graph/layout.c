// Which values share memory. Nodes are visited from the last, so that a value is placed inside its
// reader's result before its own node, which then writes straight to that place. Then,
// from the first, the slices that still have no place become views of their inputs.
#include "graph/plan.h"
#include "ops/movement.h"

static ct_view add_block_for(cleat_plan *plan, const cleat_graph *graph, cleat_value value,
                             ct_block block) {
    const cleat_tensor_desc *desc = &graph->values.items[value].desc;
    block.name = desc->name;
    block.type = ct_type_of(desc);
    block.data = desc->data;
    return ct_add_block(&plan->schedule, &block, &desc->shape);
}

static void give_block(cleat_plan *plan, const cleat_graph *graph, cleat_value value,
                       ct_view *views) {
    if (!views[value].block)
        views[value] = add_block_for(plan, graph, value, (ct_block){.kind = CT_SCRATCH});
}

static bool reshapes(const cleat_graph *graph, const ct_node *node) {
    return ct_can_alias(&node->operation, ct_type_of_value(graph, node->inputs[0]),
                        ct_type_of_value(graph, node->output));
}

// Gives `value` the memory of `placed`, under its own shape, unless it has a place already.
static void share(const cleat_graph *graph, cleat_value placed, cleat_value value, ct_view *views) {
    ct_view shared;
    if (!views[value].block &&
        ct_view_reshaped(&views[placed], ct_shape_of(graph, value), &shared)) {
        views[value] = shared;
        views[value].type = ct_type_of_value(graph, value);
    }
}

static bool view_of_input(const cleat_graph *graph, const ct_node *node, const ct_view *input,
                          ct_view *result) {
    const cleat_shape *shape = ct_shape_of(graph, node->output);
    return ct_rearranges(&node->operation) && ct_elements(shape) > 0 &&
           ct_same_type(input->type, ct_type_of_value(graph, node->output)) &&
           ct_view_rearranged(&node->operation, input, shape, result);
}

// Marks the values that should lie in their inputs, since those cannot lie in them.
static void find_followers(const cleat_graph *graph, bool *follows) {
    for (int i = 0; i < graph->nodes.count; i++) {
        const ct_node *node = &graph->nodes.items[i];
        cleat_value input = node->inputs[0];
        ct_view part, dense = {.shape = *ct_shape_of(graph, input),
                               .row_stride = ct_row_length(ct_shape_of(graph, input)),
                               .type = ct_type_of_value(graph, input)};
        follows[node->output] =
            reshapes(graph, node) ? follows[input] || graph->values.items[input].kind != CT_COMPUTED
                                  : view_of_input(graph, node, &dense, &part);
    }
}

// The operators read a constant from its start, so none is viewed in part.
static void place_follower(cleat_plan *plan, const cleat_graph *graph, const ct_node *node,
                           ct_view *views) {
    const ct_view *input = &views[node->inputs[0]];
    ct_view part;
    if (reshapes(graph, node))
        share(graph, node->inputs[0], node->output, views);
    else if (plan->schedule.blocks.items[input->block].kind != CT_CONSTANT &&
             view_of_input(graph, node, input, &part))
        views[node->output] = part;
    give_block(plan, graph, node->output, views);
}

static void place_parts(const cleat_graph *graph, const ct_node *concat, ct_view *views) {
    int axis = concat->operation.as.concat_axis, start = 0;
    for (int i = 0; i < concat->input_count; i++) {
        const cleat_shape *shape = ct_shape_of(graph, concat->inputs[i]);
        ct_view *input = &views[concat->inputs[i]], part;
        if (!input->block && ct_elements(shape) > 0 &&
            ct_same_type(ct_type_of_value(graph, concat->inputs[i]), views[concat->output].type) &&
            ct_view_of_part(&views[concat->output], shape, axis, start, &part))
            *input = part;
        start += shape->dims[axis];
    }
}

cleat_status ct_lay_out(cleat_plan *plan, const cleat_graph *graph, ct_view *views) {
    for (int i = 0; i < ct_all_ports(plan); i++) {
        if (plan->ports[i].idle)
            continue;
        const ct_port *port = ct_port_at(graph, i);
        ct_view *view = &views[port->value];
        *view = add_block_for(plan, graph, port->value, (ct_block){CT_EXTERNAL, .external = i});
        view->offset = port->desc.offset;
        view->row_stride = port->desc.row_stride;
    }
    for (int i = 1; i < graph->values.count; i++)
        if (ct_is_fixed(graph, i))
            views[i] = add_block_for(plan, graph, i, (ct_block){.kind = CT_CONSTANT});

    bool *follows = CT_NEW(&plan->arena, bool, graph->values.count);
    if (!follows)
        return CT_NO_MEMORY();
    find_followers(graph, follows);
    for (int i = graph->nodes.count - 1; i >= 0; i--) {
        const ct_node *node = &graph->nodes.items[i];
        if (follows[node->output] && !views[node->output].block)
            continue;
        if (reshapes(graph, node) && views[node->inputs[0]].block)
            share(graph, node->inputs[0], node->output, views);
        give_block(plan, graph, node->output, views);
        if (reshapes(graph, node))
            share(graph, node->output, node->inputs[0], views);
        else if (node->operation.op == &ct_concat_op)
            place_parts(graph, node, views);
    }
    for (int i = 0; i < graph->nodes.count && plan->schedule.status == CLEAT_OK; i++)
        if (!views[graph->nodes.items[i].output].block)
            place_follower(plan, graph, &graph->nodes.items[i], views);
    return plan->schedule.status;
}
