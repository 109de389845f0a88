// Rewritten backward passes, against finite differences of the forward pass as it was built.
#include "graph/layers.h"
#include "ops/cases.h"
#include "train/harness.h"

static network *net;

static void start(void) {
    net = network_create("backward_rewriting", 0);
}

static void finish(void) {
    network_destroy(net);
}

TestSuite(backward_rewriting, .init = start, .fini = finish);

static void check_training(cleat_value output, const char *layers) {
    network_output(net, output, LAYOUT_DENSE);
    network_differentiate(net);
    network_output(net, output, LAYOUT_DENSE);
    check_family(net, "generic", layers);
    check_family(net, "cpu", layers);
}

static cleat_value add_padded_conv(int channels, int window, int stride) {
    cleat_value image = network_input(net, CLEAT_SHAPE(1, 4, 3, channels));
    cleat_value padded = add_pad(net, CLEAT_PAD(.before = {0, 1, 2}, .after = {0, 2, 0}), image);
    cleat_conv2d_desc desc =
        CLEAT_CONV2D(.stride = {stride, stride}, .filter_layout = CLEAT_FILTER_HWIO);
    return network_node(
        net, &conv2d_operator, &desc,
        OPERANDS(padded, network_input(net, CLEAT_SHAPE(window, window, channels, 2))));
}

Test(backward_rewriting, a_pad_before_a_strided_convolution_costs_nothing) {
    check_training(add_padded_conv(2, 3, 2), "conv2d filter_gradient transposed_conv2d+slice");
}

Test(backward_rewriting, a_pad_before_a_plain_convolution_costs_nothing) {
    check_training(add_padded_conv(8, 3, 1),
                   "conv2d slice transpose filter_gradient transposed_conv2d+slice");
}

Test(backward_rewriting, a_crop_into_more_than_the_padding_stays) {
    check_training(add_padded_conv(8, 1, 1), "conv2d transposed_conv2d filter_gradient slice");
}

static cleat_value add_pooled_tanh(cleat_pool2d_desc pool) {
    cleat_value image = network_input(net, CLEAT_SHAPE(1, 5, 6, 3));
    return network_node(net, &pool2d_operator, &pool,
                        OPERANDS(add_activation(net, CLEAT_TANH, image)));
}

Test(backward_rewriting, slopes_are_found_at_the_maxima) {
    check_training(add_pooled_tanh(CLEAT_POOL2D(.window = {3, 3}, .stride = {2, 2})),
                   "tanh pool2d activation_gradient pool2d_gradient");
}

Test(backward_rewriting, slopes_under_a_mean_are_found_at_every_pixel) {
    check_training(add_pooled_tanh(CLEAT_POOL2D(.pooling = CLEAT_POOL_AVERAGE, .window = {2, 2})),
                   "tanh pool2d pool2d_gradient activation_gradient");
}
