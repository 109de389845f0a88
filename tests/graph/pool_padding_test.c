// A pad joins the pool after it only where that changes nothing.
#include "graph/layers.h"

#include <math.h>

static network *net;
static cleat_value image; // [2,5,6,8]

static void start(void) {
    net = network_create("pool padding", 0);
    image = network_input(net, CLEAT_SHAPE(2, 5, 6, 8));
}

TestSuite(pool_padding, .init = start);

static cleat_value bordered(cleat_value input, int width, double value) {
    return add_pad(net, CLEAT_PAD(.before = {0, width, 1}, .after = {0, 1, width}, .value = value),
                   input);
}

static cleat_value pool(cleat_pooling pooling, cleat_padding padding, cleat_value input) {
    cleat_pool2d_desc desc =
        CLEAT_POOL2D(.pooling = pooling, .window = {3, 3}, .stride = {2, 2}, .padding = padding);
    return network_node(net, &pool2d_operator, &desc, OPERANDS(input));
}

static cleat_value largest(cleat_value input) {
    return pool(CLEAT_POOL_MAX, CLEAT_PAD_VALID, input);
}

Test(pool_padding, maximum_skips_zeros_round_a_rectified_image) {
    cleat_value rectified = add_activation(net, CLEAT_RELU, add_conv(net, image, 1, 8));
    check_rewrite(net, largest(bordered(rectified, 2, 0)), "conv2d+relu pool2d");
}

Test(pool_padding, maximum_skips_minus_infinity) {
    check_rewrite(net, largest(bordered(image, 1, -INFINITY)), "pool2d");
}

Test(pool_padding, maximum_skips_the_least_quantised_value) {
    cleat_convert_desc desc =
        CLEAT_CONVERT(.dtype = CLEAT_INT8, .quantisation = {.scale = 0.02f, .zero_point = -128});
    cleat_value rounded = network_node(net, &convert_operator, &desc, OPERANDS(image));
    check_rewrite(net, largest(bordered(rounded, 1, 0)), "convert pool2d");
}

Test(pool_padding, maximum_keeps_padding_that_may_win) {
    cleat_value rectified = add_activation(net, CLEAT_RELU, add_conv(net, image, 1, 8));
    cleat_value shortcut = add_binary(
        net, CLEAT_ADD, add_activation(net, CLEAT_RELU, add_conv(net, image, 1, 8)), image);
    network_output(net, largest(bordered(rectified, 1, 0.5)), LAYOUT_DENSE);
    check_rewrite(net, largest(bordered(shortcut, 2, 0)),
                  "conv2d+relu conv2d+relu+add pad pool2d pad pool2d");
}

Test(pool_padding, window_of_nothing_but_padding_keeps_the_pad) {
    check_rewrite(net, largest(bordered(add_activation(net, CLEAT_RELU, image), 3, 0)),
                  "relu pad pool2d");
}

Test(pool_padding, mean_counts_zeros) {
    check_rewrite(net, pool(CLEAT_POOL_AVERAGE, CLEAT_PAD_VALID, bordered(image, 2, 0)), "pool2d");
}

Test(pool_padding, mean_that_skips_padding_of_its_own_keeps_the_pad) {
    check_rewrite(net, pool(CLEAT_POOL_AVERAGE, CLEAT_PAD_SAME, bordered(image, 1, 0)),
                  "pad pool2d");
}

Test(pool_padding, padded_channels_pass_a_pool_and_vanish_in_a_residual) {
    cleat_value pooled = largest(add_pad(net, CLEAT_PAD(.after = {0, 0, 0, 3}), image));
    cleat_value conv = add_conv_with(net, CLEAT_CONV2D(.stride = {2, 2}), image, 3, 11);
    check_rewrite(net, add_binary(net, CLEAT_ADD, conv, pooled), "pool2d conv2d+add");
}

Test(pool_padding, padded_channels_that_are_an_output_stay_first) {
    cleat_value widened = add_pad(net, CLEAT_PAD(.after = {0, 0, 0, 3}), image);
    network_output(net, widened, LAYOUT_DENSE);
    check_rewrite(net, largest(widened), "pad pool2d");
}
