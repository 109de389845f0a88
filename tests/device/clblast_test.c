// CLBlast as a candidate. All but the last test use the imitation's.
#include "device/workload.h"

#include "base/system.h"
#include "ops/operators.h"
#include "support/check.h"

RIG_SUITE(clblast);

#define CANDIDATE "clblast/sgemm"
#define GEMM "CLBlastSgemmWithTempBuffer"

static void imitate(void) {
    rig_imitate(NULL);
    setenv("CLEAT_CLBLAST_LIBRARY", RIG_FAKECL, 1);
}

static cleat_context *context_wanting_it(cleat_context_desc desc) {
    cleat_context *context;
    desc.poison_memory = true;
    ASSERT_OK(cleat_context_create(&desc, &context));
    ASSERT_OK(cleat_context_prefer_variant(context, CANDIDATE));
    return context;
}

static bool uses_it(const cleat_plan *plan) {
    for (int i = 0; i < cleat_plan_layer_count(plan); i++)
        if (strcmp(cleat_plan_layer(plan, i)->variant, CANDIDATE) == 0)
            return true;
    return false;
}

// Checks the result of a product, and tells whether CLBlast made it.
static bool runs_in_it(cleat_context *context) {
    workload *work = workload_product();
    cleat_plan *plan = workload_plan(work, context);
    ASSERT_OK(workload_run(work, plan));
    cr_assert(workload_is_right(work));
    bool used = uses_it(plan);
    cleat_plan_destroy(plan);
    return used;
}

// Checks those of an operator's cases that it suits, and counts them.
static int check_cases(cleat_context *context, const char *name, network_generator *generate,
                       int cases) {
    int used = 0;
    for (int index = 0; index < cases; index++) {
        network *net = network_draw(name, generate, index, (network_options){.tiny = false});
        cleat_plan *plan = checked_plan_create(net, context);
        used += uses_it(plan) && check_plan(net, context, plan);
        cleat_plan_destroy(plan);
        network_destroy(net);
    }
    return used;
}

Test(clblast, takes_any_transposes_batches_views_and_epilogues) {
    imitate();
    // In this family the cases that it does not suit share a few programs.
    cleat_context *context = context_wanting_it(CLEAT_CONTEXT(.family = "midgard"));
    cr_assert_geq(check_cases(context, "gemm", generate_gemm, 64), 8);
    cleat_context_destroy(context);
}

// A pointwise convolution, in two groups, between views.
static void generate_pointwise(network *net, int index) {
    enum { IN = 20, OUT = 22 };
    bool filters_first = index % 2;
    cleat_conv2d_desc desc =
        CLEAT_CONV2D(.groups = 2, .activation = CLEAT_RELU6,
                     .filter_layout = filters_first ? CLEAT_FILTER_OHWI : CLEAT_FILTER_HWIO);
    cleat_value input = network_operand(
        net, (operand_spec){.shape = CLEAT_SHAPE(2, 7, 9, IN), .layout = LAYOUT_UNALIGNED});
    cleat_shape filter =
        filters_first ? CLEAT_SHAPE(OUT, 1, 1, IN / 2) : CLEAT_SHAPE(1, 1, IN / 2, OUT);
    cleat_value weights = network_weights(net, filter, IN / 2, OPERAND_CONSTANT);
    cleat_value bias = network_constant(net, CLEAT_SHAPE(OUT));
    network_output(net, network_node(net, &conv2d_operator, &desc, OPERANDS(input, weights, bias)),
                   LAYOUT_UNALIGNED);
}

Test(clblast, takes_pointwise_convolutions_in_ranges_of_rows_for_a_watchdog) {
    enum { BLOCK_WORK = 64 * 11 * 10 };
    imitate();
    cleat_context *context = context_wanting_it(CLEAT_CONTEXT(.max_launch_work = BLOCK_WORK));
    cr_assert_eq(check_cases(context, "pointwise", generate_pointwise, 2), 2);
    cr_assert_eq(rig_count("largest product"), BLOCK_WORK);
    cleat_context_destroy(context);
}

