// The public call that adds each operator to a graph.
#include "graph/graph.h"
#include "ops/dropout.h"

cleat_status cleat_graph_activation(cleat_graph *graph, const cleat_activation_desc *desc,
                                    cleat_value input, cleat_value *output) {
    return ct_graph_add(graph, &ct_activation_op, desc, &input, 1, output);
}

cleat_status cleat_graph_softmax(cleat_graph *graph, const cleat_softmax_desc *desc,
                                 cleat_value input, cleat_value *output) {
    return ct_graph_add(graph, &ct_softmax_op, desc, &input, 1, output);
}

cleat_status cleat_graph_gemm(cleat_graph *graph, const cleat_gemm_desc *desc, cleat_value a,
                              cleat_value b, cleat_value c, cleat_value bias, cleat_value *output) {
    cleat_value inputs[CT_PRODUCT_OPERANDS] = {
        [CT_INPUT] = a, [CT_WEIGHTS] = b, [CT_BIAS] = bias, [CT_RESIDUAL] = c};
    CT_TRY(ct_graph_add(graph, &ct_gemm_op, desc, inputs, CT_PRODUCT_OPERANDS, output));
    // As in BLAS, c is not read when beta is 0: it may hold NaN.
    ct_node *node = &graph->nodes.items[graph->nodes.count - 1];
    if (node->operation.as.gemm.beta == 0)
        node->inputs[CT_RESIDUAL] = CLEAT_NO_VALUE;
    return CLEAT_OK;
}

cleat_status cleat_graph_conv2d(cleat_graph *graph, const cleat_conv2d_desc *desc,
                                cleat_value input, cleat_value filter, cleat_value bias,
                                cleat_value *output) {
    cleat_value inputs[CT_PRODUCT_OPERANDS] = {
        [CT_INPUT] = input, [CT_WEIGHTS] = filter, [CT_BIAS] = bias};
    return ct_graph_add(graph, &ct_conv2d_op, desc, inputs, CT_PRODUCT_OPERANDS, output);
}

cleat_status cleat_graph_pool2d(cleat_graph *graph, const cleat_pool2d_desc *desc,
                                cleat_value input, cleat_value *output) {
    return ct_graph_add(graph, &ct_pool2d_op, desc, &input, 1, output);
}

cleat_status cleat_graph_binary(cleat_graph *graph, const cleat_binary_desc *desc, cleat_value a,
                                cleat_value b, cleat_value *output) {
    return ct_graph_add(graph, &ct_binary_op, desc, (cleat_value[]){a, b}, 2, output);
}

cleat_status cleat_graph_pad(cleat_graph *graph, const cleat_pad_desc *desc, cleat_value input,
                             cleat_value *output) {
    return ct_graph_add(graph, &ct_pad_op, desc, &input, 1, output);
}

cleat_status cleat_graph_concat(cleat_graph *graph, const cleat_concat_desc *desc,
                                const cleat_value *inputs, int input_count, cleat_value *output) {
    if (inputs && input_count >= 1)
        return ct_graph_add(graph, &ct_concat_op, desc, inputs, input_count, output);
    if (output)
        *output = CLEAT_NO_VALUE;
    return CT_INVALID("concat: it needs at least one input");
}

cleat_status cleat_graph_reshape(cleat_graph *graph, const cleat_reshape_desc *desc,
                                 cleat_value input, cleat_value *output) {
    return ct_graph_add(graph, &ct_reshape_op, desc, &input, 1, output);
}

cleat_status cleat_graph_resize(cleat_graph *graph, const cleat_resize_desc *desc,
                                cleat_value input, cleat_value *output) {
    return ct_graph_add(graph, &ct_resize_op, desc, &input, 1, output);
}

cleat_status cleat_graph_unary(cleat_graph *graph, const cleat_unary_desc *desc, cleat_value input,
                               cleat_value *output) {
    return ct_graph_add(graph, &ct_unary_op, desc, &input, 1, output);
}

cleat_status cleat_graph_reduce(cleat_graph *graph, const cleat_reduce_desc *desc,
                                cleat_value input, cleat_value *output) {
    return ct_graph_add(graph, &ct_reduce_op, desc, &input, 1, output);
}

cleat_status cleat_graph_transpose(cleat_graph *graph, const cleat_transpose_desc *desc,
                                   cleat_value input, cleat_value *output) {
    return ct_graph_add(graph, &ct_transpose_op, desc, &input, 1, output);
}

cleat_status cleat_graph_slice(cleat_graph *graph, const cleat_slice_desc *desc, cleat_value input,
                               cleat_value *output) {
    return ct_graph_add(graph, &ct_slice_op, desc, &input, 1, output);
}

cleat_status cleat_graph_broadcast(cleat_graph *graph, const cleat_broadcast_desc *desc,
                                   cleat_value input, cleat_value *output) {
    return ct_graph_add(graph, &ct_broadcast_op, desc, &input, 1, output);
}

cleat_status cleat_graph_convert(cleat_graph *graph, const cleat_convert_desc *desc,
                                 cleat_value input, cleat_value *output) {
    return ct_graph_add(graph, &ct_convert_op, desc, &input, 1, output);
}

cleat_status cleat_graph_select(cleat_graph *graph, const cleat_select_desc *desc,
                                cleat_value condition, cleat_value a, cleat_value b,
                                cleat_value *output) {
    return ct_graph_add(graph, &ct_select_op, desc, (cleat_value[]){a, b, condition}, 3, output);
}

cleat_status cleat_graph_arg_reduce(cleat_graph *graph, const cleat_arg_reduce_desc *desc,
                                    cleat_value input, cleat_value *output) {
    return ct_graph_add(graph, &ct_arg_reduce_op, desc, &input, 1, output);
}

cleat_status cleat_graph_cumsum(cleat_graph *graph, const cleat_cumsum_desc *desc,
                                cleat_value input, cleat_value *output) {
    return ct_graph_add(graph, &ct_cumsum_op, desc, &input, 1, output);
}

cleat_status cleat_graph_gather(cleat_graph *graph, const cleat_gather_desc *desc,
                                cleat_value input, cleat_value indices, cleat_value *output) {
    return ct_graph_add(graph, &ct_gather_op, desc, (cleat_value[]){input, indices}, 2, output);
}

cleat_status cleat_graph_dropout(cleat_graph *graph, const cleat_dropout_desc *desc,
                                 cleat_value input, cleat_value counter, cleat_value *output) {
    return ct_graph_add(graph, &ct_dropout_op, desc, (cleat_value[]){input, counter}, 2, output);
}
