// Displays whose watchdog ends a long launch.
#include "device/workload.h"

#include "ops/target.h"

#include <math.h>

RIG_SUITE(watchdog);

static cleat_context *context_with_limit(uint64_t work) {
    cleat_context *context;
    ASSERT_OK(cleat_context_create(&CLEAT_CONTEXT(.family = "generic", .max_launch_work = work),
                                   &context));
    return context;
}

// The product has 4760 work-items, each with 296 of work.
Test(watchdog, a_heavy_layer_goes_in_pieces_that_are_flushed_one_by_one) {
    rig_imitate(NULL);
    setenv("FAKECL_WATCHDOG", "1024", 1);
    workload *work = workload_product();
    cleat_context *context = context_with_limit(0);
    ASSERT_FAILS(workload_attempt(work, context), CLEAT_ERROR_DRIVER, "watchdog");
    cleat_context_destroy(context);

    context = context_with_limit(UINT64_C(296) * 960);
    long launches = rig_count("clEnqueueNDRangeKernel"), flushes = rig_count("clFlush");
    long waits = rig_count("clWaitForEvents");
    ASSERT_OK(workload_attempt(work, context));
    cr_assert_eq(rig_count("resets"), 1);
    cr_assert_eq(rig_count("clEnqueueNDRangeKernel") - launches, 5);
    cr_assert_eq(rig_count("clFlush") - flushes, 5);
    cr_assert_eq(rig_count("clWaitForEvents") - waits, 5, "clFinish may miss what was flushed");
    cleat_context_destroy(context);
}

// The taller product has 139264 work-items.
Test(watchdog, every_gpu_family_splits_without_being_asked) {
    rig_imitate(JSON([ {"devices" : [ {"CL_DEVICE_MAX_COMPUTE_UNITS" : 1} ]} ]));
    setenv("FAKECL_WATCHDOG", "65536", 1);
    cleat_context *context = context_with_limit(0);
    ASSERT_OK(workload_attempt(workload_tall_product(2048), context));
    cleat_context_destroy(context);
    for (int i = 0; cleat_family_name(i); i++) {
        context = rig_context(cleat_family_name(i));
        ct_target target = ct_target_of(context);
        cr_expect(target.family.cpu ||
                      (target.max_launch_work > 0 && target.max_launch_work <= 1 << 30),
                  "%s allows a launch %g", cleat_family_name(i), target.max_launch_work);
        cleat_context_destroy(context);
    }
}

Test(watchdog, after_a_reset_an_output_cannot_be_read_until_it_is_written_again) {
    rig_imitate(NULL);
    workload *work = workload_product();
    cleat_context *context = context_with_limit(0);
    cleat_plan *plan = workload_plan(work, context);
    workload_tensors tensors = workload_tensors_create(work, context);
    ASSERT_OK(cleat_plan_run(plan, &tensors.input, &tensors.output));
    workload_check_output(work, tensors.output); // What is now stale looks right.

    setenv("FAKECL_WATCHDOG", "1", 1);
    ASSERT_OK(cleat_plan_run(plan, &tensors.input, &tensors.output));
    ASSERT_OK(cleat_tensor_start_read(tensors.output, work->output, work->output_bytes));
    ASSERT_FAILS(cleat_context_finish(context), CLEAT_ERROR_DRIVER, "watchdog");
    unsetenv("FAKECL_WATCHDOG");
    ASSERT_FAILS(cleat_tensor_wait(tensors.output), CLEAT_ERROR_DRIVER, "run the plan again");
    ASSERT_OK(cleat_tensor_read(tensors.input, work->input, work->input_bytes));
    ASSERT_FAILS(cleat_tensor_read(tensors.output, work->output, work->output_bytes),
                 CLEAT_ERROR_DRIVER, "run the plan again");
    ASSERT_FAILS(cleat_tensor_start_read(tensors.output, work->output, work->output_bytes),
                 CLEAT_ERROR_DRIVER, "run the plan again");
    ASSERT_OK(cleat_plan_run(plan, &tensors.input, &tensors.output));
    workload_check_output(work, tensors.output);
    workload_tensors_destroy(&tensors);
    cleat_plan_destroy(plan);
    cleat_context_destroy(context);
}

// Reduces the middle axis of small whole numbers, whose sums are exact in any order.
static void assert_mean_in_pieces(const char *family, int terms, int columns) {
    enum { ROWS = 2, MOST_COLUMNS = 8 };
    float *input = CT_NEW(&rig_arena, float, ROWS *terms *columns), output[ROWS * MOST_COLUMNS];
    double sums[ROWS * MOST_COLUMNS] = {0};
    for (int i = 0; i < ROWS * terms * columns; i++) {
        int result = i / (terms * columns) * columns + i % columns;
        input[i] = (float)((uint32_t)i * 2654435761U >> 31) * (result % 2 ? 1.0F : -1.0F);
        sums[result] += input[i];
    }
    cleat_context *context = rig_context(family);
    cleat_plan *plan;
    ASSERT_OK(cleat_reduce_create(
        context, &CLEAT_REDUCE(.reduction = CLEAT_REDUCE_MEAN, .axes = {false, true}),
        &CLEAT_TENSOR(.shape = CLEAT_SHAPE(ROWS, terms, columns)), &plan));
    cr_assert_gt(cleat_plan_layer(plan, 0)->launch_count, 1);
    ASSERT_OK(cleat_plan_run_host(plan, (const void *[]){input}, (void *[]){output}));
    for (int i = 0; i < ROWS * columns; i++)
        cr_assert_leq(fabs(output[i] * (double)terms - sums[i]), 0.4, "%s, result %d", family, i);
    cleat_plan_destroy(plan);
    cleat_context_destroy(context);
}

Test(watchdog, a_sum_too_long_for_one_work_item_goes_in_pieces) {
    assert_mean_in_pieces("generic", 300001, 3);
    assert_mean_in_pieces("midgard", 4200003, 1);
}

Test(watchdog, a_long_line_that_cannot_be_split_earns_a_warning) {
    rig_listen(CLEAT_LOG_WARNING);
    cleat_context *context = rig_context("generic");
    cleat_plan *plan;
    ASSERT_OK(
        cleat_softmax_create(context, NULL, &CLEAT_TENSOR(.shape = CLEAT_SHAPE(1 << 22)), &plan));
    ASSERT_HAS(rig_log(), "watchdog");
    cleat_plan_destroy(plan);
    cleat_context_destroy(context);
}
