// Copies that go on while the host and the device work.
#include "device/workload.h"

#include "cl/context.h"

RIG_SUITE(transfer);

enum { TURNS = 2 };

// Each round's input is the workload's, or zeros, which the product turns into zeros.
static void run_rounds(workload *work, cleat_plan *plan, workload_tensors *turns, int rounds) {
    const float *zeros = ct_allocate(&rig_arena, work->input_bytes, 1);
    void *results[TURNS];
    for (int turn = 0; turn < TURNS; turn++)
        results[turn] = ct_allocate(&rig_arena, work->output_bytes, 1);
    for (int round = 0; round <= rounds; round++) {
        workload_tensors *now = &turns[round % TURNS];
        if (round < rounds) {
            ASSERT_OK(cleat_tensor_start_write(now->input, round % 3 ? work->input : zeros,
                                               work->input_bytes));
            ASSERT_OK(cleat_plan_run(plan, &now->input, &now->output));
            ASSERT_OK(
                cleat_tensor_start_read(now->output, results[round % TURNS], work->output_bytes));
        }
        int last = round - 1;
        if (last < 0)
            continue;
        ASSERT_OK(cleat_tensor_wait(turns[last % TURNS].output));
        cr_assert_not(cleat_tensor_is_busy(turns[last % TURNS].output));
        memcpy(work->output, results[last % TURNS], work->output_bytes);
        cr_assert_eq(workload_is_right(work), last % 3 != 0, "round %d", last);
    }
}

static void destroy_and_check_for_leaks(cleat_context *context, cleat_plan *plan,
                                        workload_tensors turns[TURNS]) {
    for (int turn = 0; turn < TURNS; turn++)
        workload_tensors_destroy(&turns[turn]);
    cleat_plan_destroy(plan);
    cleat_context_destroy(context);
    cr_assert_eq(rig_count("references"), 0);
}

Test(transfer, two_tensors_in_turn_give_each_round_its_own_result) {
    rig_imitate(NULL);
    workload *work = workload_product();
    cleat_context *context = rig_context(NULL);
    cleat_plan *plan = workload_plan(work, context);
    workload_tensors turns[TURNS] = {workload_tensors_create(work, context),
                                     workload_tensors_create(work, context)};
    long finishes = rig_count("clFinish");
    run_rounds(work, plan, turns, 30);
    cr_assert_eq(rig_count("clFinish"), finishes, "a round waited for all the work");
    cr_assert_eq(rig_count("clCreateCommandQueue"), 2);
    destroy_and_check_for_leaks(context, plan, turns);
}

Test(transfer, a_write_waits_for_the_runs_of_its_own_tensor_alone) {
    rig_imitate(NULL);
    workload *work = workload_product();
    cleat_context *context = rig_context(NULL);
    cleat_plan *plan = workload_plan(work, context);
    workload_tensors busy = workload_tensors_create(work, context),
                     idle = workload_tensors_create(work, context);
    const float *zeros = ct_allocate(&rig_arena, work->input_bytes, 1);
    ASSERT_OK(cleat_plan_run(plan, &busy.input, &busy.output));
    ASSERT_OK(cleat_tensor_start_write(idle.input, zeros, work->input_bytes));
    ASSERT_OK(cleat_tensor_wait(idle.input));
    cr_assert_gt(context->queue.watched_count, 0);
    ASSERT_OK(cleat_tensor_start_write(busy.input, zeros, work->input_bytes));
    cr_assert_eq(context->queue.watched_count, 0);
    workload_check_output(work, busy.output);
    workload_tensors_destroy(&busy);
    workload_tensors_destroy(&idle);
    cleat_plan_destroy(plan);
    cleat_context_destroy(context);
    cr_assert_eq(rig_count("references"), 0);
}

