// Variants that a driver gets wrong, and the check that finds them before their first use.
#include "device/workload.h"

#include "base/file.h"
#include "graph/plan.h"

#include <glob.h>

static void start(void) {
    rig_start();
    rig_imitate(NULL);
    setenv("CLEAT_CHECK_VARIANTS", "1", 1);
    rig_listen(CLEAT_LOG_WARNING);
}

TestSuite(checking, .init = start, .fini = rig_stop);

// Runs the product in a new context with the test's cache, and names the variant that got it right.
static const char *variant_in(cleat_context_desc desc, workload *work) {
    cleat_context *context;
    ASSERT_OK(cleat_context_create(&desc, &context));
    cleat_plan *plan = workload_plan(work, context);
    ASSERT_OK(workload_run(work, plan));
    const char *variant = ct_format(&rig_arena, "%s", cleat_plan_layer(plan, 0)->variant);
    cr_assert(workload_is_right(work), "%s is wrong", variant);
    cleat_plan_destroy(plan);
    cleat_context_destroy(context);
    cr_assert_eq(rig_count("references"), 0);
    return variant;
}

static long launches_of_start(cleat_context_desc desc, workload *work) {
    long before = rig_count("clEnqueueNDRangeKernel");
    variant_in(desc, work);
    return rig_count("clEnqueueNDRangeKernel") - before;
}

#define FERMI CLEAT_CONTEXT(.family = "fermi")

static void assert_dropped(const char *fault, const char *words) {
    setenv(fault, "local_tile", 1);
    workload *work = workload_product();
    ASSERT_HAS(variant_in(FERMI, work), "register_tile/");
    ASSERT_HAS(rig_log(), "local_tile/");
    ASSERT_HAS(rig_log(), words);
    rig_listen(CLEAT_LOG_WARNING);
    cr_assert_eq(launches_of_start(FERMI, work), 1, "the verdict was not kept");
    ASSERT_HAS(rig_log(), words);
}

Test(checking, a_variant_that_computes_nothing_gives_way_to_the_next) {
    assert_dropped("FAKECL_WRONG_KERNELS", "gives wrong results");
}

Test(checking, so_does_one_that_computes_only_a_part) {
    assert_dropped("FAKECL_SHORT_KERNELS", "gives wrong results");
}

Test(checking, so_does_one_whose_launch_is_refused) {
    assert_dropped("FAKECL_REFUSED_KERNELS", "fails at launch");
}

Test(checking, so_does_one_that_dies_after_its_launch) {
    assert_dropped("FAKECL_DYING_KERNELS", "fails at launch");
}

Test(checking, no_single_failed_launch_condemns_a_variant) {
    workload *work = workload_product();
    for (int nth = 1; nth <= 2; nth++) {
        long call = rig_count("clEnqueueNDRangeKernel") + nth;
        setenv("FAKECL_FAIL", ct_format(&rig_arena, "clEnqueueNDRangeKernel=-5@%ld", call), 1);
        ASSERT_HAS(variant_in(FERMI, work), "local_tile/");
    }
    cr_assert_str_empty(rig_log());
}

Test(checking, a_broken_generic_variant_condemns_no_other) {
    workload *work = workload_product();
    setenv("FAKECL_BUILD_FAILS", "product_generic_kernel", 1);
    ASSERT_HAS(variant_in(FERMI, work), "local_tile/");
    unsetenv("FAKECL_BUILD_FAILS");
    setenv("FAKECL_WRONG_KERNELS", "product_generic", 1);
    ASSERT_HAS(variant_in(FERMI, work), "local_tile/");
}

Test(checking, a_kernel_that_takes_more_local_memory_than_there_is_gives_way) {
    cleat_context *context = rig_context("fermi");
    ct_target target = ct_target_of(context); // It offers the tiles for the real figure.
    context->device.local_memory = 1024;
    cleat_plan *plan;
    ASSERT_OK(ct_plan_create(context, &target, workload_product()->net->graph, &plan));
    ASSERT_HAS(cleat_plan_layer(plan, 0)->candidates[0], "local_tile/");
    ASSERT_HAS(cleat_plan_layer(plan, 0)->variant, "register_tile/");
    cleat_plan_destroy(plan);
    cleat_context_destroy(context);
}

