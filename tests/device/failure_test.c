// Drivers that fail: in the compiler, for want of memory, and long after a launch.
#include "device/workload.h"

#include "fakecl/fakecl.h"

RIG_SUITE(failure);

// ---- The compiler ----

Test(failure, a_variant_that_does_not_build_gives_way_to_the_next) {
    rig_imitate(NULL);
    workload *work = workload_product();
    cleat_context *context = rig_context("nvidia");
    rig_listen(CLEAT_LOG_WARNING);
    setenv("FAKECL_BUILD_FAILS", "barrier(", 1);
    cleat_plan *plan = workload_plan(work, context);
    ASSERT_HAS(rig_log(), "local_tile");
    const char *variant = cleat_plan_layer(plan, 0)->variant;
    cr_assert_null(strstr(variant, "local_tile"), "%s", variant);
    ASSERT_OK(workload_run(work, plan));
    cr_assert(workload_is_right(work));

    long builds = rig_count("clBuildProgram");
    ASSERT_OK(workload_attempt(work, context));
    cr_assert_eq(rig_count("clBuildProgram"), builds, "the failed build was tried again");
    cleat_plan_destroy(plan);
    cleat_context_destroy(context);
    cr_assert_eq(rig_count("references"), 0);
}

Test(failure, sub_groups_that_do_not_build_give_way_to_the_local_tile) {
    rig_imitate(JSON([ {"devices" : [ {"CL_DEVICE_EXTENSIONS" : "cl_intel_subgroups"} ]} ]));
    setenv("FAKECL_BUILD_FAILS", "intel_sub_group_shuffle", 1);
    workload *work = workload_product();
    cleat_context *context = rig_context("intel");
    rig_listen(CLEAT_LOG_WARNING);
    cleat_plan *plan = workload_plan(work, context);
    ASSERT_HAS(rig_log(), "sub_group/");
    ASSERT_HAS(cleat_plan_layer(plan, 0)->variant, "local_tile/");
    ASSERT_OK(workload_run(work, plan));
    cr_assert(workload_is_right(work));
    cleat_plan_destroy(plan);
    cleat_context_destroy(context);
}

Test(failure, when_no_variant_builds_the_error_holds_the_log) {
    rig_imitate(NULL);
    setenv("FAKECL_BUILD_FAILS", "*", 1);
    cleat_context *context = rig_context(NULL);
    ASSERT_FAILS(workload_attempt(workload_product(), context), CLEAT_ERROR_COMPILER,
                 FAKECL_BUILD_LOG);
    ASSERT_HAS(cleat_last_error(), "gemm");
    cleat_context_destroy(context);
    cr_assert_eq(rig_count("references"), 0);
}

Test(failure, a_kernel_that_does_not_build_stops_only_the_plans_that_need_it) {
    rig_imitate(NULL);
    setenv("FAKECL_BUILD_FAILS", "void softmax", 1);
    cleat_context *context = rig_context(NULL);
    cleat_plan *plan;
    ASSERT_FAILS(cleat_softmax_create(context, NULL, &CLEAT_TENSOR(.shape = CLEAT_SHAPE(8)), &plan),
                 CLEAT_ERROR_COMPILER, "softmax.cl");
    ASSERT_HAS(cleat_last_error(), FAKECL_BUILD_LOG);
    ASSERT_OK(workload_attempt(workload_product(), context));
    cleat_context_destroy(context);
    cr_assert_eq(rig_count("references"), 0);
}

// ---- Calls that fail ----

static void assert_survives(const char *rule, cleat_status expected, const char *words) {
    rig_imitate(NULL);
    workload *work = workload_product();
    cleat_context *context = rig_context(NULL);
    setenv("FAKECL_FAIL", rule, 1);
    ASSERT_FAILS(workload_attempt(work, context), expected, words);
    unsetenv("FAKECL_FAIL");
    ASSERT_OK(workload_attempt(work, context));
    cleat_context_destroy(context);
    cr_assert_eq(rig_count("references"), 0, "after %s", rule);
}

