// The gradients of convolutions at sizes that the sweep does not reach.
#include "cl/context.h"
#include "graph/layers.h"
#include "ops/cases.h"
#include "ops/filter_gradient.h"

static int check_in_family(const network *net, cleat_context_desc desc) {
    cleat_context *context = watched_context_create(desc);
    name_set seen = {0};
    cr_expect(check_every_candidate(net, context, &seen));
    if (name_set_has(&seen, "outer_register"))
        cr_expect(!context->device.has_stack || strcmp(desc.family, "cpu") != 0,
                  "a CPU lacks outer_staged");
    cleat_plan *plan = checked_plan_create(net, context);
    int launches = cleat_plan_layer(plan, 0)->launch_count;
    cleat_plan_destroy(plan);
    ct_arena_free(&seen.arena);
    watched_context_destroy(context);
    return launches;
}

static network *filter_gradient_of(cleat_shape image, int outputs, int groups) {
    network *net = network_create("filter_gradient", groups);
    ct_filter_gradient_desc desc = {sizeof desc, NULL, {{3, 2}, {1, 1}, {1, 1}, {1, 0}}, groups};
    cleat_shape output = CLEAT_SHAPE(image.dims[0], image.dims[1], image.dims[2], outputs);
    cleat_value input = network_input(net, image);
    network_output(net,
                   network_node(net, &filter_gradient_operator, &desc,
                                OPERANDS(input, network_input(net, output))),
                   LAYOUT_DENSE);
    return net;
}

Test(filter_gradient, splits_long_sums_and_spans_several_blocks) {
    static const char *const families[] = {"cpu", "midgard", "fermi", "generic"};
    network *nets[] = {filter_gradient_of(CLEAT_SHAPE(3, 21, 19, 4), 16, 1),
                       filter_gradient_of(CLEAT_SHAPE(2, 12, 13, 36), 144, 1),
                       filter_gradient_of(CLEAT_SHAPE(3, 30, 9, 16), 16, 16)};
    for (int i = 0; i < CT_COUNT(families); i++) {
        cr_expect_gt(check_in_family(nets[0], CLEAT_CONTEXT(.family = families[i])), 1,
                     "%s does not split the sums", families[i]);
        for (int j = 1; j < CT_COUNT(nets); j++)
            check_in_family(nets[j], CLEAT_CONTEXT(.family = families[i]));
    }
    for (int i = 0; i < CT_COUNT(nets); i++)
        network_destroy(nets[i]);
}

Test(transposed_conv2d, works_in_parts_where_a_buffer_is_small) {
    network *net = network_create("transposed_conv2d", 0);
    cleat_value image = network_input(net, CLEAT_SHAPE(5, 6, 6, 16));
    cleat_value filter = network_weights(net, CLEAT_SHAPE(16, 4, 4, 16), 64, OPERAND_CONSTANT);
    network_output(
        net,
        network_node(net, &transposed_conv2d_operator,
                     &CLEAT_TRANSPOSED_CONV2D(.stride = {2, 2}, .padding = CLEAT_PAD_SAME),
                     OPERANDS(image, filter)),
        LAYOUT_DENSE);
    cr_expect_eq(check_in_family(net, CLEAT_CONTEXT(.family = "cpu", .max_buffer_size = 80 << 10)),
                 6);
    network_destroy(net);
}