// ---- Verdicts ----

Test(checking, a_verdict_serves_later_starts_on_the_same_driver_alone) {
    workload *work = workload_product();
    cr_assert_eq(launches_of_start(FERMI, work), 3);
    long builds = rig_count("clBuildProgram");
    cr_assert_eq(launches_of_start(FERMI, work), 1);
    cr_assert_eq(rig_count("clBuildProgram"), builds + 1, "the generic program was loaded");
    rig_imitate(JSON([ {"devices" : [ {"CL_DRIVER_VERSION" : "99.1"} ]} ]));
    cr_assert_eq(launches_of_start(FERMI, work), 3);
    cr_assert_str_empty(rig_log());
}

Test(checking, a_damaged_verdict_is_reached_again) {
    workload *work = workload_product();
    variant_in(FERMI, work);
    glob_t found;
    cr_assert_eq(glob(rig_path("cache/*.verdict"), 0, NULL, &found), 0);
    void *entry;
    size_t size;
    ASSERT_OK(ct_read_file(&rig_arena, found.gl_pathv[0], 4096, &entry, &size));
    ((char *)entry)[size - sizeof(uint64_t) - 1] ^= 1;
    ASSERT_OK(ct_write_file(found.gl_pathv[0], entry, size));
    globfree(&found);
    cr_assert_eq(launches_of_start(FERMI, work), 3);
    cr_assert_eq(launches_of_start(FERMI, work), 1);
    cr_assert_str_empty(rig_log());
}

Test(checking, without_a_cache_each_context_checks_once) {
    rig_write("file", "");
    setenv("CLEAT_CACHE_DIR", rig_path("file/cache"), 1);
    workload *work = workload_product();
    cleat_context *context;
    ASSERT_OK(cleat_context_create(&FERMI, &context));
    ASSERT_OK(workload_attempt(work, context));
    ASSERT_OK(workload_attempt(work, context));
    cr_assert_eq(rig_count("clEnqueueNDRangeKernel"), 4);
    cleat_context_destroy(context);
}

Test(checking, it_is_the_callers_choice_then_the_variables_then_the_drivers) {
    workload *work = workload_product();
    cleat_context_desc desc = CLEAT_CONTEXT(.family = "fermi", .cache_dir = "");
    desc.check_variants = CLEAT_CHECK_NEVER;
    cr_assert_eq(launches_of_start(desc, work), 1);
    desc.check_variants = CLEAT_CHECK_DEFAULT;
    setenv("CLEAT_CHECK_VARIANTS", "maybe", 1);
    cleat_context *context;
    ASSERT_FAILS(cleat_context_create(&desc, &context), CLEAT_ERROR_ARGUMENT, "maybe");
    unsetenv("CLEAT_CHECK_VARIANTS");
    rig_imitate(
        JSON([ {"platform" : {"CL_PLATFORM_VERSION" : "OpenCL 3.0 PoCL"}, "devices" : [ {} ]} ]));
    cr_assert_eq(launches_of_start(desc, work), 1);
    rig_imitate(JSON([ {"devices" : [ {"CL_DEVICE_TYPE" : "CL_DEVICE_TYPE_GPU"} ]} ]));
    cr_assert_eq(launches_of_start(desc, work), 3);
    setenv("CLEAT_CHECK_VARIANTS", "0", 1);
    cr_assert_eq(launches_of_start(desc, work), 1);
}

// ---- Miniatures ----