Test(failure, running_out_of_device_memory_leaves_the_context_usable) {
    assert_survives("clCreateBuffer=-4", CLEAT_ERROR_DEVICE_MEMORY, "out of memory");
    // A driver that allocates lazily finds out at the first use.
    assert_survives("clEnqueueWriteBuffer=-4", CLEAT_ERROR_DEVICE_MEMORY, "out of memory");
    assert_survives("clEnqueueNDRangeKernel=-4", CLEAT_ERROR_DEVICE_MEMORY, "out of memory");
}

Test(failure, one_that_shows_only_in_clfinish_is_an_error) {
    assert_survives("clFinish=-5", CLEAT_ERROR_DRIVER, "CL_OUT_OF_RESOURCES");
}

Test(failure, one_that_shows_only_in_an_events_status_is_an_error) {
    rig_imitate(NULL);
    workload *work = workload_product();
    cleat_context *context = rig_context(NULL);
    cleat_plan *plan = workload_plan(work, context);
    ASSERT_OK(workload_run(work, plan)); // Now the device holds a stale result that looks right.
    setenv("FAKECL_EVENT_STATUS", "-5", 1);
    ASSERT_FAILS(workload_run(work, plan), CLEAT_ERROR_DRIVER, "CL_OUT_OF_RESOURCES");
    unsetenv("FAKECL_EVENT_STATUS");
    ASSERT_OK(workload_run(work, plan));
    cleat_plan_destroy(plan);
    cleat_context_destroy(context);
}

enum { CHAIN_LENGTH = 50 };

// The calls of `function` in one run of a chain of CHAIN_LENGTH launches that has run before.
static long calls_in_later_run(cleat_context *context, const char *function) {
    cleat_plan *plan = workload_softmax_chain(context, CHAIN_LENGTH, 1);
    float number = 1;
    long before = 0;
    for (int run = 0; run < 2; run++) {
        before = rig_count(function);
        ASSERT_OK(cleat_plan_run_host(plan, (const void *[]){&number}, (void *[]){&number}));
    }
    cleat_plan_destroy(plan);
    return rig_count(function) - before;
}

Test(failure, after_one_every_launch_is_checked) {
    rig_imitate(NULL);
    cleat_context *context = rig_context(NULL);
    cr_assert_lt(calls_in_later_run(context, "clGetEventInfo"), CHAIN_LENGTH);
    setenv("FAKECL_EVENT_STATUS", "-5", 1);
    ASSERT_STATUS(workload_attempt(workload_product(), context), CLEAT_ERROR_DRIVER);
    unsetenv("FAKECL_EVENT_STATUS");
    cr_assert_eq(calls_in_later_run(context, "clGetEventInfo"), CHAIN_LENGTH);
    cleat_context_destroy(context);
}

Test(failure, a_mali_is_flushed_often_and_has_every_launch_checked) {
    rig_imitate(JSON([ {"devices" : [ {"CL_DEVICE_NAME" : "Mali-T628"} ]} ]));
    cleat_context *context = rig_context(NULL);
    cr_assert_eq(calls_in_later_run(context, "clFlush"), CHAIN_LENGTH / 24 + 1);
    cr_assert_eq(calls_in_later_run(context, "clGetEventInfo"), CHAIN_LENGTH);
    cleat_context_destroy(context);
}

Test(failure, a_tensor_beyond_the_largest_buffer_is_named) {
    rig_imitate(JSON([ {"devices" : [ {"CL_DEVICE_MAX_MEM_ALLOC_SIZE" : 4096} ]} ]));
    cleat_context *context = rig_context(NULL);
    cleat_tensor *tensor;
    ASSERT_FAILS(cleat_tensor_create(
                     context, &CLEAT_TENSOR(.name = "huge", .shape = CLEAT_SHAPE(1025)), &tensor),
                 CLEAT_ERROR_DEVICE_MEMORY, "huge");
    ASSERT_HAS(cleat_last_error(), "4096");
    ASSERT_OK(cleat_tensor_create(context, &CLEAT_TENSOR(.shape = CLEAT_SHAPE(1024)), &tensor));
    cleat_tensor_destroy(tensor);
    cleat_context_destroy(context);
}
