// Where a plan keeps its tensors, and how it launches.
#include "graph/layers.h"

#include "support/compare.h"

#include <string.h>

static network *net;
static cleat_context *context;
static cleat_plan *plan;

static void start(void) {
    net = network_create("execution", 0);
}

static void close_context(void) {
    cleat_plan_destroy(plan);
    watched_context_destroy(context);
}

static void compile_in(cleat_context_desc desc) {
    context = watched_context_create(desc);
    plan = checked_plan_create(net, context);
}

static void finish(void) {
    network_destroy(net);
}

TestSuite(execution, .init = start, .fini = finish);

// Exact, and no two neighbours can fuse.
static void add_chain(int length, cleat_shape shape) {
    cleat_value value = network_input(net, shape);
    cleat_slice_desc mirror =
        CLEAT_SLICE(.start = {0, 0, shape.dims[2] - 1}, .step = {1, 1, -1}, .shape = shape);
    for (int i = 0; i < length; i++)
        value = i % 64 == 63 && i < 128
                    ? add_max_pool(net, value, 1)
                    : network_node(net, &slice_operator, &mirror, OPERANDS(value));
    network_output(net, value, LAYOUT_DENSE);
}

Test(execution, scratch_of_a_long_chain_is_that_of_two_tensors) {
    add_chain(100, CLEAT_SHAPE(1, 16, 16, 16));
    compile_in(CLEAT_CONTEXT(.family = NULL));
    cr_expect_eq(cleat_plan_layer_count(plan), 100);
    cr_expect_eq(plan_memory(plan).scratch, sizeof(float) * 2 * 16 * 16 * 16);
    check_plan(net, context, plan);
    close_context();
}

Test(execution, chain_of_two_thousand_nodes_runs) {
    add_chain(2000, CLEAT_SHAPE(1, 6, 6, 4));
    compile_in(CLEAT_CONTEXT(.family = NULL));
    cr_expect_eq(cleat_plan_layer_count(plan), 2000);
    check_plan(net, context, plan);
    close_context();
}

enum { BRANCHES = 6, BRANCH_BYTES = sizeof(float) * 8 * 8 * 32 };

// Every branch is alive until the last has been made.
static void add_wide_graph(void) {
    cleat_value branches[BRANCHES];
    branches[0] = add_conv(net, network_input(net, CLEAT_SHAPE(1, 8, 8, 32)), 1, 32);
    for (int i = 1; i < BRANCHES; i++)
        branches[i] = add_conv(net, branches[i / 4], 1, 32);
    cleat_value largest = branches[BRANCHES - 1];
    for (int i = BRANCHES - 2; i >= 0; i--)
        largest = add_binary(net, CLEAT_MAXIMUM, largest, branches[i]);
    network_output(net, largest, LAYOUT_DENSE);
}

Test(execution, memory_spreads_over_buffers_no_larger_than_the_limit) {
    add_wide_graph();
    for (int i = 0; cleat_family_name(i); i++) {
        uint64_t limit = BRANCH_BYTES * 5 / 2;
        compile_in(CLEAT_CONTEXT(.family = cleat_family_name(i), .max_buffer_size = limit));
        cleat_memory_info memory = plan_memory(plan);
        cr_expect_gt(memory.scratch, limit);
        cr_expect_gt(memory.weights, limit);
        cr_expect_leq(memory.largest_buffer, limit);
        cr_expect_geq(memory.buffer_count * limit, memory.weights + memory.scratch);
        check_plan(net, context, plan);
        close_context();
    }
}

Test(execution, memory_is_known_before_compiling) {
    add_wide_graph();
    for (int i = 0; cleat_family_name(i); i++) {
        compile_in(CLEAT_CONTEXT(.family = cleat_family_name(i)));
        cleat_memory_info actual = plan_memory(plan), foreseen = CLEAT_MEMORY_INFO();
        bool generic = strcmp(cleat_family_name(i), "generic") == 0;
        MUST(cleat_graph_memory(generic ? NULL : context, net->graph, &foreseen));
        cr_expect_eq(actual.inputs_outputs, (uint64_t)2 * BRANCH_BYTES);
        cr_expect_arr_eq(&foreseen, &actual, sizeof actual, "family %s", cleat_family_name(i));
        close_context();
    }
}

