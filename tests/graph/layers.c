#include "graph/layers.h"

static int channels_of(const network *net, cleat_value value) {
    cleat_shape shape = network_shape(net, value);
    return ct_row_length(&shape);
}

cleat_value add_conv_with(network *net, cleat_conv2d_desc desc, cleat_value input, int window,
                          int channels) {
    int inputs = channels_of(net, input) / CT_MAX(desc.groups, 1);
    cleat_shape shape = desc.filter_layout == CLEAT_FILTER_OHWI
                            ? CLEAT_SHAPE(channels, window, window, inputs)
                            : CLEAT_SHAPE(window, window, inputs, channels);
    cleat_value filter = network_weights(net, shape, window * window * inputs, OPERAND_CONSTANT);
    cleat_value bias = network_constant(net, CLEAT_SHAPE(channels));
    return network_node(net, &conv2d_operator, &desc, OPERANDS(input, filter, bias));
}

cleat_value add_conv(network *net, cleat_value input, int window, int channels) {
    return add_conv_with(net, CLEAT_CONV2D(.padding = CLEAT_PAD_SAME), input, window, channels);
}

cleat_value add_depthwise(network *net, cleat_value input, int multiplier) {
    cleat_conv2d_desc desc =
        CLEAT_CONV2D(.padding = CLEAT_PAD_SAME, .groups = channels_of(net, input),
                     .filter_layout = CLEAT_FILTER_HWIO);
    return add_conv_with(net, desc, input, 3, desc.groups * multiplier);
}

cleat_value add_dense(network *net, cleat_value input, int units) {
    int depth = channels_of(net, input);
    cleat_value weights = network_weights(net, CLEAT_SHAPE(units, depth), depth, OPERAND_CONSTANT);
    cleat_value bias = network_constant(net, CLEAT_SHAPE(units));
    return network_node(net, &gemm_operator, &CLEAT_GEMM(.transpose_b = true),
                        OPERANDS(input, weights, CLEAT_NO_VALUE, bias));
}

cleat_value add_max_pool(network *net, cleat_value input, int stride) {
    cleat_pool2d_desc desc =
        CLEAT_POOL2D(.window = {2, 2}, .stride = {stride, stride}, .padding = CLEAT_PAD_SAME);
    return network_node(net, &pool2d_operator, &desc, OPERANDS(input));
}

cleat_value add_activation(network *net, cleat_activation activation, cleat_value input) {
    return network_node(net, &activation_operator, &CLEAT_ACTIVATION(.activation = activation),
                        OPERANDS(input));
}

cleat_value add_softmax(network *net, cleat_value input) {
    return network_node(net, &softmax_operator, &CLEAT_SOFTMAX(.axis = NULL), OPERANDS(input));
}

cleat_value add_binary(network *net, cleat_binary_op op, cleat_value a, cleat_value b) {
    return network_node(net, &binary_operator, &CLEAT_BINARY(.op = op), OPERANDS(a, b));
}

cleat_value add_pad(network *net, cleat_pad_desc desc, cleat_value input) {
    return network_node(net, &pad_operator, &desc, OPERANDS(input));
}

cleat_value add_concat(network *net, int axis, operand_list inputs) {
    return network_node(net, &concat_operator, &CLEAT_CONCAT(.axis = axis), inputs);
}

cleat_value add_reshape(network *net, cleat_value input, cleat_shape shape) {
    return network_node(net, &reshape_operator, &CLEAT_RESHAPE(.shape = shape), OPERANDS(input));
}

cleat_value add_unary(network *net, cleat_unary_op op, cleat_value input) {
    return network_node(net, &unary_operator, &CLEAT_UNARY(.op = op), OPERANDS(input));
}

cleat_value add_conversion(network *net, cleat_value input, type_choice type) {
    cleat_convert_desc desc = network_conversion(net, input, type);
    return network_node(net, &convert_operator, &desc, OPERANDS(input));
}

cleat_value add_with_scalar(network *net, cleat_binary_op op, cleat_value input, float scalar) {
    operand_spec spec = {.kind = OPERAND_CONSTANT, .values = &scalar};
    return add_binary(net, op, input, network_operand(net, spec));
}

void check_rewrite(network *net, cleat_value value, const char *layers) {
    network_output(net, value, LAYOUT_DENSE);
    check_family(net, "generic", layers);
    network_destroy(net);
}

void check_output(network *net, cleat_value value, const char *layers) {
    network_output(net, value, LAYOUT_DENSE);
    check_and_destroy(net, layers);
}
