// What a product takes over after its activation, between 8-bit tensors, and across moves.
#include "graph/layers.h"

static network *net;

static void start(void) {
    net = network_create("epilogue", 0);
}

TestSuite(epilogue, .init = start);

static cleat_value image(void) {
    return network_input(net, CLEAT_SHAPE(1, 3, 5, 8));
}

static cleat_value conv(void) {
    return add_conv(net, image(), 1, 8);
}

static cleat_value sum(cleat_value a, cleat_value b) {
    return add_binary(net, CLEAT_ADD, a, b);
}

static cleat_value product(cleat_value a, cleat_value b) {
    return add_binary(net, CLEAT_MULTIPLY, a, b);
}

static cleat_value per_channel(cleat_binary_op op, cleat_value input) {
    cleat_shape shape = network_shape(net, input);
    return add_binary(net, op, input, network_constant(net, CLEAT_SHAPE(ct_row_length(&shape))));
}

// ---- A residual after the activation ----

static cleat_value shortcut(void) {
    cleat_value input = image();
    cleat_conv2d_desc desc = CLEAT_CONV2D(.padding = CLEAT_PAD_SAME, .activation = CLEAT_LEAKY_RELU,
                                          .activation_params = {.slope = 0.1f});
    return sum(add_conv_with(net, desc, input, 3, 8), input);
}

Test(small, shortcut_joins_the_convolution, .init = start) {
    network_output(net, shortcut(), LAYOUT_UNALIGNED);
    check_family(net, "cpu", "conv2d+leaky_relu+add");
    check_family(net, "nvidia", "conv2d+leaky_relu+add");
    network_destroy(net);
}

Test(epilogue, padded_shortcut_follows_a_prelu) {
    cleat_value input = image(), widened = add_pad(net, CLEAT_PAD(.after = {0, 0, 0, 3}), input);
    check_rewrite(net, sum(widened, per_channel(CLEAT_PRELU, add_conv(net, input, 1, 11))),
                  "conv2d+prelu+add");
}

Test(epilogue, nothing_moves_ahead_of_a_shortcut) {
    network_output(net, add_activation(net, CLEAT_RELU, shortcut()), LAYOUT_DENSE);
    check_rewrite(net, per_channel(CLEAT_ADD, shortcut()),
                  "conv2d+leaky_relu+add relu conv2d+leaky_relu+add add");
}

Test(epilogue, product_has_one_residual) {
    cleat_value first = add_activation(net, CLEAT_RELU, sum(conv(), image()));
    check_rewrite(net, sum(first, image()), "conv2d+add+relu add");
}

Test(epilogue, product_without_an_activation_takes_the_sum) {
    cleat_value plain = conv(), rectified = add_activation(net, CLEAT_RELU, conv());
    check_rewrite(net, add_activation(net, CLEAT_RELU, sum(plain, rectified)),
                  "conv2d+relu conv2d+add+relu");
}

// ---- Between 8-bit tensors ----

static cleat_value bytes(type_choice type, int channels, tensor_layout layout) {
    operand_spec spec = {.shape = CLEAT_SHAPE(1, 5, 7, channels), .type = type, .layout = layout};
    return network_operand(net, spec);
}

// It must be the first thing in the network. As many groups as channels make it depthwise.
static cleat_value byte_conv(type_choice type, int channels, int groups) {
    cleat_value input = bytes(type, channels, LAYOUT_DENSE);
    operand_spec filter = {.shape = CLEAT_SHAPE(channels, 3, 3, channels / groups),
                           .kind = OPERAND_CONSTANT,
                           .type = type == QI8 ? CHANNELS_I8 : type};
    operand_spec bias = {
        .shape = CLEAT_SHAPE(channels), .kind = OPERAND_CONSTANT, .type = BIAS_I32};
    cleat_value weights = network_operand(net, filter);
    cleat_conv2d_desc desc = CLEAT_CONV2D(.padding = CLEAT_PAD_SAME, .groups = groups);
    cleat_value reals = network_node(net, &conv2d_operator, &desc,
                                     OPERANDS(input, weights, network_operand(net, bias)));
    return add_conversion(net, reals, type);
}

