// Operators fuse where that keeps the result, and nowhere else.
#include "graph/layers.h"

static network *net;
static cleat_value image; // [2,5,7,8]

static void start(void) {
    net = network_create("fusion", 0);
    image = network_input(net, CLEAT_SHAPE(2, 5, 7, 8));
}

TestSuite(fusion, .init = start);

static cleat_value per_channel(cleat_binary_op op, cleat_value input) {
    cleat_shape shape = network_shape(net, input);
    return add_binary(net, op, input,
                      network_constant(net, CLEAT_SHAPE(shape.dims[shape.rank - 1])));
}

Test(fusion, residual_add_and_activation_join_the_convolution) {
    cleat_value sum = add_binary(net, CLEAT_ADD, add_conv(net, image, 3, 8), image);
    check_output(net, add_activation(net, CLEAT_RELU, sum), "conv2d+add+relu");
}

Test(fusion, residual_may_be_the_first_operand_and_lie_unaligned) {
    operand_spec spec = {.shape = CLEAT_SHAPE(2, 5, 7, 11), .layout = LAYOUT_UNALIGNED};
    cleat_value residual = network_operand(net, spec);
    check_output(net, add_binary(net, CLEAT_ADD, residual, add_conv(net, image, 1, 11)),
                 "conv2d+add");
}

Test(fusion, residual_that_is_computed_after_the_convolution_is_ready_in_time) {
    cleat_value conv = add_conv(net, image, 3, 8);
    check_output(net, add_binary(net, CLEAT_ADD, conv, add_max_pool(net, image, 1)),
                 "pool2d conv2d+add");
}

Test(fusion, sum_of_two_convolutions_joins_one_of_them) {
    cleat_value first = add_conv(net, image, 3, 8), second = add_conv(net, image, 1, 8);
    check_output(net, add_binary(net, CLEAT_ADD, first, second), "conv2d conv2d+add");
}

Test(fusion, residual_add_and_prelu_join_the_convolution) {
    cleat_value sum = add_binary(net, CLEAT_ADD, add_conv(net, image, 1, 8), image);
    check_output(net, per_channel(CLEAT_PRELU, sum), "conv2d+add+prelu");
}

Test(fusion, residual_add_and_prelu_join_a_depthwise_convolution) {
    cleat_value sum = add_binary(net, CLEAT_ADD, add_depthwise(net, image, 1), image);
    check_output(net, per_channel(CLEAT_PRELU, sum), "conv2d+add+prelu");
}

Test(fusion, residual_with_padded_channels_needs_no_pad) {
    cleat_value widened = add_pad(net, CLEAT_PAD(.after = {0, 0, 0, 5}), image);
    cleat_value sum = add_binary(net, CLEAT_ADD, add_conv(net, image, 1, 13), widened);
    check_output(net, add_activation(net, CLEAT_RELU, sum), "conv2d+add+relu");
}

Test(fusion, residual_padded_in_front_or_with_another_value_keeps_its_padding) {
    const cleat_pad_desc pads[] = {CLEAT_PAD(.before = {0, 0, 0, 4}),
                                   CLEAT_PAD(.after = {0, 0, 0, 4}, .value = 3)};
    for (int i = 0; i < CT_COUNT(pads); i++) {
        cleat_value widened = add_pad(net, pads[i], image);
        network_output(net, add_binary(net, CLEAT_ADD, add_conv(net, image, 1, 12), widened),
                       LAYOUT_DENSE);
    }
    check_and_destroy(net, NULL);
}

Test(fusion, spatial_pad_becomes_the_padding_of_the_convolution) {
    cleat_value padded = add_pad(net, CLEAT_PAD(.before = {0, 1, 0}, .after = {0, 2, 1}), image);
    check_output(net, add_conv_with(net, CLEAT_CONV2D(.stride = {2, 2}), padded, 3, 8), "conv2d");
}

