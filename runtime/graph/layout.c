// Which values share memory. Nodes are visited from the last, so that a value is placed inside its
// reader's result before its own node, which then writes straight to that place.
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

// Gives the side that has no place yet the other's.
static void place_reshape(const cleat_graph *graph, const ct_node *node, ct_view *views) {
    cleat_value placed = views[node->output].block ? node->output : node->inputs[0];
    cleat_value other = placed == node->output ? node->inputs[0] : node->output;
    ct_view shared;
    if (views[placed].block && !views[other].block &&
        ct_view_reshaped(&views[placed], ct_shape_of(graph, other), &shared)) {
        views[other] = shared;
        views[other].type = ct_type_of_value(graph, other);
    }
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
        const ct_port *port = ct_port_at(graph, i);
        ct_view *view = &views[port->value];
        *view = add_block_for(plan, graph, port->value, (ct_block){CT_EXTERNAL, .external = i});
        view->offset = port->desc.offset;
        view->row_stride = port->desc.row_stride;
    }
    for (int i = 1; i < graph->values.count; i++)
        if (ct_is_fixed(graph, i))
            views[i] = add_block_for(plan, graph, i, (ct_block){.kind = CT_CONSTANT});

    for (int i = graph->nodes.count - 1; i >= 0; i--) {
        const ct_node *node = &graph->nodes.items[i];
        bool reshapes = ct_can_alias(&node->operation, ct_type_of_value(graph, node->inputs[0]),
                                     ct_type_of_value(graph, node->output));
        if (reshapes && !views[node->output].block)
            place_reshape(graph, node, views);
        if (!views[node->output].block)
            views[node->output] =
                add_block_for(plan, graph, node->output, (ct_block){.kind = CT_SCRATCH});
        if (reshapes)
            place_reshape(graph, node, views);
        else if (node->operation.op == &ct_concat_op)
            place_parts(graph, node, views);
    }
    return plan->schedule.status;
}