Test(transfer, copies_of_one_tensor_keep_their_order_and_its_layout) {
    const float first[] = {1, 2, 3, 4, 5, 6}, second[] = {7, 8, 9, 10, 11, 12};
    float early[6], late[6];
    cleat_context *context = rig_context(NULL);
    cleat_tensor *tensor;
    ASSERT_OK(cleat_tensor_create(
        context, &CLEAT_TENSOR(.shape = CLEAT_SHAPE(3, 2), .row_stride = 5, .offset = 3), &tensor));
    ASSERT_OK(cleat_tensor_wait(tensor));
    ASSERT_FAILS(cleat_tensor_start_write(tensor, first, 4), CLEAT_ERROR_ARGUMENT, "takes 24");
    ASSERT_OK(cleat_tensor_start_write(tensor, first, sizeof first));
    ASSERT_OK(cleat_tensor_start_read(tensor, early, sizeof early));
    ASSERT_OK(cleat_tensor_start_write(tensor, second, sizeof second));
    ASSERT_OK(cleat_tensor_read(tensor, late, sizeof late));
    cr_assert_arr_eq(early, first, sizeof first);
    cr_assert_arr_eq(late, second, sizeof second);
    ASSERT_OK(cleat_tensor_start_read(tensor, early, sizeof early));
    cleat_tensor_destroy(tensor);
    cr_assert_arr_eq(early, second, sizeof second);
    cleat_context_destroy(context);
}

Test(transfer, a_failed_launch_or_copy_is_reported_and_leaks_nothing) {
    rig_imitate(NULL);
    workload *work = workload_product();
    cleat_context *context = rig_context(NULL);
    cleat_plan *plan = workload_plan(work, context);
    workload_tensors turns[TURNS] = {workload_tensors_create(work, context),
                                     workload_tensors_create(work, context)};
    setenv("FAKECL_EVENT_STATUS", "-5", 1);
    ASSERT_OK(cleat_plan_run(plan, &turns->input, &turns->output));
    unsetenv("FAKECL_EVENT_STATUS");
    ASSERT_OK(cleat_tensor_start_read(turns->output, work->output, work->output_bytes));
    ASSERT_FAILS(cleat_tensor_wait(turns->output), CLEAT_ERROR_DRIVER, "CL_OUT_OF_RESOURCES");
    const char *rules[] = {"clCreateCommandQueue=-5", "clEnqueueWriteBuffer=-5", "clFlush=-5"};
    for (int i = 0; i < CT_COUNT(rules); i++) {
        setenv("FAKECL_FAIL", rules[i], 1);
        ASSERT_STATUS(cleat_tensor_start_write(turns->input, work->input, work->input_bytes),
                      CLEAT_ERROR_DRIVER);
    }
    ASSERT_STATUS(cleat_tensor_start_read(turns->output, work->output, work->output_bytes),
                  CLEAT_ERROR_DRIVER);
    unsetenv("FAKECL_FAIL");
    run_rounds(work, plan, turns, 3);
    destroy_and_check_for_leaks(context, plan, turns);
}

Test(transfer, a_number_out_of_range_is_reported_by_its_own_read_and_no_earlier_one) {
    const float numbers[][2] = {{1, 2}, {1, 7e4F}};
    uint16_t halves[TURNS][2];
    cleat_tensor *inputs[TURNS], *outputs[TURNS];
    cleat_context *context = rig_context("generic");
    cleat_plan *plan;
    cleat_tensor_desc desc = CLEAT_TENSOR(.shape = CLEAT_SHAPE(2));
    ASSERT_OK(cleat_convert_create(context, &CLEAT_CONVERT(.dtype = CLEAT_FLOAT16), &desc, &plan));
    for (int turn = 0; turn < TURNS; turn++) {
        desc.data = numbers[turn];
        ASSERT_OK(cleat_tensor_create(context, &desc, &inputs[turn]));
        ASSERT_OK(cleat_tensor_create(context, cleat_plan_output(plan, 0), &outputs[turn]));
    }
    for (int round = 0; round < 2; round++) {
        for (int turn = 0; turn < TURNS; turn++) {
            ASSERT_OK(cleat_plan_run(plan, &inputs[turn], &outputs[turn]));
            ASSERT_OK(cleat_tensor_start_read(outputs[turn], halves[turn], sizeof halves[turn]));
        }
        ASSERT_OK(cleat_tensor_wait(outputs[0]));
        cr_assert_eq(halves[0][1], 0x4000);
        ASSERT_FAILS(cleat_tensor_wait(outputs[1]), CLEAT_ERROR_RANGE, "float16");
    }
    for (int turn = 0; turn < TURNS; turn++) {
        cleat_tensor_destroy(inputs[turn]);
        cleat_tensor_destroy(outputs[turn]);
    }
    cleat_plan_destroy(plan);
    cleat_context_destroy(context);
}
