// Random graphs of the patterns that compiling rewrites, against the reference.
#include "graph/layers.h"
#include "ops/cases.h"

enum { GRAPHS = 80, MOST_STEPS = 8 };

// The images made so far.
typedef struct image_pool {
    network *net;
    cleat_value images[MOST_STEPS + 1];
    int count;
} image_pool;

// Any image that matches `value` in every dimension but `free_axis`, which may be -1. There is
// always `value` itself.
static cleat_value partner(const image_pool *pool, cleat_value value, int free_axis) {
    cleat_shape wanted = network_shape(pool->net, value);
    cleat_value chosen = value;
    int matches = 0;
    for (int i = 0; i < pool->count; i++) {
        cleat_shape shape = network_shape(pool->net, pool->images[i]);
        if (free_axis >= 0)
            shape.dims[free_axis] = wanted.dims[free_axis];
        if (ct_same_shape(&shape, &wanted) && case_one_in(pool->net, ++matches))
            chosen = pool->images[i];
    }
    return chosen;
}

static cleat_value add_random_pad(network *net, cleat_value value) {
    cleat_pad_desc desc = CLEAT_PAD(.value = case_one_in(net, 4) ? 1.5f : 0);
    if (case_one_in(net, 2)) {
        desc.before[3] = case_one_in(net, 4);
        desc.after[3] = case_int(net, 1, 5);
    } else {
        for (int axis = 1; axis <= 2; axis++) {
            desc.before[axis] = case_int(net, 0, 1);
            desc.after[axis] = case_int(net, 0, 1);
        }
    }
    return add_pad(net, desc, value);
}

static cleat_value add_step(const image_pool *pool, cleat_value value) {
    static const cleat_binary_op ops[] = {CLEAT_ADD, CLEAT_MULTIPLY, CLEAT_SUBTRACT, CLEAT_PRELU};
    network *net = pool->net;
    cleat_shape shape = network_shape(net, value);
    int channels = shape.dims[3], axis = case_one_in(net, 2) ? 3 : case_int(net, 0, 2);
    cleat_binary_op op = ops[case_int(net, 0, CT_COUNT(ops) - 1)];
    switch (case_int(net, 0, 11)) {
    case 0:
        return add_conv(net, value, 3, case_size(net, 17));
    case 1:
        return add_conv(net, value, 1, channels);
    case 2:
        return add_depthwise(net, value, 1);
    case 3:
        return add_max_pool(net, value, case_int(net, 1, 2));
    case 4:
        return add_activation(net, case_one_in(net, 2) ? CLEAT_RELU : CLEAT_RELU6, value);
    case 5:
        return add_binary(net, op, value, network_constant(net, CLEAT_SHAPE(channels)));
    case 6:
        return add_binary(net, op, partner(pool, value, -1), value);
    case 7:
        return add_binary(net, CLEAT_ADD, add_conv(net, partner(pool, value, 3), 1, channels),
                          value);
    case 8:
        return add_random_pad(net, value);
    case 9:
        return add_reshape(net, value, CLEAT_SHAPE(shape.dims[0], channels, -1, shape.dims[2]));
    default:
        return add_concat(net, axis, OPERANDS(partner(pool, value, axis), value));
    }
}

static void generate_graph(network *net, int index) {
    image_pool pool = {.net = net, .count = 1};
    pool.images[0] = case_input(net, CLEAT_SHAPE(case_int(net, 1, 2), case_int(net, 2, 6),
                                                 case_int(net, 2, 6), case_size(net, 9)));
    for (int steps = MOST_STEPS - index % 4; steps > 0; steps--) {
        int from = case_one_in(net, 4) ? case_int(net, 0, pool.count - 1) : pool.count - 1;
        cleat_value next = add_step(&pool, pool.images[from]);
        pool.images[pool.count++] = next;
    }
    for (int i = 0; i < pool.count; i++)
        if (i == pool.count - 1 || case_one_in(net, 6))
            network_output(net, pool.images[i], network_any_layout(net));
}

static void check_graphs(const char *family, cleat_precision precision, int count) {
    cleat_context *context =
        watched_context_create(CLEAT_CONTEXT(.family = family, .precision = precision));
    network_options options = {.typing.precision = precision,
                               .half_products = multiplies_in_half(context)};
    for (int index = 0; index < count * random_rounds(); index++) {
        network *net = network_draw("random graph", generate_graph, index, options);
        cleat_plan *plan = checked_plan_create(net, context);
        cr_assert(check_plan(net, context, plan), "the other graphs were not run");
        cleat_plan_destroy(plan);
        network_destroy(net);
    }
    watched_context_destroy(context);
}

Test(random_graphs, match_the_reference_in_every_family) {
    watch_programs_with_clang();
    for (int family = 0; cleat_family_name(family); family++)
        check_graphs(cleat_family_name(family), CLEAT_PRECISION_F32, GRAPHS);
}

// Fewer, because each mixture of float32 ports and float16 scratch is a program.
Test(random_graphs, match_the_reference_in_half_precision) {
    check_graphs("midgard", CLEAT_PRECISION_F16, GRAPHS / 16);
}