static cleat_plan *plan_convolution(cleat_context *context, int side, int channels) {
    float *zeros = CT_NEW(&rig_arena, float, 9 * channels * channels);
    cleat_plan *plan;
    ASSERT_OK(cleat_conv2d_create(
        context, &CLEAT_CONV2D(.padding = CLEAT_PAD_SAME),
        &CLEAT_TENSOR(.shape = CLEAT_SHAPE(4, side, side, channels)),
        &CLEAT_TENSOR(.shape = CLEAT_SHAPE(channels, 3, 3, channels), .data = zeros), NULL, &plan));
    return plan;
}

// Its weights are zeros, which must not hide the fault. The miniature by itself would pick another
// tile for Winograd's products.
Test(checking, a_large_layer_is_checked_with_its_own_programs_on_a_small_input) {
    cleat_context *context = rig_context("nvidia");
    rig_listen(CLEAT_LOG_DEBUG);
    cleat_plan *plan = plan_convolution(context, 56, 256);
    const char *variant = cleat_plan_layer(plan, 0)->variant;
    ASSERT_HAS(variant, "winograd/");
    ASSERT_HAS(rig_log(), ct_format(&rig_arena, "checked %s on [2,6,13,144]: 0 misses", variant));
    cr_assert_eq(rig_count("clBuildProgram"), 4, "%s", rig_log());
    cleat_plan_destroy(plan);
    cleat_context_destroy(context);

    setenv("FAKECL_SHORT_KERNELS", "winograd_in", 1);
    context = rig_context("nvidia");
    ASSERT_OK(cleat_context_prefer_variant(context, "winograd/4"));
    plan = plan_convolution(context, 56, 256);
    cr_assert_null(strstr(cleat_plan_layer(plan, 0)->variant, "winograd"));
    cleat_plan_destroy(plan);
    cleat_context_destroy(context);
}

// Sums of about a million are cut to integers, so another order of the terms changes many.
Test(checking, rounding_that_an_operator_magnifies_condemns_no_variant) {
    cleat_graph *graph;
    cleat_value value, weights;
    ASSERT_OK(cleat_graph_create(&graph));
    ASSERT_OK(cleat_graph_input(graph, &CLEAT_TENSOR(.shape = CLEAT_SHAPE(1, 512)), &value));
    ASSERT_OK(cleat_graph_input(graph, &CLEAT_TENSOR(.shape = CLEAT_SHAPE(512, 128)), &weights));
    ASSERT_OK(cleat_graph_gemm(graph, &CLEAT_GEMM(.alpha = &(float){1e5F}), value, weights,
                               CLEAT_NO_VALUE, CLEAT_NO_VALUE, &value));
    ASSERT_OK(cleat_graph_convert(graph, &CLEAT_CONVERT(.dtype = CLEAT_INT32), value, &value));
    ASSERT_OK(cleat_graph_output(graph, value, NULL));
    cleat_context *context = rig_context("fermi");
    rig_listen(CLEAT_LOG_DEBUG);
    cleat_plan *plan;
    ASSERT_OK(cleat_graph_compile(context, graph, &plan));
    ASSERT_HAS(rig_log(), "checked matvec/");
    cr_assert_null(strstr(rig_log(), ": 0 misses"), "%s", rig_log());
    cr_assert_str_eq(cleat_plan_layer(plan, 0)->variant, cleat_plan_layer(plan, 0)->candidates[0]);
    cleat_plan_destroy(plan);
    cleat_graph_destroy(graph);
    cleat_context_destroy(context);
}

// Random indices include 1, which is out of range.
Test(checking, its_own_faults_do_not_reach_the_caller) {
    cleat_context *context = rig_context("fermi");
    cleat_plan *plan;
    ASSERT_OK(cleat_gather_create(context, NULL, &CLEAT_TENSOR(.shape = CLEAT_SHAPE(1, 4)),
                                  &CLEAT_TENSOR(.dtype = CLEAT_INT32, .shape = CLEAT_SHAPE(8)),
                                  &plan));
    cr_assert_geq(rig_count("clEnqueueNDRangeKernel"), 2);
    float row[] = {1, 2, 3, 4}, rows[8][4];
    int32_t indices[8] = {0};
    ASSERT_OK(cleat_plan_run_host(plan, (const void *[]){row, indices}, (void *[]){rows}));
    cr_assert_eq(rows[7][3], 4);
    cr_assert_str_empty(rig_log());
    cleat_plan_destroy(plan);
    cleat_context_destroy(context);
}

