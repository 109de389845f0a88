// The order in which the rules of fusion are tried.
#include "graph/fusion.h"
#include "graph/passes.h"
#include "ops/activation_gradient.h"
#include "ops/elementwise.h"
#include "ops/filter_gradient.h"

static void fuse_into_function(ct_fusion *f, ct_node *activation) {
    ct_node *function = ct_float_producer(f, activation->inputs[0]);
    if (!function || !ct_elementwise_function(&function->operation) ||
        function->operation.activation.kind != CLEAT_IDENTITY)
        return;
    function->operation.activation = activation->operation.activation;
    ct_absorb(f, function, activation);
}

static void fuse_node(ct_fusion *f, ct_node *node) {
    const ct_operator *op = node->operation.op;
    if (op == &ct_conv2d_op || op == &ct_filter_gradient_op) {
        ct_fuse_pad_into_conv(f, node);
    } else if (op == &ct_pool2d_op) {
        ct_fuse_pad_into_pool(f, node);
    } else if (op == &ct_slice_op) {
        ct_fuse_pad_into_pool_gradient(f, node);
        if (node->operation.op == &ct_slice_op)
            ct_fuse_crop_into_conv(f, node);
    } else if (op == &ct_activation_gradient_op) {
        ct_hoist_slope_over_pool(f, node);
    } else if (op == &ct_convert_op) {
        ct_fuse_conversion(f, node);
    } else if (op == &ct_activation_op || op == &ct_binary_op) {
        ct_recognise_activation(f, node);
        node = ct_hoist_to_product(f, node);
        ct_fuse_into_product(f, node);
        ct_fuse_into_norm(f, node);
        if (node->operation.op == &ct_activation_op)
            fuse_into_function(f, node);
    }
}

static cleat_status sweep(cleat_graph *graph, void (*rule)(ct_fusion *, ct_node *)) {
    ct_fusion f;
    CT_TRY(ct_fusion_start(&f, graph));
    for (int i = 0; i < graph->nodes.count && !f.out_of_memory; i++)
        rule(&f, &graph->nodes.items[i]);
    return ct_fusion_finish(&f);
}

// An 8-bit sum shows as one only once its conversion has joined it.
cleat_status ct_fuse(cleat_graph *graph) {
    CT_TRY(sweep(graph, fuse_node));
    return sweep(graph, ct_fuse_byte_residual);
}

cleat_status ct_fuse_lookups(cleat_context *context, cleat_graph *graph) {
    CT_TRY(sweep(graph, ct_fuse_lookup));
    return ct_fold_constants(context, graph);
}