Test(clblast, allocates_nothing_in_a_run_and_leaves_nothing_behind) {
    imitate();
    cleat_context *context = context_wanting_it(CLEAT_CONTEXT(.device = NULL));
    cleat_context *other = context_wanting_it(CLEAT_CONTEXT(.device = NULL));
    cr_assert(runs_in_it(other));
    workload *work = workload_product();
    cleat_plan *plan = workload_plan(work, context);
    ASSERT_OK(workload_run(work, plan));
    long buffers = rig_count("clCreateBuffer"), calls = rig_count(GEMM);
    ASSERT_OK(workload_run(work, plan));
    cr_assert_eq(rig_count("clCreateBuffer"), buffers);
    cr_assert_eq(rig_count(GEMM), calls + 1);

    cleat_context_destroy(other);
    cr_assert_eq(rig_count("CLBlastClearCache"), 0, "another context still needs its programs");
    cleat_plan_destroy(plan);
    cleat_context_destroy(context);
    cr_assert_eq(rig_count("CLBlastClearCache"), 1);
    cr_assert_eq(rig_count("references"), 0);
}

Test(clblast, is_no_default_and_can_be_ruled_out) {
    imitate();
    cleat_context *context = context_wanting_it(CLEAT_CONTEXT(.own_kernels_only = true));
    cr_assert_not(runs_in_it(context));
    cleat_context_destroy(context);
    ASSERT_OK(cleat_context_create(NULL, &context));
    cr_assert_not(runs_in_it(context));
    cleat_context_destroy(context);
    cr_assert_eq(rig_count(GEMM), 0);
}

static void expect_quiet_default(const char *reason) {
    rig_listen(CLEAT_LOG_INFO);
    cleat_context *context = context_wanting_it(CLEAT_CONTEXT(.device = NULL));
    cr_assert_not(runs_in_it(context));
    cleat_context_destroy(context);
    ASSERT_HAS(rig_log(), reason);
    cr_assert_null(strstr(rig_log(), "warning"), "%s", rig_log());
}

Test(clblast, gives_way_quietly_where_it_cannot_be_used) {
    imitate();
    setenv("FAKECL_FAIL", GEMM "=-11", 1);
    expect_quiet_default("the error -11");
    setenv("CLEAT_CLBLAST_LIBRARY", rig_path("missing.so"), 1);
    expect_quiet_default("missing.so");
    setenv("CLEAT_CLBLAST_LIBRARY", "none", 1);
    expect_quiet_default("is none");
    setenv("CLEAT_CLBLAST_LIBRARY", RIG_FAKECL, 1);
    unsetenv("CLEAT_OPENCL_LIBRARY");
    expect_quiet_default("another OpenCL library");
    setenv("CLEAT_CLBLAST_LIBRARY", ct_opencl_library_names[0], 1);
    expect_quiet_default("too old");
    cr_assert_eq(rig_count(GEMM), 1);
}

Test(clblast, reports_a_failure_in_a_run_and_how_to_avoid_it) {
    imitate();
    setenv("FAKECL_FAIL", GEMM "=-5@2", 1);
    cleat_context *context = context_wanting_it(CLEAT_CONTEXT(.device = NULL));
    ASSERT_FAILS(workload_attempt(workload_product(), context), CLEAT_ERROR_DRIVER,
                 "CLEAT_CLBLAST_LIBRARY=none");
    cleat_context_destroy(context);
}

Test(clblast, the_installed_one_is_right) {
    char reason[256];
    if (!ct_library_open(ct_clblast_library_names[0], reason, sizeof reason))
        cr_skip_test("CLBlast is not installed: %s", reason);
    cleat_context *context = context_wanting_it(CLEAT_CONTEXT(.device = NULL));
    cr_assert_eq(check_cases(context, "pointwise", generate_pointwise, 2), 2);
    cleat_context_destroy(context);
}
