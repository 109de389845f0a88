// Products of 8-bit tensors on devices that multiply four pairs of bytes at once.
#include "device/rig.h"
#include "ops/cases.h"
#include "support/check.h"
#include "tune/rig.h"

#include <math.h>

RIG_SUITE(byte_dot);

#define CLAIMING(extension) "[{\"devices\": [{\"CL_DEVICE_EXTENSIONS\": \"" extension "\"}]}]"
#define ARM CLAIMING("cl_arm_integer_dot_product_int8")
#define ARM_ACCUMULATE CLAIMING("cl_arm_integer_dot_product_accumulate_int8")
#define KHRONOS CLAIMING("cl_khr_integer_dot_product\", \"CL_DEVICE_VERSION\": \"OpenCL 3.0")
#define A_CPU NULL // The real device, in the cpu family.

typedef struct dot_case {
    const char *machine, *candidate;
    type_choice input, weights, result;
    int window, groups, channels, filters; // Of one group. With no window it is a batched GEMM.
} dot_case;

// Each instruction meets both signs of weights, and each tile a convolution.
static const dot_case cases[] = {
    {A_CPU, "dot_tile/6x16v8", QI8, CHANNELS_I8, QI8, 3, 2, 24, 19},
    {A_CPU, "dot_tile/8x16v16", QU8, QU8, F32, 0, 2, 264, 21},
    {ARM_ACCUMULATE, "dot_tile/4x4v4", QI8, CHANNELS_I8, QI8, 3, 1, 32, 36},
    {ARM_ACCUMULATE, "dot_tile/8x8v4", QU8, QU8, QU8, 3, 2, 20, 37},
    {ARM, "dot_tile/2x4v4", QU8, QI8, QU8, 1, 1, 24, 19},
    {ARM, "dot_tile/4x4v4", QI8, QU8, F32, 0, 3, 48, 18},
    {KHRONOS, "dot_tile/4x8v4", QI8, CHANNELS_I8, QI8, 2, 1, 12, 8},
    {KHRONOS, "dot_tile/2x4v4", QU8, QU8, QU8, 0, 1, 8, 5},
};

static void generate_product(network *net, int index) {
    const dot_case *c = &cases[index];
    int filters = c->groups * c->filters, side = c->window;
    if (!c->window) {
        cleat_value a = network_input(net, CLEAT_SHAPE(c->groups, 7, c->channels));
        cleat_value b = case_weights(net, CLEAT_SHAPE(c->groups, c->channels, c->filters),
                                     c->channels, 2, OPERAND_CONSTANT);
        case_end(net, &gemm_operator, &CLEAT_GEMM(), OPERANDS(a, b));
        return;
    }
    cleat_value image = network_input(net, CLEAT_SHAPE(2, 5, 7, c->groups * c->channels));
    // Only a tensor inside the graph is known to be aligned for the widest loads.
    image = network_node(net, &transpose_operator, &CLEAT_TRANSPOSE(.order = {0, 2, 1, 3}),
                         OPERANDS(image));
    cleat_value filter = case_weights(net, CLEAT_SHAPE(filters, side, side, c->channels),
                                      side * side * c->channels, 0, OPERAND_CONSTANT);
    // Only a constant bias leads to the integer epilogue.
    operand_spec bias = {CLEAT_SHAPE(filters), OPERAND_CONSTANT, .role = ROLE_BIAS};
    case_end(net, &conv2d_operator, &CLEAT_CONV2D(.padding = CLEAT_PAD_SAME, .groups = c->groups),
             OPERANDS(image, filter, network_operand(net, bias)));
}

static network *draw_case(int index) {
    case_typing typing = {.operands = {cases[index].input, cases[index].weights, BIAS_I32},
                          .result = cases[index].result};
    network *net =
        network_draw("byte dot", generate_product, index, (network_options){.typing = typing});
    rig_destroy_later(net);
    return net;
}

// `wanted` may be NULL. The result lasts as long as the network.
static const void *run_as(network *net, cleat_context *context, const char *wanted,
                          const char *expected) {
    ASSERT_OK(cleat_context_prefer_variant(context, wanted));
    cleat_plan *plan = checked_plan_create(net, context);
    ASSERT_HAS(cleat_plan_layer(plan, cleat_plan_layer_count(plan) - 1)->variant, expected);
    check_plan(net, context, plan);
    const void *result = run_from_host(net, plan);
    cleat_plan_destroy(plan);
    return result;
}

static void check_cases(const char *extension) {
    for (int i = 0; i < CT_COUNT(cases); i++) {
        if (extension ? !cases[i].machine || !strstr(cases[i].machine, extension)
                      : cases[i].machine != NULL)
            continue;
        rig_imitate(cases[i].machine);
        network *net = draw_case(i);
        const network_value *output = net->outputs.items;
        cleat_context *context = network_context_create(net, cases[i].machine ? "bifrost" : "cpu");
        const void *by_dots = run_as(net, context, cases[i].candidate, cases[i].candidate);
        const void *by_floats = run_as(net, context, "generic", "generic");
        size_t size = (size_t)output->expected.count * cleat_dtype_size(output->desc.dtype);
        cr_expect(memcmp(by_dots, by_floats, size) == 0, "%s", net->story);
        watched_context_destroy(context);
    }
}