Test(execution, tensor_too_large_for_any_buffer_is_named) {
    cleat_value input = network_input(net, CLEAT_SHAPE(1, 4, 4, 4));
    cleat_value large = add_pad(net, CLEAT_PAD(.name = "huge", .after = {0, 60, 60}), input);
    cleat_pool2d_desc global = CLEAT_POOL2D(.global = true);
    network_output(net, network_node(net, &pool2d_operator, &global, OPERANDS(large)),
                   LAYOUT_DENSE);

    context = watched_context_create(CLEAT_CONTEXT(.max_buffer_size = 30000));
    cr_expect_eq(network_compile(net, context, &plan), CLEAT_ERROR_DEVICE_MEMORY);
    const char *message = cleat_last_error();
    cr_expect(strstr(message, "huge") && strstr(message, "65536") && strstr(message, "30000"), "%s",
              message);
    cr_expect_null(plan);
    close_context();
}

static void add_heavy_layers(void) {
    cleat_value value = add_conv(net, network_input(net, CLEAT_SHAPE(2, 33, 31, 8)), 3, 24);
    value = add_max_pool(net, add_depthwise(net, value, 1), 1);
    value = add_dense(net, add_reshape(net, value, CLEAT_SHAPE(-1, 48)), 24);
    network_output(net, add_softmax(net, value), LAYOUT_DENSE);
}

Test(execution, splitting_launches_changes_no_bit) {
    add_heavy_layers();
    size_t bytes = (size_t)net->outputs.items[0].expected.count * sizeof(float);
    for (int i = 0; cleat_family_name(i); i++) {
        const char *family = cleat_family_name(i);
        int launches[8];
        compile_in(CLEAT_CONTEXT(.family = family));
        int layers = cleat_plan_layer_count(plan);
        cr_assert_leq(layers, CT_COUNT(launches));
        for (int layer = 0; layer < layers; layer++)
            launches[layer] = cleat_plan_layer(plan, layer)->launch_count;
        const float *whole = run_from_host(net, plan);
        close_context();

        compile_in(CLEAT_CONTEXT(.family = family, .max_launch_work = 5000));
        for (int layer = 0; layer < layers; layer++)
            cr_expect_gt(cleat_plan_layer(plan, layer)->launch_count, launches[layer],
                         "family %s does not split %s", family, cleat_plan_layer(plan, layer)->op);
        cr_expect_arr_eq(run_from_host(net, plan), whole, bytes, "family %s", family);
        check_plan(net, context, plan);
        close_context();
    }
}

static void add_block(network *block, int index) {
    (void)index;
    cleat_value input = network_input(block, CLEAT_SHAPE(1, 5, 5, 8));
    cleat_value filter = network_input(block, CLEAT_SHAPE(8, 1, 1, 8));
    cleat_value conv =
        network_node(block, &conv2d_operator, &CLEAT_CONV2D(.groups = 1), OPERANDS(input, filter));
    cleat_value sum = add_binary(block, CLEAT_ADD, conv, input);
    network_output(block, add_concat(block, 3, OPERANDS(sum, input)), LAYOUT_DENSE);
}

// Networks that differ only in their data share a plan, with tensors at other offsets each time.
Test(execution, each_run_may_bind_other_tensors) {
    add_block(net, 0);
    for (int i = 0; cleat_family_name(i); i++) {
        compile_in(CLEAT_CONTEXT(.family = cleat_family_name(i)));
        for (int run = 0; run < 4; run++) {
            network *other = network_draw("other data", add_block, run, (network_options){0});
            const char *fault = run_fault(other, context, plan, 4 * (run / 2));
            cr_expect_null(fault, "family %s: %s\n%s", cleat_family_name(i), fault, other->story);
            network_destroy(other);
        }
        close_context();
    }
}

Test(execution, host_arrays_are_dense_whatever_the_layout) {
    operand_spec spec = {.shape = CLEAT_SHAPE(3, 5), .layout = LAYOUT_ALIGNED};
    network_output(net, add_dense(net, network_operand(net, spec), 7), LAYOUT_ALIGNED);
    compile_in(CLEAT_CONTEXT(.family = NULL));
    const float *actual = run_from_host(net, plan);
    const reference_tensor *expected = &net->outputs.items[0].expected;
    for (int i = 0; i < expected->count; i++)
        cr_expect(cell_matches(expected->cells[i], actual[i]), "element %d", i);
    close_context();
}

Test(execution, plan_outlives_its_graph) {
    add_wide_graph();
    compile_in(CLEAT_CONTEXT(.family = NULL));
    cleat_graph_destroy(net->graph);
    net->graph = NULL;
    check_plan(net, context, plan);
    cr_expect_str_eq(cleat_plan_layer(plan, 0)->op, "conv2d");
    close_context();
}