// ---- Halves ----

enum { SIDE = 32 };

// Multiplies halves by the identity, and names the variant.
static const char *variant_for_halves(cleat_precision in_use) {
    static float input[SIDE * SIDE], identity[SIDE * SIDE], output[SIDE * SIDE];
    for (int i = 0; i < SIDE * SIDE; i++) {
        input[i] = (float)(i % 7) - 3;
        identity[i] = i / SIDE == i % SIDE ? 1 : 0;
    }
    rig_imitate(JSON([
        {"devices" : [ {"CL_DEVICE_EXTENSIONS" : "cl_khr_fp16", "CL_DEVICE_HALF_FP_CONFIG" : 6} ]}
    ]));
    cleat_graph *graph;
    cleat_value value, weights;
    ASSERT_OK(cleat_graph_create(&graph));
    cleat_tensor_desc matrix = CLEAT_TENSOR(.shape = CLEAT_SHAPE(SIDE, SIDE));
    ASSERT_OK(cleat_graph_input(graph, &matrix, &value));
    matrix.data = identity;
    ASSERT_OK(cleat_graph_constant(graph, &matrix, &weights));
    for (int i = 0; i < 2; i++)
        ASSERT_OK(
            cleat_graph_gemm(graph, NULL, value, weights, CLEAT_NO_VALUE, CLEAT_NO_VALUE, &value));
    ASSERT_OK(cleat_graph_output(graph, value, NULL));

    cleat_context *context;
    cleat_plan *plan;
    ASSERT_OK(cleat_context_create(
        &CLEAT_CONTEXT(.family = "midgard", .precision = CLEAT_PRECISION_F16), &context));
    ASSERT_OK(cleat_graph_compile(context, graph, &plan));
    ASSERT_OK(cleat_plan_run_host(plan, (const void *[]){input}, (void *[]){output}));
    for (int i = 0; i < SIDE * SIDE; i++)
        cr_assert_eq(output[i], input[i]);
    cr_assert_eq(cleat_context_precision(context), in_use);
    const char *variant = ct_format(&rig_arena, "%s", cleat_plan_layer(plan, 1)->variant);
    cleat_plan_destroy(plan);
    cleat_graph_destroy(graph);
    cleat_context_destroy(context);
    return variant;
}

static void assert_in_fp32(const char *fault, const char *kernels, cleat_precision in_use) {
    const char *words =
        in_use == CLEAT_PRECISION_F16 ? "halves are multiplied in fp32" : "Cleat runs in fp32";
    setenv(fault, kernels, 1);
    for (int run = 0; run < 2; run++) {
        rig_listen(CLEAT_LOG_WARNING);
        cr_assert_str_eq(variant_for_halves(in_use), "register_tile/2x4v4");
        ASSERT_HAS(rig_log(), words);
    }
}

Test(checking, half_arithmetic_that_does_not_build_is_done_in_fp32) {
    assert_in_fp32("FAKECL_BUILD_FAILS", "-DHALF_MATH", CLEAT_PRECISION_F16);
}

Test(checking, half_arithmetic_that_writes_zeros_is_done_in_fp32) {
    assert_in_fp32("FAKECL_ZERO_HALVES", "-DHALF_MATH", CLEAT_PRECISION_F16);
    ASSERT_HAS(rig_log(), "gives wrong results");
}

Test(checking, where_no_half_kernel_builds_all_runs_in_fp32) {
    assert_in_fp32("FAKECL_BUILD_FAILS", "-DHAS_half", CLEAT_PRECISION_F32);
}

Test(checking, where_all_half_kernels_write_zeros_all_runs_in_fp32) {
    assert_in_fp32("FAKECL_ZERO_HALVES", "-DHAS_half", CLEAT_PRECISION_F32);
}
