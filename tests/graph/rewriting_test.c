// Work that compiling removes: constants, dead nodes, and the copies of concat and reshape.
#include "graph/layers.h"

static network *net;
static cleat_value image; // [1,4,5,8]

static void start(void) {
    net = network_create("rewriting", 0);
    image = network_input(net, CLEAT_SHAPE(1, 4, 5, 8));
}

TestSuite(rewriting, .init = start);

Test(rewriting, operators_on_constants_make_no_layer) {
    cleat_value table = network_constant(net, CLEAT_SHAPE(1, 4, 3, 4));
    cleat_value padded = add_pad(net, CLEAT_PAD(.after = {0, 0, 2}), table);
    cleat_value both = add_concat(net, -1, OPERANDS(padded, add_conv(net, padded, 3, 4)));
    check_output(net, add_binary(net, CLEAT_SUBTRACT, image, add_softmax(net, both)), "subtract");
}

Test(rewriting, filter_computed_from_constants_is_a_constant) {
    cleat_value flat = network_constant(net, CLEAT_SHAPE(8, 8));
    cleat_value filter =
        add_reshape(net, add_activation(net, CLEAT_RELU, flat), CLEAT_SHAPE(8, 1, 1, 8));
    cleat_value conv =
        network_node(net, &conv2d_operator, &CLEAT_CONV2D(.groups = 1), OPERANDS(image, filter));
    check_output(net, conv, "conv2d");
}

Test(rewriting, nodes_that_no_output_needs_make_no_layer) {
    cleat_value conv = add_conv(net, image, 3, 8);
    add_softmax(net, add_max_pool(net, conv, 2));
    add_conv(net, network_input(net, CLEAT_SHAPE(1, 3, 3, 3)), 1, 4);
    check_output(net, add_activation(net, CLEAT_RELU, conv), "conv2d+relu");
}

Test(rewriting, layers_write_straight_into_a_concatenation_of_channels) {
    cleat_value first = add_conv(net, image, 1, 3), second = add_conv(net, image, 3, 5);
    cleat_value joined = add_concat(net, 3, OPERANDS(first, second, add_max_pool(net, image, 1)));
    check_output(net, add_conv(net, joined, 3, 8), "conv2d conv2d pool2d conv2d");
}

Test(rewriting, layers_write_straight_into_a_concatenation_on_an_outer_axis) {
    for (int axis = 0; axis < 2; axis++) {
        cleat_value first = add_conv(net, image, 1, 5), second = add_conv(net, image, 1, 5);
        cleat_value joined = add_concat(net, axis, OPERANDS(first, second));
        network_output(net, add_max_pool(net, joined, 2), LAYOUT_DENSE);
    }
    check_and_destroy(net, "conv2d conv2d pool2d conv2d conv2d pool2d");
}

Test(rewriting, concatenation_on_a_middle_axis_interleaves_its_parts) {
    cleat_value first = add_conv(net, image, 1, 5), second = add_conv(net, image, 1, 5);
    check_output(net, add_max_pool(net, add_concat(net, 2, OPERANDS(first, second)), 2), NULL);
}

Test(rewriting, layers_write_straight_into_a_concatenated_output) {
    cleat_value first = add_conv(net, image, 1, 3), second = add_conv(net, image, 1, 8);
    network_output(net, add_concat(net, 3, OPERANDS(first, second)), LAYOUT_UNALIGNED);
    check_and_destroy(net, "conv2d conv2d");
}

Test(rewriting, nested_concatenations_need_no_copy) {
    cleat_value first = add_conv(net, image, 1, 3), second = add_conv(net, image, 1, 8);
    cleat_value inner = add_concat(net, 3, OPERANDS(first, second));
    cleat_value outer = add_concat(net, 3, OPERANDS(add_max_pool(net, inner, 1), inner));
    check_output(net, add_max_pool(net, outer, 2), "conv2d conv2d pool2d pool2d");
}

Test(rewriting, concatenations_nest_across_axes) {
    cleat_value halves[2];
    for (int i = 0; i < 2; i++) {
        cleat_value first = add_conv(net, image, 1, 3), second = add_conv(net, image, 1, 3);
        halves[i] = add_concat(net, 1, OPERANDS(first, second));
    }
    cleat_value wide = add_concat(net, 3, OPERANDS(halves[0], halves[1]));
    check_output(net, add_concat(net, 0, OPERANDS(wide, add_max_pool(net, wide, 1))), NULL);
}

Test(rewriting, one_value_may_fill_several_places_of_several_concatenations) {
    cleat_value conv = add_conv(net, image, 1, 3);
    cleat_value constant = network_constant(net, CLEAT_SHAPE(1, 4, 5, 2));
    cleat_value first = add_concat(net, 3, OPERANDS(conv, image, conv, constant, conv));
    network_output(net, add_max_pool(net, first, 1), LAYOUT_DENSE);
    network_output(net, add_concat(net, 1, OPERANDS(conv, conv)), LAYOUT_ALIGNED);
    check_output(net, conv, NULL);
}

Test(rewriting, reshape_after_a_concatenation_sees_no_gaps) {
    cleat_value first = add_conv(net, image, 1, 3), second = add_conv(net, image, 1, 2);
    cleat_value flat =
        add_reshape(net, add_concat(net, 3, OPERANDS(first, second)), CLEAT_SHAPE(2, -1));
    check_output(net, add_dense(net, flat, 7), "conv2d conv2d gemm");
}

Test(rewriting, part_of_a_concatenation_may_also_be_reshaped) {
    cleat_value first = add_conv(net, image, 1, 3), second = add_conv(net, image, 1, 2);
    network_output(net, add_concat(net, 3, OPERANDS(first, second)), LAYOUT_DENSE);
    check_output(net, add_softmax(net, add_reshape(net, second, CLEAT_SHAPE(8, 5))), NULL);
}

