// What differences cannot check: corners, the calls' contracts, and the layers that gradients make.
#include "base/shape.h"
#include "graph/graph.h"
#include "ops/dynamic_range.h"
#include "support/compare.h"
#include "train/cases.h"
#include "train/harness.h"

#include <cleat/train.h>
#include <math.h>

#define NUMBERS(...) (const float[]){__VA_ARGS__}, CT_COUNT(((const float[]){__VA_ARGS__}))

static cleat_value given(network *net, const float *values, int count) {
    return network_operand(net, (operand_spec){.shape = CLEAT_SHAPE(count), .values = values});
}

// Makes the gradient of the sum of `output` an output, which must be exactly these numbers.
static void expect_gradient(network *net, cleat_value output, cleat_value value,
                            const float *numbers, int count) {
    network_value gradient = {.expected = reference_zeros(&net->arena, network_shape(net, value))};
    cr_assert_eq(gradient.expected.count, count);
    MUST(cleat_graph_gradients(net->graph, output, CLEAT_NO_VALUE, &value, 1, &gradient.id));
    gradient.desc = *cleat_graph_value(net->graph, gradient.id);
    for (int i = 0; i < count; i++)
        gradient.expected.cells[i].value = numbers[i];
    *(network_value *)CT_APPEND(&net->arena, &net->values) = gradient;
    network_output(net, gradient.id, LAYOUT_DENSE);
}

static void check_in(network *net, const char *family, const char *layers) {
    check_family(net, family, layers);
    network_destroy(net);
}

static cleat_value activated(network *net, cleat_activation activation, cleat_value x) {
    cleat_activation_desc desc =
        CLEAT_ACTIVATION(.activation = activation,
                         .activation_params = {.slope = 0.25f, .alpha = 0.5f, .min = -3, .max = 3});
    return network_node(net, &activation_operator, &desc, OPERANDS(x));
}

static cleat_value binary(network *net, cleat_binary_op op, cleat_value a, cleat_value b) {
    return network_node(net, &binary_operator, &CLEAT_BINARY(.op = op), OPERANDS(a, b));
}

static cleat_value reduced(network *net, cleat_reduction reduction, cleat_value x) {
    return network_node(net, &reduce_operator,
                        &CLEAT_REDUCE(.reduction = reduction, .axes = {true}), OPERANDS(x));
}

Test(gradients, corners_have_the_slopes_of_keras) {
    network *net = network_create("corners", 0);
    cleat_value x = given(net, NUMBERS(-3, 0, 3, 6, 6)), y = given(net, NUMBERS(-3, 1, 2, 6, 7));
    expect_gradient(net, activated(net, CLEAT_RELU, x), x, NUMBERS(0, 0, 1, 1, 1));
    expect_gradient(net, activated(net, CLEAT_RELU6, x), x, NUMBERS(0, 0, 1, 0, 0));
    expect_gradient(net, activated(net, CLEAT_CLAMP, x), x, NUMBERS(0, 1, 0, 0, 0));
    expect_gradient(net, activated(net, CLEAT_LEAKY_RELU, x), x, NUMBERS(0.25f, 0.25f, 1, 1, 1));
    expect_gradient(net, activated(net, CLEAT_HARD_SWISH, x), x, NUMBERS(0, 0.5f, 1, 1, 1));
    cleat_value size =
        network_node(net, &unary_operator, &CLEAT_UNARY(.op = CLEAT_ABS), OPERANDS(x));
    expect_gradient(net, size, x, NUMBERS(-1, 0, 1, 1, 1));
    expect_gradient(net, binary(net, CLEAT_MAXIMUM, x, y), x, NUMBERS(1, 0, 1, 1, 0));
    expect_gradient(net, binary(net, CLEAT_MINIMUM, x, y), y, NUMBERS(0, 0, 1, 0, 0));
    expect_gradient(net, reduced(net, CLEAT_REDUCE_MAX, x), x, NUMBERS(0, 0, 0, 0.5f, 0.5f));
    check_in(net, "generic", NULL);
}

