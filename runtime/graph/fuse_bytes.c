// What a convolution between 8-bit tensors does after it has rounded its result.
#include "graph/fusion.h"
#include "ops/chain.h"
#include "ops/elementwise.h"
#include "ops/epilogue.h"
#include "ops/movement.h"

static ct_view unplaced_view(const cleat_graph *graph, cleat_value value) {
    return (ct_view){.shape = *ct_shape_of(graph, value),
                     .block = value != CLEAT_NO_VALUE,
                     .type = ct_type_of_value(graph, value)};
}

static bool has_room(const cleat_graph *graph, const ct_node *conv) {
    return conv && conv->operation.op == &ct_conv2d_op && !conv->inputs[CT_RESIDUAL] &&
           !conv->inputs[CT_LOOKUP] && ct_is_quantised(ct_type_of_value(graph, conv->output)) &&
           (!conv->inputs[CT_BIAS] || ct_is_fixed(graph, conv->inputs[CT_BIAS]));
}

// Whether the convolution would keep to integers, with this operation, residual and result.
static bool would_requantise(const cleat_graph *graph, const ct_node *conv,
                             const ct_operation *operation, cleat_value residual,
                             cleat_value result) {
    ct_view inputs[CT_PRODUCT_OPERANDS];
    for (int i = 0; i < CT_PRODUCT_OPERANDS; i++)
        inputs[i] = unplaced_view(graph, i == CT_RESIDUAL ? residual : conv->inputs[i]);
    ct_problem problem = {operation, inputs, CT_PRODUCT_OPERANDS, unplaced_view(graph, result)};
    return ct_can_requantise(&problem, graph->values.items[conv->inputs[CT_BIAS]].desc.data);
}

// ---- A residual ----

static void fuse_sum(ct_fusion *f, ct_node *sum, int side) {
    const cleat_graph *graph = f->graph;
    ct_node *conv = ct_sole_producer(f, sum->inputs[side]);
    if (!has_room(graph, conv) ||
        !ct_same_shape(ct_shape_of(graph, sum->output), ct_shape_of(graph, conv->output)))
        return;
    ct_operation operation = conv->operation;
    operation.rounded = ct_type_of_value(graph, conv->output);
    operation.late_residual.present = true;
    operation.late_residual.clamp = sum->operation.activation;
    if (!would_requantise(graph, conv, &operation, sum->inputs[!side], sum->output) ||
        !ct_take_residual(f, conv, sum->inputs[!side]))
        return;
    conv->operation = operation;
    ct_absorb(f, conv, sum);
}

void ct_fuse_byte_residual(ct_fusion *f, ct_node *sum) {
    for (int turn = 0; turn < 2; turn++)
        if (sum->operation.op == &ct_binary_op && sum->operation.as.binary == CLEAT_ADD)
            fuse_sum(f, sum, ct_later_side(sum) ^ turn);
}

// ---- A look-up ----

// The input that alone decides each element of the node's 8-bit result, or -1.
static int only_variable(const cleat_graph *graph, const ct_node *node) {
    const ct_operator *op = node->operation.op;
    ct_view result = unplaced_view(graph, node->output);
    bool elementwise = op == &ct_chain_op || op == &ct_activation_op || op == &ct_convert_op ||
                       ct_elementwise_function(&node->operation);
    if (!elementwise || !ct_is_quantised_byte(&result) ||
        ct_can_alias(&node->operation, ct_type_of_value(graph, node->inputs[0]), result.type))
        return -1;
    int side = node->input_count == 2 && ct_is_fixed(graph, node->inputs[0]);
    for (int i = 0; i < node->input_count; i++)
        if (i != side && (!ct_is_fixed(graph, node->inputs[i]) ||
                          ct_elements(ct_shape_of(graph, node->inputs[i])) != 1))
            return -1;
    return ct_same_shape(&result.shape, ct_shape_of(graph, node->inputs[side])) ? side : -1;
}

// The node and the convolution change places. The node now reads a constant of every byte, so
// folding it makes the table with the very kernel that would have run.
static void tabulate(ct_fusion *f, ct_node *conv, ct_node *node, int side) {
    enum { LEVELS = 256 };
    cleat_graph *graph = f->graph;
    ct_type rounded = ct_type_of_value(graph, conv->output);
    uint8_t *bytes = CT_NEW(&graph->arena, uint8_t, LEVELS);
    for (int i = 0; bytes && i < LEVELS; i++)
        bytes[i] = (uint8_t)i;
    node->inputs[side] =
        ct_graph_add_value(graph, CT_FIXED, "", rounded, &CLEAT_SHAPE(LEVELS), bytes);
    f->out_of_memory |= !bytes || !node->inputs[side];
    ct_redefine(f, conv->output, ct_type_of_value(graph, node->output), CLEAT_SHAPE(LEVELS));

    ct_node table = *node;
    table.output = conv->inputs[CT_LOOKUP] = conv->output;
    conv->operation.rounded = rounded;
    ct_absorb(f, conv, node);
    *conv = table;
}

void ct_fuse_lookup(ct_fusion *f, ct_node *node) {
    int side = only_variable(f->graph, node);
    if (side < 0)
        return;
    ct_route route = ct_route_from_product(f, node->inputs[side], 1);
    ct_node *conv = route.product;
    if (has_room(f->graph, conv) &&
        would_requantise(f->graph, conv, &conv->operation, CLEAT_NO_VALUE, conv->output))
        tabulate(f, conv, ct_move_ahead(f, node, side, &route), side);
}
