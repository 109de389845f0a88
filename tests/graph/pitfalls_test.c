// Cases that other GPU runtimes have been reported to get wrong.
#include "graph/layers.h"

static network *net;

static void start(void) {
    net = network_create("pitfalls", 0);
}

TestSuite(pitfalls, .init = start);

static const cleat_binary_op arithmetic[] = {CLEAT_ADD, CLEAT_SUBTRACT, CLEAT_MULTIPLY,
                                             CLEAT_DIVIDE};

static void output(cleat_value value) {
    network_output(net, value, LAYOUT_DENSE);
}

// Safe to divide by.
static cleat_value positive_input(cleat_shape shape) {
    return network_operand(net, (operand_spec){.shape = shape, .positive = true});
}

// 1, 2, 3 and so on.
static cleat_value ramp(cleat_shape shape) {
    float values[256];
    cr_assert_leq(cleat_shape_elements(&shape), CT_COUNT(values));
    for (int i = 0; i < CT_COUNT(values); i++)
        values[i] = (float)(i + 1);
    return network_operand(net, (operand_spec){.shape = shape, .values = values});
}

Test(pitfalls, smaller_operand_on_the_left_keeps_the_order) {
    const cleat_shape pairs[][2] = {{CLEAT_SHAPE(1, 1, 1, 8), CLEAT_SHAPE(1, 4, 4, 8)},
                                    {{0}, CLEAT_SHAPE(1, 4, 4, 8)},
                                    {CLEAT_SHAPE(1, 16, 1), CLEAT_SHAPE(12)}};
    for (int i = 0; i < CT_COUNT(pairs); i++) {
        cleat_value left = network_input(net, pairs[i][0]), right = positive_input(pairs[i][1]);
        for (int op = 0; op < CT_COUNT(arithmetic); op++)
            output(add_binary(net, arithmetic[op], left, right));
    }
    check_and_destroy(net, NULL);
}

Test(pitfalls, column_broadcasts_along_the_last_axis) {
    float ones[8 * 16];
    for (int i = 0; i < CT_COUNT(ones); i++)
        ones[i] = 1;
    cleat_value wide =
        network_operand(net, (operand_spec){.shape = CLEAT_SHAPE(8, 16), .values = ones});
    cleat_value product = add_binary(net, CLEAT_MULTIPLY, ramp(CLEAT_SHAPE(8, 1)), wide);
    cr_expect_eq(REFERENCE_AT(&network_find(net, product)->expected, 4, 15).value, 5);
    check_output(net, product, NULL);
}

Test(pitfalls, shapes_of_different_rank_align_from_the_right) {
    cleat_value stack = network_input(net, CLEAT_SHAPE(5, 6, 6));
    cleat_value sum =
        add_binary(net, CLEAT_ADD, stack, network_input(net, CLEAT_SHAPE(1, 1, 6, 6)));
    cr_expect(ct_same_shape(&cleat_graph_value(net->graph, sum)->shape, &CLEAT_SHAPE(1, 5, 6, 6)));
    check_output(net, sum, NULL);
}

Test(pitfalls, pad_at_the_end_of_an_axis_leaves_the_data_in_place) {
    output(add_pad(net, CLEAT_PAD(.after = {0, 6, 0}), ramp(CLEAT_SHAPE(4, 6, 1))));
    check_output(net, add_pad(net, CLEAT_PAD(.after = {3, 0, 0}), ramp(CLEAT_SHAPE(4, 6, 8))),
                 NULL);
}

Test(pitfalls, output_that_feeds_another_layer_survives) {
    cleat_value conv = add_conv(net, network_input(net, CLEAT_SHAPE(1, 8, 8, 4)), 3, 8);
    output(conv);
    check_output(net, add_max_pool(net, conv, 2), "conv2d pool2d");
}

Test(pitfalls, resize_samples_rightly_with_every_option) {
    cleat_value image = ramp(CLEAT_SHAPE(1, 2, 3, 1));
    for (int options = 0; options < 12; options++) {
        bool to_one = options % 2;
        cleat_resize_desc desc =
            CLEAT_RESIZE(.size = {to_one ? 1 : 5, to_one ? 1 : 7},
                         .interpolation = (cleat_interpolation)(options / 2 % 2),
                         .align_corners = options / 4 == 1, .half_pixel_centers = options / 4 == 2);
        output(network_node(net, &resize_operator, &desc, OPERANDS(image)));
    }
    check_and_destroy(net, NULL);
}