Test(small, byte_residual_rounds_as_a_sum_of_its_own, .init = start) {
    cleat_value rounded = byte_conv(QI8, 12, 1);
    cleat_value total = sum(bytes(QI8, 12, LAYOUT_ALIGNED), rounded);
    network_output(net, add_conversion(net, add_activation(net, CLEAT_RELU, total), QI8),
                   LAYOUT_DENSE);
    check_same_as_unfused(net, FAMILIES("cpu", "midgard", "nvidia"), "conv2d+add+relu",
                          OPERANDS(rounded));
}

Test(small, byte_residual_may_be_short_and_unaligned, .init = start) {
    cleat_value rounded = byte_conv(QU8, 19, 19);
    cleat_value widened =
        add_pad(net, CLEAT_PAD(.after = {0, 0, 0, 13}), bytes(QU8, 6, LAYOUT_UNALIGNED));
    network_output(net, add_conversion(net, sum(rounded, widened), QU8), LAYOUT_DENSE);
    check_same_as_unfused(net, FAMILIES("cpu", "midgard"), "conv2d+add",
                          OPERANDS(rounded, widened));
}

Test(epilogue, byte_residual_that_broadcasts_stays_apart) {
    cleat_value rounded = byte_conv(QI8, 12, 1);
    cleat_value row = network_operand(net, (operand_spec){.shape = CLEAT_SHAPE(12), .type = QI8});
    check_rewrite(net, add_conversion(net, sum(rounded, row), QI8), "conv2d add");
}

Test(epilogue, sum_of_bytes_that_gives_floats_stays_apart) {
    cleat_value rounded = byte_conv(QI8, 12, 1);
    check_rewrite(net, sum(rounded, bytes(QI8, 12, LAYOUT_DENSE)), "conv2d add");
}

Test(epilogue, byte_residual_needs_a_product_of_bytes) {
    cleat_value rounded = add_conversion(net, conv(), QI8);
    cleat_value other =
        network_operand(net, (operand_spec){.shape = network_shape(net, rounded), .type = QI8});
    check_rewrite(net, add_conversion(net, sum(rounded, other), QI8), "conv2d add");
}

Test(small, function_of_bytes_is_looked_up, .init = start) {
    cleat_value x = byte_conv(QI8, 12, 1);
    cleat_value gate = add_conversion(net, add_activation(net, CLEAT_SIGMOID, x), QU8);
    network_output(net, add_conversion(net, product(x, gate), QI8), LAYOUT_DENSE);
    check_same_as_unfused(net, FAMILIES("cpu", "midgard", "nvidia"), "conv2d+sigmoid+multiply",
                          OPERANDS(x, gate));
}

Test(epilogue, conversion_of_bytes_is_looked_up_across_a_reshape) {
    cleat_value x = byte_conv(QU8, 19, 19);
    network_output(net, add_conversion(net, add_reshape(net, x, CLEAT_SHAPE(19, 35)), QI8),
                   LAYOUT_DENSE);
    check_same_as_unfused(net, FAMILIES("cpu"), "conv2d+convert", OPERANDS(x));
}

Test(epilogue, function_that_differs_between_channels_is_no_table) {
    cleat_value scaled = per_channel(CLEAT_MULTIPLY, byte_conv(QI8, 12, 1));
    check_rewrite(net, add_conversion(net, scaled, QI8), "conv2d multiply");
}

Test(epilogue, byte_residual_leaves_no_room_for_a_table) {
    cleat_value rounded = byte_conv(QI8, 12, 1);
    cleat_value total = add_conversion(net, sum(rounded, bytes(QI8, 12, LAYOUT_DENSE)), QI8);
    check_rewrite(net, add_conversion(net, add_unary(net, CLEAT_NEGATE, total), QI8),
                  "conv2d+add negate");
}

// ---- Activations that are spelled out ----

static cleat_value ramp(cleat_value x, float shift) {
    return add_activation(net, CLEAT_RELU6, add_with_scalar(net, CLEAT_ADD, x, shift));
}

Test(epilogue, product_with_its_sigmoid_is_silu) {
    cleat_value x = conv();
    check_rewrite(net, product(add_activation(net, CLEAT_SIGMOID, x), x), "conv2d+silu");
}

Test(epilogue, hard_swish_is_known_in_either_order) {
    cleat_value x = conv(), y = conv();
    network_output(net, add_with_scalar(net, CLEAT_DIVIDE, product(x, ramp(x, 3)), 6),
                   LAYOUT_DENSE);
    check_rewrite(net, product(add_with_scalar(net, CLEAT_MULTIPLY, ramp(y, 3), 1.0f / 6), y),
                  "conv2d+hard_swish conv2d+hard_swish");
}