Test(gradients, activations_have_finite_slopes_far_out) {
    network *net = network_create("far out", 0);
    cleat_value x = given(net, NUMBERS(-1e30f, -1e10f, -200, 0, 200, 1e10f, 1e30f));
    static const float at_zero[] = {
        [CLEAT_ELU] = 0.5f,       [CLEAT_SILU] = 0.5f, [CLEAT_GELU] = 0.5f,
        [CLEAT_GELU_TANH] = 0.5f, [CLEAT_MISH] = 0.6f, [CLEAT_SOFTPLUS] = 0.5f};
    for (int kind = 0; kind < CT_COUNT(at_zero); kind++) {
        if (at_zero[kind] == 0)
            continue;
        expect_gradient(net, activated(net, (cleat_activation)kind, x), x,
                        NUMBERS(0, 0, 0, at_zero[kind], 1, 1, 1));
        const reference_tensor *expected = &net->outputs.items[net->outputs.count - 1].expected;
        for (int i = 0; i < expected->count; i++)
            expected->cells[i].error = REFERENCE_FUNCTION_ERROR;
    }
    check_in(net, "generic", NULL);
}

Test(gradients, pass_through_halves_but_not_steps_or_stops) {
    network *net = network_create("flow", 0);
    cleat_value x = given(net, NUMBERS(-1.5f, 2, 4)), unused = given(net, NUMBERS(1, 2)), stopped;
    cleat_value half =
        network_node(net, &convert_operator, &CLEAT_CONVERT(.dtype = CLEAT_FLOAT16), OPERANDS(x));
    cleat_value whole =
        network_node(net, &convert_operator, &CLEAT_CONVERT(.dtype = CLEAT_INT32), OPERANDS(x));
    cleat_value floor =
        network_node(net, &unary_operator, &CLEAT_UNARY(.op = CLEAT_FLOOR), OPERANDS(x));
    expect_gradient(net, binary(net, CLEAT_MULTIPLY, half, whole), x, NUMBERS(-1, 2, 4));
    expect_gradient(net, binary(net, CLEAT_MULTIPLY, x, floor), x, NUMBERS(-2, 2, 4));
    MUST(cleat_graph_stop_gradient(net->graph, x, &stopped));
    cleat_value product;
    MUST(cleat_graph_binary(net->graph, &CLEAT_BINARY(.op = CLEAT_MULTIPLY), x, stopped, &product));
    expect_gradient(net, product, x, NUMBERS(-1.5f, 2, 4));
    expect_gradient(net, product, unused, NUMBERS(0, 0));
    net->constant_result = true;
    check_in(net, "generic", NULL);
}

static int count_launches(const cleat_graph *graph) {
    cleat_context *context = watched_context_create(CLEAT_CONTEXT(.family = "generic"));
    cleat_plan *plan;
    MUST(cleat_graph_compile(context, graph, &plan));
    int launches = 0;
    for (int i = 0; i < cleat_plan_layer_count(plan); i++)
        launches += cleat_plan_layer(plan, i)->launch_count;
    cleat_plan_destroy(plan);
    watched_context_destroy(context);
    return launches;
}

Test(gradients, a_stop_costs_no_launch) {
    network *net = network_create("stop", 0);
    cleat_value value = network_input(net, CLEAT_SHAPE(4, 4)),
                weights = network_constant(net, CLEAT_SHAPE(4, 4));
    for (int i = 0; i < 2; i++) {
        MUST(cleat_graph_stop_gradient(net->graph, value, &value));
        MUST(cleat_graph_gemm(net->graph, NULL, value, weights, CLEAT_NO_VALUE, CLEAT_NO_VALUE,
                              &value));
    }
    MUST(cleat_graph_output(net->graph, value, NULL));
    cr_expect_eq(count_launches(net->graph), 2);
    network_destroy(net);
}

// The ReLU stays in its product, and the two gradients of the input meet in another.
Test(gradients, keep_layers_fused) {
    network *net = network_create("fused", 0);
    cleat_value x = network_input(net, CLEAT_SHAPE(5, 6)),
                weights = network_input(net, CLEAT_SHAPE(6, 6));
    cleat_value product =
        network_node(net, &gemm_operator, &CLEAT_GEMM(.name = "dense"), OPERANDS(x, weights));
    network_output(net, activated(net, CLEAT_RELU, binary(net, CLEAT_ADD, product, x)),
                   LAYOUT_DENSE);
    differentiated d = network_differentiate(net);
    cr_expect_str_eq(cleat_graph_value(net->graph, net->outputs.items[1].id)->name,
                     "dense/gradient");
    cr_expect_eq(count_operands(&d.operands), 2);
    check_in(net, "generic", "gemm+add+relu activation_gradient gemm gemm+add");
}

