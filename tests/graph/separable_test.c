// A depthwise convolution and the pointwise one after it, as one layer.
#include "graph/layers.h"
#include "ops/cases.h"

static cleat_value depthwise_of(network *net, cleat_value image, int stride,
                                cleat_activation activation) {
    int channels = network_shape(net, image).dims[3];
    cleat_conv2d_desc desc =
        CLEAT_CONV2D(.padding = CLEAT_PAD_SAME, .stride = {stride, stride}, .groups = channels,
                     .filter_layout = (cleat_filter_layout)case_int(net, 0, 1),
                     .activation = activation);
    return add_conv_with(net, desc, image, 3, channels);
}

// The channels fill no whole number of vectors, nor the lines a whole number of tiles.
static void generate_block(network *net, int index) {
    int side = net->options.tiny ? 5 : 23, channels = 17 + 2 * case_int(net, 0, index % 8 * 20);
    cleat_value image = case_input(net, CLEAT_SHAPE(case_int(net, 1, 2), case_int(net, 1, side),
                                                    case_int(net, 1, side), channels));
    cleat_value between = depthwise_of(net, image, 1 + index % 2, CLEAT_RELU6);
    cleat_value result = add_conv(net, between, 1, index % 2 ? 27 : channels);
    if (index % 2 == 0)
        result = add_binary(net, CLEAT_ADD, result, image);
    network_output(net, add_activation(net, CLEAT_RELU, result), network_any_layout(net));
}

static int count_layers(network *net, const char *family) {
    cleat_context *context = network_context_create(net, family);
    cleat_plan *plan = checked_plan_create(net, context);
    int count = cleat_plan_layer_count(plan);
    check_plan(net, context, plan);
    cleat_plan_destroy(plan);
    watched_context_destroy(context);
    return count;
}

static void check_blocks(int cases, bool tiny) {
    cleat_context *context = watched_context_create(CLEAT_CONTEXT(.family = "cpu"));
    name_set seen = {0};
    for (int index = 0; index < cases * random_rounds(); index++) {
        network *net =
            network_draw("separable", generate_block, index, (network_options){.tiny = tiny});
        cr_assert(check_every_candidate(net, context, &seen));
        network_destroy(net);
    }
    cr_expect(name_set_has(&seen, "fused") && name_set_has(&seen, "apart"));
    ct_arena_free(&seen.arena);
    watched_context_destroy(context);
}

Test(sweep, separable) {
    watch_programs_with_clang();
    check_blocks(8, false);
}

Test(small, separable) {
    check_blocks(1, true);
}

Test(separable, stays_apart_on_gpus_and_round_a_tensor_that_is_needed) {
    for (int needed = 0; needed < 2; needed++) {
        network *net = network_create("separable", needed);
        cleat_value image = network_input(net, CLEAT_SHAPE(1, 5, 6, 17));
        cleat_value between = depthwise_of(net, image, 1, CLEAT_RELU);
        network_output(net, add_conv(net, between, 1, 27), LAYOUT_DENSE);
        if (needed)
            network_output(net, between, LAYOUT_DENSE);
        cr_expect_eq(count_layers(net, "cpu"), 1 + needed);
        cr_expect_eq(count_layers(net, "midgard"), 2);
        network_destroy(net);
    }
}