Test(epilogue, mish_is_known_from_its_exponential) {
    cleat_value x = conv();
    cleat_value softplus =
        add_unary(net, CLEAT_LOG, add_with_scalar(net, CLEAT_ADD, add_unary(net, CLEAT_EXP, x), 1));
    check_rewrite(net, product(x, add_activation(net, CLEAT_TANH, softplus)), "conv2d+mish");
}

Test(epilogue, maximum_with_a_fraction_of_itself_is_leaky) {
    cleat_value x = conv();
    check_rewrite(net,
                  add_binary(net, CLEAT_MAXIMUM, add_with_scalar(net, CLEAT_MULTIPLY, x, 0.2f), x),
                  "conv2d+leaky_relu");
}

Test(epilogue, limits_and_a_hard_sigmoid_are_one_clamp) {
    cleat_value above = add_with_scalar(net, CLEAT_MAXIMUM, conv(), -0.5f);
    network_output(net, add_with_scalar(net, CLEAT_MINIMUM, above, 0.7f), LAYOUT_DENSE);
    check_rewrite(net, add_with_scalar(net, CLEAT_MULTIPLY, ramp(conv(), 5), 0.17f),
                  "conv2d+clamp+clamp conv2d+add+relu6+multiply");
}

Test(epilogue, look_alikes_keep_their_own_meaning) {
    cleat_value x = conv(), y = conv(), z = conv();
    const cleat_value results[] = {
        add_with_scalar(net, CLEAT_DIVIDE, product(x, ramp(x, 2)), 6),
        add_binary(net, CLEAT_MAXIMUM, add_with_scalar(net, CLEAT_MULTIPLY, y, 2), y),
        product(z, add_activation(net, CLEAT_SIGMOID, x)),
        add_with_scalar(net, CLEAT_MULTIPLY, ramp(conv(), 5), -1),
    };
    for (int i = 1; i < CT_COUNT(results); i++)
        network_output(net, results[i], LAYOUT_DENSE);
    check_rewrite(net, results[0], NULL);
}

Test(epilogue, gate_that_is_an_output_is_kept) {
    cleat_value x = conv(), gate = add_activation(net, CLEAT_SIGMOID, x);
    network_output(net, gate, LAYOUT_DENSE);
    check_rewrite(net, product(x, gate), "conv2d sigmoid multiply");
}

// ---- Across moves ----

static cleat_value transposed(cleat_value value, cleat_transpose_desc desc) {
    return network_node(net, &transpose_operator, &desc, OPERANDS(value));
}

// As a transposed convolution ends.
static cleat_value spread_pixels(void) {
    cleat_value blocks =
        add_reshape(net, add_conv(net, image(), 1, 12), CLEAT_SHAPE(3, 5, 2, 2, 3));
    return add_reshape(net, transposed(blocks, CLEAT_TRANSPOSE(.order = {0, 2, 1, 3, 4})),
                       CLEAT_SHAPE(1, 6, 10, 3));
}

Test(epilogue, work_on_channels_passes_moves_that_keep_them) {
    cleat_value scaled = per_channel(CLEAT_SUBTRACT, per_channel(CLEAT_MULTIPLY, spread_pixels()));
    check_rewrite(net, per_channel(CLEAT_PRELU, scaled),
                  "conv2d+multiply+subtract+prelu transpose");
}

Test(epilogue, only_an_activation_passes_a_move_of_the_channels) {
    cleat_transpose_desc desc = CLEAT_TRANSPOSE(.order = {0, 1, 3, 2});
    cleat_value square = network_input(net, CLEAT_SHAPE(1, 2, 8, 8));
    network_output(net, per_channel(CLEAT_ADD, transposed(add_conv(net, square, 1, 8), desc)),
                   LAYOUT_DENSE);
    check_rewrite(net, add_activation(net, CLEAT_RELU, transposed(conv(), desc)),
                  "conv2d transpose add conv2d+relu transpose");
}

Test(epilogue, nothing_passes_a_move_whose_result_is_an_output) {
    cleat_value spread = spread_pixels();
    network_output(net, spread, LAYOUT_DENSE);
    check_rewrite(net, add_activation(net, CLEAT_RELU, spread), "conv2d transpose relu");
}
