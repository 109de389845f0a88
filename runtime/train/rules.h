// How a gradient passes back through each operator. A rule adds nodes to the graph.
#ifndef CT_TRAIN_RULES_H
#define CT_TRAIN_RULES_H

#include "graph/graph.h"

typedef struct ct_backward {
    cleat_graph *graph;
    ct_node node;
    cleat_value gradient; // Of the node's result before its activation, in that shape.
    // One of each for every input. A rule fills in the wanted gradients, as float32 in the inputs'
    // shapes, and leaves CLEAT_NO_VALUE for zeros.
    const bool *wanted;
    cleat_value *gradients;
    cleat_status *status; // The first failure of the terms below, which then fails the rule.
} ct_backward;

// It is called only if some gradient is wanted and the result is not empty. The nodes that it
// leaves without a name are named after `node`.
typedef cleat_status ct_rule(const ct_backward *b);

ct_rule ct_binary_rule, ct_unary_rule, ct_select_rule, ct_softmax_rule, ct_reduce_rule,
    ct_cumsum_rule, ct_gemm_rule;
ct_rule ct_copy_rule, ct_broadcast_rule, ct_transpose_rule, ct_pad_rule, ct_concat_rule,
    ct_slice_rule, ct_resize_rule, ct_gather_rule;
ct_rule ct_conv2d_rule, ct_transposed_conv2d_rule;
ct_rule ct_batch_norm_rule, ct_layer_norm_rule, ct_dropout_rule, ct_pool2d_rule;
ct_rule ct_loss_rule;

// As cleat_graph_gradients, but a value that no gradient reaches gets CLEAT_NO_VALUE.
cleat_status ct_gradients(cleat_graph *graph, cleat_value output, cleat_value output_gradient,
                          const cleat_value *values, int count, cleat_value *gradients);

// ---- Terms. Each adds nodes, and after any failure only gives CLEAT_NO_VALUE. ----

// A copy, since adding values moves the graph's.
static inline cleat_shape ct_input_shape(const ct_backward *b, int input) {
    return *ct_shape_of(b->graph, b->node.inputs[input]);
}

// As ct_graph_add.
cleat_value ct_term(const ct_backward *b, const ct_operator *op, const void *desc,
                    const cleat_value *inputs, int input_count);
cleat_value ct_number_term(const ct_backward *b, float number);
cleat_value ct_unary_term(const ct_backward *b, cleat_unary_op op, cleat_value value);
cleat_value ct_binary_term(const ct_backward *b, cleat_binary_op op, cleat_value left,
                           cleat_value right);
cleat_value ct_select_term(const ct_backward *b, cleat_value condition, cleat_value yes,
                           cleat_value no);
// The reduced axes stay in the shape.
cleat_value ct_reduced(const ct_backward *b, cleat_reduction reduction, cleat_value value,
                       const bool axes[CLEAT_MAX_RANK]);

// These add nothing where nothing would change.
cleat_value ct_as_float32(const ct_backward *b, cleat_value value);
cleat_value ct_scaled(const ct_backward *b, cleat_value value, float factor);
cleat_value ct_reshaped(const ct_backward *b, cleat_value value, cleat_shape shape);
cleat_value ct_broadcast_to(const ct_backward *b, cleat_value value, cleat_shape shape);
// Sums over the axes along which `shape` broadcasts to the value's, as for a bias.
cleat_value ct_summed_to(const ct_backward *b, cleat_value value, cleat_shape shape);

#endif