Test(pitfalls, prelu_slopes_broadcast_as_any_operand_does) {
    const cleat_shape slopes[] = {CLEAT_SHAPE(6), CLEAT_SHAPE(1, 1, 6), CLEAT_SHAPE(4, 4, 6),
                                  CLEAT_SHAPE(1, 1, 1, 1)};
    cleat_value image = network_input(net, CLEAT_SHAPE(1, 4, 4, 6));
    for (int i = 0; i < CT_COUNT(slopes); i++) {
        cleat_value slope = network_constant(net, slopes[i]);
        output(add_binary(net, CLEAT_PRELU, image, slope));
        output(add_binary(net, CLEAT_PRELU, add_conv(net, image, 1, 6), slope));
    }
    cleat_value row = network_input(net, CLEAT_SHAPE(1, 6));
    check_output(net, add_binary(net, CLEAT_PRELU, row, network_constant(net, slopes[0])), NULL);
}

Test(pitfalls, arithmetic_works_at_rank_five_between_reshapes) {
    cleat_value image = network_input(net, CLEAT_SHAPE(1, 4, 4, 18));
    cleat_value split = add_reshape(net, image, CLEAT_SHAPE(1, 4, 4, 3, 6));
    cleat_value sum = add_binary(net, CLEAT_ADD, split, network_constant(net, CLEAT_SHAPE(3, 1)));
    check_output(net, add_reshape(net, sum, CLEAT_SHAPE(1, 4, 4, 18)), "add");
}

Test(pitfalls, one_tensor_may_be_both_operands) {
    cleat_value both = positive_input(CLEAT_SHAPE(1, 3, 3, 5));
    cleat_value results[CT_COUNT(arithmetic)];
    for (int op = 0; op < CT_COUNT(arithmetic); op++)
        results[op] = add_binary(net, arithmetic[op], both, both);
    // The difference and the quotient are constant, and the whole is not.
    output(add_concat(net, 0, OPERANDS(results[0], results[1], results[2], results[3])));
    check_output(net, add_concat(net, 3, OPERANDS(both, both)), NULL);
}

Test(pitfalls, images_of_a_batch_stay_apart) {
    cleat_conv2d_desc desc = CLEAT_CONV2D(.padding = CLEAT_PAD_SAME, .activation = CLEAT_RELU);
    cleat_value conv = add_conv_with(net, desc, network_input(net, CLEAT_SHAPE(5, 8, 8, 3)), 3, 6);
    check_output(net, add_reshape(net, conv, CLEAT_SHAPE(5, -1)), "conv2d+relu");
}

Test(pitfalls, odd_channel_counts_concatenate_without_gaps) {
    cleat_value three = network_input(net, CLEAT_SHAPE(1, 4, 4, 3));
    cleat_value five = network_input(net, CLEAT_SHAPE(1, 4, 4, 5));
    cleat_value two = network_input(net, CLEAT_SHAPE(1, 4, 4, 2));
    check_output(net, add_concat(net, 3, OPERANDS(three, five, two)), NULL);
}

Test(pitfalls, depth_multiplier_keeps_the_outputs_of_a_channel_together) {
    cleat_value colour = network_input(net, CLEAT_SHAPE(1, 6, 6, 3));
    output(add_depthwise(net, colour, 2));
    output(add_depthwise(net, colour, 6));
    check_output(net, add_depthwise(net, network_input(net, CLEAT_SHAPE(1, 6, 6, 1)), 8), NULL);
}

Test(pitfalls, softmax_takes_the_last_axis_and_large_values) {
    output(add_softmax(net, network_input(net, CLEAT_SHAPE(2, 3, 5))));
    output(add_softmax(net, network_input(net, CLEAT_SHAPE(1, 4, 4, 3))));
    operand_spec large = {.shape = CLEAT_SHAPE(1, 3), .values = (const float[]){1000, 1001, 1002}};
    check_output(net, add_softmax(net, network_operand(net, large)), NULL);
}

// The input's row stride times the output's rows overflows an int, which the sanitizers would see.
Test(small, transposing_long_rows_overflows_no_stride) {
    cleat_graph *graph;
    cleat_value value;
    cleat_memory_info memory = CLEAT_MEMORY_INFO();
    MUST(cleat_graph_create(&graph));
    MUST(cleat_graph_input(graph, &CLEAT_TENSOR(.shape = CLEAT_SHAPE(2, 3, 50176)), &value));
    MUST(cleat_graph_transpose(graph, &CLEAT_TRANSPOSE(.order = {0, 2, 1}), value, &value));
    MUST(cleat_graph_output(graph, value, NULL));
    MUST(cleat_graph_memory(NULL, graph, &memory));
    cr_assert_eq(memory.scratch, 0);
    cleat_graph_destroy(graph);
}