Test(fusion, spatial_pad_adds_to_same_padding) {
    cleat_value padded = add_pad(net, CLEAT_PAD(.before = {0, 1, 2}, .after = {0, 0, 1}), image);
    cleat_conv2d_desc desc = CLEAT_CONV2D(.stride = {2, 2}, .padding = CLEAT_PAD_SAME);
    check_output(net, add_conv_with(net, desc, padded, 3, 8), "conv2d");
}

Test(fusion, pad_with_another_value_stays_before_a_convolution) {
    cleat_value padded = add_pad(net, CLEAT_PAD(.before = {0, 1, 1}, .value = 2), image);
    check_output(net, add_conv(net, padded, 3, 8), "pad conv2d");
}

Test(fusion, pad_of_the_batch_or_channels_stays_before_a_convolution) {
    cleat_value padded = add_pad(net, CLEAT_PAD(.before = {1, 1, 1}, .after = {0, 0, 0, 4}), image);
    check_output(net, add_conv(net, padded, 3, 8), "pad conv2d");
}

Test(fusion, zeros_of_a_pad_count_in_a_maximum) {
    cleat_value padded = add_pad(net, CLEAT_PAD(.before = {0, 1, 1}), image);
    check_output(net, add_max_pool(net, padded, 2), "pad pool2d");
}

Test(fusion, batch_norm_folds_into_the_weights) {
    cleat_value scaled = per_channel(CLEAT_MULTIPLY, add_conv(net, image, 3, 8));
    check_output(net, add_activation(net, CLEAT_RELU6, per_channel(CLEAT_ADD, scaled)),
                 "conv2d+multiply+add+relu6");
}

Test(fusion, batch_norm_folds_into_depthwise_weights) {
    cleat_value scaled = per_channel(CLEAT_MULTIPLY, add_depthwise(net, image, 2));
    check_output(net, per_channel(CLEAT_ADD, scaled), "conv2d+multiply+add");
}

Test(fusion, folding_leaves_shared_weights_alone) {
    cleat_value filter = network_constant(net, CLEAT_SHAPE(8, 1, 1, 8));
    cleat_value bias = network_constant(net, CLEAT_SHAPE(8));
    for (int i = 0; i < 2; i++) {
        cleat_value conv = network_node(net, &conv2d_operator, &CLEAT_CONV2D(.groups = 1),
                                        OPERANDS(image, filter, bias));
        network_output(net, per_channel(CLEAT_MULTIPLY, conv), LAYOUT_DENSE);
    }
    check_and_destroy(net, "conv2d+multiply conv2d+multiply");
}

Test(fusion, nothing_moves_ahead_of_an_activation) {
    cleat_conv2d_desc desc = CLEAT_CONV2D(.activation = CLEAT_RELU);
    for (int i = 0; i < 4; i++) {
        cleat_value conv = add_conv_with(net, desc, image, 1, 8);
        cleat_value after = i == 0   ? per_channel(CLEAT_MULTIPLY, conv)
                            : i == 1 ? per_channel(CLEAT_ADD, conv)
                            : i == 2 ? add_binary(net, CLEAT_ADD, conv, image)
                                     : add_activation(net, CLEAT_TANH, conv);
        network_output(net, after, LAYOUT_DENSE);
    }
    check_and_destroy(net, NULL);
}

Test(fusion, scale_after_a_residual_add_scales_the_residual_too) {
    cleat_value sum = add_binary(net, CLEAT_ADD, add_conv(net, image, 1, 8), image);
    check_output(net, per_channel(CLEAT_MULTIPLY, sum), "conv2d+add multiply");
}

