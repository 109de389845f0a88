// A depthwise convolution joins the pointwise one after it, where that is faster.
#include "graph/fusion.h"
#include "graph/passes.h"
#include "ops/separable.h"
#include "ops/window.h"

static bool is_plain_conv(const ct_fusion *f, const ct_node *node) {
    if (!node || node->operation.op != &ct_conv2d_op ||
        !ct_is_fixed(f->graph, node->inputs[CT_WEIGHTS]))
        return false;
    for (int i = 0; i < node->input_count; i++)
        if (!ct_is_float32(f, node->inputs[i]))
            return false;
    return true;
}

static bool is_pointwise(const ct_fusion *f, const ct_node *node) {
    const ct_window *window = &node->operation.as.conv.window;
    const int *from = ct_shape_of(f->graph, node->inputs[CT_INPUT])->dims;
    const int *to = ct_shape_of(f->graph, node->output)->dims;
    for (int side = 0; side < 2; side++)
        if (window->size[side] != 1 || window->stride[side] != 1 ||
            from[CT_HEIGHT + side] != to[CT_HEIGHT + side])
            return false;
    return node->operation.as.conv.groups == 1;
}

static bool is_bare_depthwise(const ct_fusion *f, const ct_node *node) {
    int channels = ct_row_length(ct_shape_of(f->graph, node->output));
    return node->operation.as.conv.groups == channels &&
           ct_row_length(ct_shape_of(f->graph, node->inputs[CT_INPUT])) == channels &&
           !node->inputs[CT_RESIDUAL] && !node->inputs[CT_SLOPES];
}

static void fuse_pair(ct_fusion *f, const ct_target *target, ct_node *pointwise) {
    if (!is_plain_conv(f, pointwise) || !is_pointwise(f, pointwise))
        return;
    ct_node *depthwise = ct_sole_producer(f, pointwise->inputs[CT_INPUT]);
    if (!is_plain_conv(f, depthwise) || !is_bare_depthwise(f, depthwise) ||
        !ct_separable_wins(target, &depthwise->operation, ct_shape_of(f->graph, depthwise->output),
                           ct_row_length(ct_shape_of(f->graph, pointwise->output))))
        return;
    cleat_value *inputs = CT_NEW(&f->graph->arena, cleat_value, CT_SEPARABLE_OPERANDS);
    f->out_of_memory |= !inputs;
    if (!inputs)
        return;
    memcpy(inputs, pointwise->inputs, CT_PRODUCT_OPERANDS * sizeof *inputs);
    inputs[CT_INPUT] = depthwise->inputs[CT_INPUT];
    inputs[CT_DEPTHWISE_WEIGHTS] = depthwise->inputs[CT_WEIGHTS];
    inputs[CT_DEPTHWISE_BIAS] = depthwise->inputs[CT_BIAS];
    depthwise->operation = ct_join_separable(&depthwise->operation, &pointwise->operation);
    depthwise->inputs = inputs;
    depthwise->input_count = CT_SEPARABLE_OPERANDS;
    ct_absorb(f, depthwise, pointwise);
}

cleat_status ct_fuse_separable(const ct_target *target, cleat_graph *graph) {
    ct_fusion f;
    CT_TRY(ct_fusion_start(&f, graph));
    for (int i = 0; i < graph->nodes.count && !f.out_of_memory; i++)
        fuse_pair(&f, target, &graph->nodes.items[i]);
    return ct_fusion_finish(&f);
}