Test(byte_dot, arms_results_equal_those_of_float_sums_bit_for_bit) {
    check_cases("cl_arm_");
}

Test(byte_dot, so_do_those_of_khronos) {
    check_cases("cl_khr_");
}

Test(byte_dot, so_do_those_of_pocl) {
    cleat_context *context = rig_context("cpu");
    bool offered = ct_target_of(context).byte_dot.name != NULL;
    bool is_pocl = strstr(cleat_context_device(context)->version, "PoCL") != NULL;
    cleat_context_destroy(context);
    if (!offered && !is_pocl)
        cr_skip_test("only PoCL and Oclgrind are given this kernel");
    check_cases(NULL);
}

// The sums climb past 2^24, where floats lose their last bits, and then fall back.
Test(byte_dot, long_sums_are_exact) {
    enum { DEPTH = 16384, SIDE = 4 };
    static float weights[DEPTH * SIDE];
    rig_imitate(ARM_ACCUMULATE);
    network *net = network_create("long byte dot", 0);
    rig_destroy_later(net);
    for (int i = 0; i < CT_COUNT(weights); i++)
        weights[i] = (float)case_int(net, 60, 99) * (i < CT_COUNT(weights) / 2 ? 1.0f : -1.0f);
    operand_spec a = {.shape = CLEAT_SHAPE(SIDE, DEPTH), .positive = true, .type = QU8};
    operand_spec b = {CLEAT_SHAPE(DEPTH, SIDE), OPERAND_CONSTANT, .values = weights, .type = QU8};
    cleat_value left = network_operand(net, a), right = network_operand(net, b);
    network_output(net, network_node(net, &gemm_operator, &CLEAT_GEMM(), OPERANDS(left, right)),
                   LAYOUT_DENSE);
    net->constant_result = true; // Within the error that float sums are allowed.

    cleat_context *context = network_context_create(net, "bifrost");
    const float *result = run_as(net, context, NULL, "dot_tile");
    for (int i = 0; i < SIDE * SIDE; i++) {
        double expected = net->outputs.items->expected.cells[i].value;
        cr_expect_float_eq(result[i], expected, 3e-7 * fabs(expected), "%.9g is not %.9g",
                           result[i], expected);
    }
    watched_context_destroy(context);
}

// Otherwise a tile that beat the float tiles would be saved, and would then displace a faster one.
Test(byte_dot, the_tuner_starts_from_the_default_that_a_layer_has_inside_its_graph) {
    rig_imitate("[{\"devices\": [{\"CL_DEVICE_EXTENSIONS\": \"cl_arm_integer_dot_product_int8\", "
                "\"CL_DEVICE_MAX_COMPUTE_UNITS\": 1}]}]");
    network *net = draw_case(2);
    cleat_context *context = rig_context("intel");
    run_as(net, context, NULL, "dot_tile");
    cleat_graph *graph;
    ct_rig layer;
    ASSERT_OK(ct_rewrite(context, net->graph, &graph));
    ASSERT_OK(ct_rig_create(context, graph, &graph->nodes.items[graph->nodes.count - 1], &layer));
    ASSERT_HAS(cleat_plan_layer(layer.incumbent, 0)->variant, "dot_tile");
    ct_rig_destroy(&layer);
    cleat_graph_destroy(graph);
    cleat_context_destroy(context);
}

static void expect_fallback(const char *machine, const char *wanted, bool tried) {
    rig_imitate(machine);
    cleat_context *context = rig_context("bifrost");
    rig_listen(CLEAT_LOG_WARNING);
    run_as(draw_case(0), context, wanted, "register_tile");
    cr_expect_eq(strstr(rig_log(), "dot_tile") != NULL, tried, "%s", rig_log());
    cleat_context_destroy(context);
}

#define NVIDIA(minor)                                                                              \
    "[{\"devices\": [{\"CL_DEVICE_EXTENSIONS\": \"cl_nv_device_attribute_query\", "                \
    "\"CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV\": 6, "                                               \
    "\"CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV\": " #minor "}]}]"

Test(byte_dot, a_compiler_that_rejects_the_instruction_leaves_the_float_tiles) {
    setenv("FAKECL_BUILD_FAILS", "-DDOT=ptx", 1);
    expect_fallback(NVIDIA(1), NULL, true);
}

Test(byte_dot, the_first_pascal_has_none) {
    setenv("FAKECL_BUILD_FAILS", "-DDOT=", 1);
    expect_fallback(NVIDIA(0), "dot_tile/4x4v4", false);
}