static void expect_refusal(cleat_graph *graph, cleat_value output, cleat_value output_gradient,
                           cleat_value value, cleat_status status, const char *words) {
    int nodes = graph->nodes.count, values = graph->values.count;
    cleat_value gradient = 1;
    cr_expect_eq(cleat_graph_gradients(graph, output, output_gradient, &value, 1, &gradient),
                 status);
    cr_expect(strstr(cleat_last_error(), words), "\"%s\" lacks \"%s\"", cleat_last_error(), words);
    cr_expect(!gradient && graph->nodes.count == nodes && graph->values.count == values);
}

Test(gradients, a_refusal_says_why_and_changes_nothing) {
    network *net = network_create("refusals", 0);
    cleat_graph *graph = net->graph;
    cleat_value x = network_input(net, CLEAT_SHAPE(2, 4)), row = network_input(net, CLEAT_SHAPE(4));
    cleat_value ranged, output, gradient;
    MUST(ct_graph_add(graph, &ct_dynamic_range_op, &CT_DYNAMIC_RANGE(.name = "odd", .length = 4),
                      &x, 1, &ranged));
    MUST(cleat_graph_binary(graph, &CLEAT_BINARY(.activation = CLEAT_GELU), ranged, row, &output));
    expect_refusal(graph, output, CLEAT_NO_VALUE, x, CLEAT_ERROR_UNSUPPORTED,
                   "\"odd\": it has no gradient");
    cr_expect_eq(graph->nodes.items[1].operation.activation.kind, CLEAT_GELU);
    expect_refusal(graph, output, row, row, CLEAT_ERROR_ARGUMENT,
                   "[4], but needs the output's shape, [2,4]");
    expect_refusal(graph, output, CLEAT_NO_VALUE, 99, CLEAT_ERROR_ARGUMENT, "99 is not a value");
    expect_refusal(graph, CLEAT_NO_VALUE, CLEAT_NO_VALUE, x, CLEAT_ERROR_ARGUMENT,
                   "0 is not a value");
    expect_refusal(graph, binary(net, CLEAT_LESS, x, row), CLEAT_NO_VALUE, x, CLEAT_ERROR_ARGUMENT,
                   "it is bool");
    // The operator without a gradient does not lie between these two.
    MUST(cleat_graph_gradients(graph, output, CLEAT_NO_VALUE, &row, 1, &gradient));
    network_destroy(net);
}

// Halves add up exactly in any order, so a single lost term shows.
static void check_exact_sums(const char *family, cleat_shape shape, cleat_reduce_desc desc) {
    network *net = network_create("exact sums", shape.rank);
    cleat_value x = network_operand(
        net, (operand_spec){.shape = shape, .layout = network_any_layout(net), .coarse = true});
    network_output(net, network_node(net, &reduce_operator, &desc, OPERANDS(x)),
                   network_any_layout(net));
    const reference_tensor *expected = &net->outputs.items->expected;
    for (int i = 0; i < expected->count; i++)
        expected->cells[i].error = 0;
    cleat_context *context = network_context_create(net, family);
    cleat_plan *plan = checked_plan_create(net, context);
    const char *variant = cleat_plan_layer(plan, 0)->variant;
    cr_expect(ct_starts_with_name(variant, "split"), "%s takes %s for\n%s", family, variant,
              net->story);
    check_plan(net, context, plan);
    cleat_plan_destroy(plan);
    watched_context_destroy(context);
    network_destroy(net);
}

Test(gradients, long_sums_are_split_and_lose_no_term) {
    // The first has three stages.
    check_exact_sums("cpu", CLEAT_SHAPE(140003, 2), CLEAT_REDUCE(.axes = {true}));
    check_exact_sums("cpu", CLEAT_SHAPE(700, 2, 37), CLEAT_REDUCE(.axes = {true, false, true}));
    check_exact_sums("nvidia", CLEAT_SHAPE(3, 37, 41, 6), CLEAT_REDUCE(.axes = {true, true, true}));
    check_exact_sums("nvidia", CLEAT_SHAPE(29, 1031), CLEAT_REDUCE(.axes = {true, true}));
}
