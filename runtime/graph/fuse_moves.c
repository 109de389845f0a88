// Work that passes reshapes, transposes and slices, to reach the node that computes the values.
#include "base/numbers.h"
#include "graph/fusion.h"
#include "ops/product.h"

static bool only_moves(const ct_node *node) {
    const ct_operator *op = node->operation.op;
    return op == &ct_reshape_op || op == &ct_transpose_op || op == &ct_slice_op;
}

// The values then move in their new type.
void ct_fuse_conversion(ct_fusion *f, ct_node *convert) {
    ct_node *last = ct_float_producer(f, convert->inputs[0]), *first = last;
    if (!last || !last->operation.op->converts)
        return;
    ct_type type = ct_type_of_value(f->graph, convert->output);
    while (only_moves(first)) {
        ct_node *earlier = ct_float_producer(f, first->inputs[0]);
        if (!earlier || !earlier->operation.op->converts)
            break;
        first = earlier;
        ct_redefine(f, first->output, type, *ct_shape_of(f->graph, first->output));
    }
    last->output = convert->output;
    f->producers[last->output] = last;
    convert->output = CLEAT_NO_VALUE;
}

// Whether each element keeps its index modulo `channels`.
static bool keeps_channels(const ct_fusion *f, const ct_node *move, int channels) {
    if (move->operation.op == &ct_reshape_op || channels == 1)
        return true;
    const cleat_shape *from = ct_shape_of(f->graph, move->inputs[0]);
    int last = from->rank - 1, length = ct_row_length(ct_shape_of(f->graph, move->output));
    const ct_axis_source *source = &move->operation.as.rearrange[CT_MAX(last, 0)];
    return source->axis == last && source->step == 1 && length == ct_row_length(from) &&
           length % channels == 0;
}

// After how many elements the node treats one the same way again. 0 if a product cannot take it.
static int period_of(const ct_fusion *f, const ct_node *node) {
    if (node->operation.op == &ct_activation_op)
        return 1;
    if (node->operation.op != &ct_binary_op || !ct_is_fixed(f->graph, node->inputs[1]))
        return 0;
    cleat_binary_op op = node->operation.as.binary;
    const cleat_shape *constant = ct_shape_of(f->graph, node->inputs[1]);
    bool suits =
        (op <= CLEAT_MULTIPLY || op == CLEAT_PRELU) && ct_row_count(constant) == 1 &&
        ct_same_shape(ct_shape_of(f->graph, node->inputs[0]), ct_shape_of(f->graph, node->output));
    return suits ? ct_row_length(constant) : 0;
}

ct_route ct_route_from_product(const ct_fusion *f, cleat_value value, int period) {
    ct_route route = {.count = 0};
    ct_type type = ct_type_of_value(f->graph, value);
    ct_node *earlier = ct_sole_producer(f, value);
    while (earlier && route.count < CT_MOST_MOVES && only_moves(earlier) &&
           keeps_channels(f, earlier, period) &&
           ct_same_type(type, ct_type_of_value(f->graph, earlier->inputs[0]))) {
        route.moves[route.count++] = earlier;
        earlier = ct_sole_producer(f, earlier->inputs[0]);
    }
    if (!earlier || !ct_is_product(&earlier->operation))
        return route;
    const cleat_shape *made = ct_shape_of(f->graph, earlier->output);
    bool all_used = ct_elements(made) == ct_elements(ct_shape_of(f->graph, value));
    if (all_used && ct_elements(made) > 0 && ct_row_length(made) % period == 0)
        route.product = earlier;
    return route;
}

// Each move steps into the next one's place in the order, and the node into the first's.
ct_node *ct_move_ahead(ct_fusion *f, ct_node *node, int side, const ct_route *route) {
    for (int i = 0; i < route->count; i++) {
        ct_node move = *route->moves[i], hoisted = *node;
        cleat_value source = move.inputs[0], between = move.output;
        ct_redefine(f, between, ct_type_of_value(f->graph, node->output),
                    *ct_shape_of(f->graph, source));
        move.inputs[0] = between, move.output = node->output;
        hoisted.inputs[side] = source, hoisted.output = between;
        *node = move;
        node = route->moves[i];
        *node = hoisted;
    }
    return node;
}

ct_node *ct_hoist_to_product(ct_fusion *f, ct_node *node) {
    int period = period_of(f, node);
    if (!period || !ct_is_float32(f, node->inputs[0]) || !ct_is_float32(f, node->output))
        return node;
    ct_route route = ct_route_from_product(f, node->inputs[0], period);
    if (!route.product || route.count == 0)
        return node;
    node = ct_move_ahead(f, node, 0, &route);
    if (node->operation.op == &ct_binary_op)
        node->inputs[1] = ct_repeat_constant(
            f, node->inputs[1], &CLEAT_SHAPE(ct_row_length(ct_shape_of(f->graph, node->output))));
    return node;
}