Test(fusion, operands_that_are_not_per_channel_are_not_taken_for_it) {
    const cleat_shape shapes[] = {CLEAT_SHAPE(8, 1), CLEAT_SHAPE(1), CLEAT_SHAPE(1, 1, 1, 1, 8)};
    const cleat_binary_op ops[] = {CLEAT_ADD, CLEAT_MULTIPLY, CLEAT_PRELU, CLEAT_SUBTRACT};
    cleat_value square = network_input(net, CLEAT_SHAPE(1, 2, 8, 8));
    for (int i = 0; i < CT_COUNT(shapes); i++)
        for (int j = 0; j < CT_COUNT(ops); j++) {
            cleat_value conv = add_conv(net, square, 1, 8);
            cleat_value other = network_constant(net, shapes[i]);
            network_output(net, add_binary(net, ops[j], conv, other), LAYOUT_DENSE);
        }
    check_and_destroy(net, NULL);
}

Test(fusion, convolution_as_the_second_operand_keeps_its_place) {
    const cleat_binary_op ops[] = {CLEAT_SUBTRACT, CLEAT_PRELU};
    for (int i = 0; i < CT_COUNT(ops); i++) {
        cleat_value channels = network_constant(net, CLEAT_SHAPE(8));
        network_output(net, add_binary(net, ops[i], channels, add_conv(net, image, 1, 8)),
                       LAYOUT_DENSE);
    }
    check_and_destroy(net, NULL);
}

Test(fusion, value_that_is_also_an_output_is_not_fused_away) {
    cleat_value conv = add_conv(net, image, 3, 8);
    network_output(net, conv, LAYOUT_DENSE);
    check_output(net, add_activation(net, CLEAT_RELU, conv), "conv2d relu");
}

Test(fusion, value_with_two_readers_is_not_fused_away) {
    cleat_value conv = add_conv(net, image, 3, 8);
    network_output(net, add_activation(net, CLEAT_RELU, conv), LAYOUT_DENSE);
    check_output(net, add_binary(net, CLEAT_ADD, conv, image), "conv2d relu add");
}

Test(fusion, value_added_to_itself_is_not_its_own_residual) {
    cleat_value conv = add_conv(net, image, 3, 8);
    check_output(net, add_binary(net, CLEAT_ADD, conv, conv), "conv2d add");
}

Test(fusion, activation_joins_a_product_and_a_sum) {
    cleat_value dense = add_dense(net, add_reshape(net, image, CLEAT_SHAPE(-1, 8)), 12);
    cleat_value other = network_input(net, CLEAT_SHAPE(12));
    cleat_value sum =
        add_binary(net, CLEAT_SUBTRACT, add_activation(net, CLEAT_RELU, dense), other);
    check_output(net, add_activation(net, CLEAT_RELU6, sum), "gemm+relu subtract+relu6");
}

// A block as BlazeFace has them, and a classifier's head.
Test(small, fused_graph) {
    static const char *const families[] = {"cpu", "midgard", "nvidia"};
    net = network_create("small graph", 0);
    cleat_value input = network_input(net, CLEAT_SHAPE(1, 3, 4, 6));
    cleat_value widened = add_pad(net, CLEAT_PAD(.after = {0, 0, 0, 3}), input);
    cleat_value conv = add_conv(net, add_depthwise(net, input, 1), 1, 9);
    cleat_value block = per_channel(CLEAT_PRELU, add_binary(net, CLEAT_ADD, conv, widened));
    cleat_value joined = add_concat(net, 3, OPERANDS(block, add_max_pool(net, input, 1)));
    cleat_value flat = add_reshape(net, add_max_pool(net, joined, 2), CLEAT_SHAPE(1, -1));
    network_output(net, add_softmax(net, add_dense(net, flat, 5)), LAYOUT_UNALIGNED);

    name_set variants = {0};
    for (int i = 0; i < CT_COUNT(families); i++) {
        cleat_context *context = watched_context_create(CLEAT_CONTEXT(.family = families[i]));
        check_every_candidate(net, context, &variants);
        watched_context_destroy(context);
    }
    ct_arena_free(&variants.arena);
    network_destroy(net);
}