// The heads of a detector.
Test(rewriting, reshaped_parts_go_straight_into_a_concatenation) {
    cleat_value first = add_reshape(net, add_conv(net, image, 1, 6), CLEAT_SHAPE(1, -1, 3));
    cleat_value second = add_reshape(net, add_conv(net, image, 1, 9), CLEAT_SHAPE(1, -1, 3));
    check_output(net, add_concat(net, 1, OPERANDS(first, second)), "conv2d conv2d");
}

Test(rewriting, reshaped_parts_may_be_concatenated_on_channels) {
    cleat_value first = add_reshape(net, add_conv(net, image, 1, 6), CLEAT_SHAPE(40, 3));
    cleat_value second = add_reshape(net, add_conv(net, image, 1, 4), CLEAT_SHAPE(40, 2));
    check_output(net, add_concat(net, 1, OPERANDS(first, second)), NULL);
}

Test(rewriting, output_may_be_an_input) {
    network_output(net, image, LAYOUT_UNALIGNED);
    check_output(net, add_reshape(net, image, CLEAT_SHAPE(-1)), NULL);
}

Test(rewriting, output_may_be_a_constant) {
    cleat_value constant = network_constant(net, CLEAT_SHAPE(3, 7));
    network_output(net, constant, LAYOUT_UNALIGNED);
    check_output(net, add_softmax(net, constant), NULL);
}

Test(rewriting, one_value_may_be_several_outputs) {
    cleat_value conv = add_conv(net, image, 1, 5);
    network_output(net, conv, LAYOUT_ALIGNED);
    network_output(net, add_reshape(net, conv, CLEAT_SHAPE(10, 10)), LAYOUT_DENSE);
    network_output(net, conv, LAYOUT_UNALIGNED);
    check_output(net, conv, NULL);
}

static cleat_value sliced(cleat_value value, cleat_slice_desc desc) {
    return network_node(net, &slice_operator, &desc, OPERANDS(value));
}

static cleat_value channels_of(cleat_value value, int first, int count) {
    return sliced(value,
                  CLEAT_SLICE(.start = {0, 0, 0, first}, .shape = CLEAT_SHAPE(1, 4, 5, count)));
}

Test(rewriting, split_of_channels_needs_no_copy) {
    cleat_value conv = add_conv(net, image, 1, 11);
    network_output(net, add_conv(net, channels_of(conv, 0, 3), 3, 8), LAYOUT_DENSE);
    check_output(net, add_conv(net, channels_of(channels_of(conv, 2, 9), 1, 8), 3, 8),
                 "conv2d conv2d conv2d");
}

Test(rewriting, rows_of_an_input_are_read_in_place_under_any_shape) {
    cleat_value rows =
        sliced(image, CLEAT_SLICE(.start = {0, 1}, .shape = CLEAT_SHAPE(1, 2, 5, 8)));
    cleat_value flat = add_reshape(net, rows, CLEAT_SHAPE(1, 80));
    cleat_slice_desc odd = CLEAT_SLICE(.start = {1}, .step = {2}, .shape = CLEAT_SHAPE(5, 8));
    check_rewrite(net, add_softmax(net, sliced(add_reshape(net, flat, CLEAT_SHAPE(10, 8)), odd)),
                  "softmax");
}

Test(rewriting, slice_whose_rows_are_uneven_or_reversed_is_copied) {
    const cleat_slice_desc slices[] = {
        CLEAT_SLICE(.shape = CLEAT_SHAPE(1, 4, 3, 8)),
        CLEAT_SLICE(.step = {1, 1, 1, 2}, .shape = CLEAT_SHAPE(1, 4, 5, 4)),
        CLEAT_SLICE(.start = {0, 0, 4}, .step = {1, 1, -1}, .shape = CLEAT_SHAPE(1, 1, 5, 8))};
    for (int i = 1; i < CT_COUNT(slices); i++)
        network_output(net, add_softmax(net, sliced(image, slices[i])), LAYOUT_DENSE);
    check_rewrite(net, add_softmax(net, sliced(image, slices[0])),
                  "slice softmax slice softmax slice softmax");
}

Test(rewriting, slice_may_come_from_a_concatenation_and_go_into_it) {
    cleat_value conv = add_conv(net, image, 1, 6);
    network_output(net, add_softmax(net, channels_of(conv, 1, 4)), LAYOUT_DENSE);
    cleat_value joined = add_concat(net, 3, OPERANDS(channels_of(conv, 3, 2), conv));
    check_rewrite(net, add_softmax(net, joined), "conv2d softmax slice softmax");
}

Test(rewriting, slice_of_computed_weights_starts_at_its_own_first_element) {
    cleat_value biases = network_constant(net, CLEAT_SHAPE(12));
    cleat_value bias = sliced(biases, CLEAT_SLICE(.start = {5}, .shape = CLEAT_SHAPE(4)));
    cleat_value filters = network_constant(net, CLEAT_SHAPE(6, 1, 1, 8));
    cleat_value filter =
        sliced(filters, CLEAT_SLICE(.start = {2}, .shape = CLEAT_SHAPE(4, 1, 1, 8)));
    cleat_value table =
        network_node(net, &conv2d_operator, &CLEAT_CONV2D(.groups = 1),
                     OPERANDS(network_constant(net, CLEAT_SHAPE(1, 4, 5, 8)), filter, bias));
    check_output(net, add_binary(net, CLEAT_SUBTRACT, channels_of(image, 4, 4), table), "subtract");
}
