// Winograd's convolution. It is the default only for large layers, so small ones ask for it.
#include "cl/context.h"
#include "graph/layers.h"
#include "ops/cases.h"
#include "ops/filter_gradient.h"
#include "ops/window.h"

#include <math.h>
#include <string.h>

static const char *const sizes[] = {"winograd/2", "winograd/4"};

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static void add_filter_gradient(network *net, cleat_value image, cleat_conv2d_desc forward,
                                int outputs) {
    ct_filter_gradient_desc desc = {sizeof desc, NULL, {.size = {3, 3}}, 1};
    cleat_shape input = network_shape(net, image),
                output = CLEAT_SHAPE(input.dims[0], 0, 0, outputs);
    MUST(ct_fit_window(&desc.window, forward.padding, forward.pad_before, forward.pad_after, &input,
                       &output));
    network_output(net,
                   network_node(net, &filter_gradient_operator, &desc,
                                OPERANDS(image, case_input(net, output))),
                   network_any_layout(net));
}

// Every other case has a residual, and channels that fill no whole number of vectors. Of every
// five, two have a filter that comes with each run, and one is a filter's gradient.
static void generate_three_by_three(network *net, int index) {
    int inputs = index % 2 ? 8 + case_int(net, 1, 7) : 16, outputs = index % 2 ? 11 : 32;
    int extent = net->options.tiny ? 6 : 15;
    cleat_conv2d_desc desc = CLEAT_CONV2D(.padding = (cleat_padding)(index % 3),
                                          .filter_layout = (cleat_filter_layout)(index / 2 % 2));
    for (int side = 0; side < 2 && desc.padding == CLEAT_PAD_EXPLICIT; side++) {
        desc.pad_before[side] = case_int(net, 0, 1);
        desc.pad_after[side] = case_int(net, 0, 1);
    }
    cleat_shape filter = desc.filter_layout == CLEAT_FILTER_OHWI
                             ? CLEAT_SHAPE(outputs, 3, 3, inputs)
                             : CLEAT_SHAPE(3, 3, inputs, outputs);
    cleat_value image = case_input(net, CLEAT_SHAPE(case_int(net, 1, 2), case_int(net, 4, extent),
                                                    case_int(net, 4, extent), inputs));
    if (index % 5 == 3) {
        add_filter_gradient(net, image, desc, outputs);
        return;
    }
    cleat_value weights = network_operand(
        net,
        (operand_spec){filter, index % 5 == 1 || index % 5 == 2 ? OPERAND_INPUT : OPERAND_CONSTANT,
                       .scale = 1 / sqrtf(9.0f * (float)inputs)});
    cleat_value sum = network_node(net, &conv2d_operator, &desc,
                                   OPERANDS(image, weights, case_bias(net, outputs)));
    if (index % 2)
        sum = add_binary(net, CLEAT_ADD, sum, case_input(net, network_shape(net, sum)));
    network_output(net, add_activation(net, CLEAT_RELU, sum), network_any_layout(net));
}

static int check_asking_for(const char *size, const network *net, cleat_context *context) {
    int oversized_before = count_oversized_kernels();
    MUST(cleat_context_prefer_variant(context, size));
    cleat_plan *plan = checked_plan_create(net, context);
    const cleat_layer_info *layer = cleat_plan_layer(plan, 0);
    int launches = layer->launch_count;
    bool used = starts_with(layer->variant, size);
    if (!used && count_oversized_kernels() > oversized_before)
        cr_log_warn("%s is not tested in family %s: this driver allows it too small a work-group",
                    size, cleat_context_family(context));
    else
        cr_assert(used, "asking for %s gives %s\n%s", size, layer->variant, net->story);
    cr_assert(check_plan(net, context, plan));
    cleat_plan_destroy(plan);
    return launches;
}

static void check_cases(const char *family, int cases, bool tiny) {
    cleat_context *context = watched_context_create(CLEAT_CONTEXT(.family = family));
    for (int index = 0; index < cases * random_rounds(); index++) {
        network *net = network_draw("winograd", generate_three_by_three, index,
                                    (network_options){.tiny = tiny});
        for (int i = 0; i < CT_COUNT(sizes); i++)
            check_asking_for(sizes[i], net, context);
        network_destroy(net);
    }
    watched_context_destroy(context);
}

// The GPU families share the transforms, and these two have both kinds of tile between them.
Test(sweep, winograd) {
    watch_programs_with_clang();
    check_cases("cpu", 15, false);
    check_cases("midgard", 15, false);
    check_cases("fermi", 15, false);
}

Test(small, winograd) {
    check_cases("cpu", 4, true);
    check_cases("fermi", 4, true);
}

static network *stack_of(int layers, int side, int channels) {
    network *net = network_create("winograd", layers);
    cleat_value value = network_input(net, CLEAT_SHAPE(1, side, side, channels));
    for (int i = 0; i < layers; i++)
        value = add_conv(net, value, 3, channels);
    network_output(net, value, LAYOUT_DENSE);
    return net;
}

Test(winograd, works_in_parts_that_share_one_filter) {
    enum { BUFFER_BYTES = 96 * 1024, FILTER_BYTES = 36 * 16 * 16 * 4 };
    network *net = stack_of(1, 37, 16);
    cleat_context *context =
        watched_context_create(CLEAT_CONTEXT(.family = "cpu", .max_buffer_size = BUFFER_BYTES));
    cr_expect_gt(check_asking_for("winograd/4", net, context), 6);
    cleat_plan *plan = checked_plan_create(net, context);
    cr_expect_lt(plan_memory(plan).weights, 2 * FILTER_BYTES);
    cleat_plan_destroy(plan);
    watched_context_destroy(context);
    network_destroy(net);
}

Test(winograd, adds_up_a_gradient_over_parts) {
    network *net = network_create("winograd", 0);
    add_filter_gradient(net, network_input(net, CLEAT_SHAPE(2, 19, 19, 16)),
                        CLEAT_CONV2D(.padding = CLEAT_PAD_SAME), 16);
    cleat_context *context =
        watched_context_create(CLEAT_CONTEXT(.family = "cpu", .max_buffer_size = 96 << 10));
    cr_expect_gt(check_asking_for("winograd/4", net, context), 7);
    watched_context_destroy(context);
    network_destroy(net);
}

Test(winograd, is_the_default_for_large_layers_while_memory_allows) {
    enum { FILTER_BYTES = 36 * 64 * 64 * 4 };
    network *net = stack_of(2, 32, 64);
    cleat_context *context = watched_context_create(CLEAT_CONTEXT(.family = "cpu"));
    context->device.info.compute_units = 2;
    context->device.info.global_memory = UINT64_C(8) * FILTER_BYTES;
    cleat_plan *plan = checked_plan_create(net, context);
    cr_expect(starts_with(cleat_plan_layer(plan, 0)->variant, "winograd/4"));
    cr_expect(starts_with(cleat_plan_layer(plan, 1)->variant, "register_tile"));
    check_plan(net, context, plan);
    cleat_plan_destroy(plan);
    watched_context_destroy(context);
    network_destroy(net);
}
