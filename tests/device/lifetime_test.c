// What Cleat holds in the driver, while it runs and afterwards.
#include "device/workload.h"

RIG_SUITE(lifetime);

static long objects_made(void) {
    return rig_count("clCreateBuffer") + rig_count("clCreateKernel") + rig_count("clBuildProgram") +
           rig_count("clCreateProgramWithSource") + rig_count("clCreateProgramWithBinary");
}

Test(lifetime, runs_only_enqueue_and_keep_the_queue_bounded) {
    enum { RUNS = 10000, MOST_IN_FLIGHT = 256 };
    rig_imitate(NULL);
    workload *work = workload_product();
    cleat_context *context = rig_context(NULL);
    cleat_plan *plan = workload_plan(work, context);
    workload_tensors tensors = workload_tensors_create(work, context);
    ASSERT_OK(cleat_context_finish(context));
    long objects = objects_made(), references = rig_count("references");
    long finishes = rig_count("clFinish");

    for (int run = 0; run < RUNS; run++) {
        ASSERT_OK(cleat_plan_run(plan, &tensors.input, &tensors.output));
        cr_assert_leq(rig_count("references"), references + MOST_IN_FLIGHT);
    }
    cr_assert_eq(rig_count("clFinish"), finishes);
    cr_assert_leq(rig_count("deepest queue"), MOST_IN_FLIGHT);
    cr_assert_gt(rig_count("deepest queue"), MOST_IN_FLIGHT / 4, "runs wait for each other");
    workload_check_output(work, tensors.output);
    cr_assert_eq(objects_made(), objects);
    cr_assert_eq(rig_count("references"), references);

    ASSERT_OK(workload_run(work, plan)); // Only the first run from host arrays allocates.
    objects = objects_made();
    ASSERT_OK(workload_run(work, plan));
    cr_assert_eq(objects_made(), objects);
    workload_tensors_destroy(&tensors);
    cleat_plan_destroy(plan);
    cleat_context_destroy(context);
    cr_assert_eq(rig_count("references"), 0);
}

Test(lifetime, making_and_dropping_plans_keeps_the_counts_flat) {
    rig_imitate(NULL);
    workload *work = workload_product();
    cleat_context *context = rig_context(NULL);
    ASSERT_OK(workload_attempt(work, context));
    long references = rig_count("references"), builds = rig_count("clBuildProgram");
    for (int cycle = 0; cycle < 100; cycle++)
        ASSERT_OK(workload_attempt(work, context));
    cr_assert_eq(rig_count("references"), references);
    cr_assert_eq(rig_count("clBuildProgram"), builds);
    cleat_context_destroy(context);
    cr_assert_eq(rig_count("references"), 0);
}

Test(lifetime, handles_may_go_in_any_order_with_work_in_flight) {
    // Context, plan, tensors.
    static const char *const orders[] = {"cpt", "ctp", "pct", "ptc", "tcp", "tpc"};
    rig_imitate(NULL);
    workload *work = workload_product();
    for (int i = 0; i < CT_COUNT(orders); i++) {
        cleat_context *context = rig_context(NULL);
        cleat_plan *plan = workload_plan(work, context);
        workload_tensors tensors = workload_tensors_create(work, context);
        ASSERT_OK(cleat_plan_run(plan, &tensors.input, &tensors.output));
        for (const char *next = orders[i]; *next; next++) {
            cr_assert_gt(rig_count("references"), 0);
            if (*next == 'c')
                cleat_context_destroy(context);
            else if (*next == 'p')
                cleat_plan_destroy(plan);
            else
                workload_tensors_destroy(&tensors);
        }
        cr_assert_eq(rig_count("references"), 0, "order %s", orders[i]);
    }
}

Test(lifetime, a_plan_and_its_tensors_outlive_the_context_handle) {
    workload *work = workload_product();
    cleat_context *context = rig_context(NULL);
    cleat_plan *plan = workload_plan(work, context);
    workload_tensors tensors = workload_tensors_create(work, context);
    cleat_context_destroy(context);
    ASSERT_OK(cleat_plan_run(plan, &tensors.input, &tensors.output));
    cleat_plan_destroy(plan);
    workload_check_output(work, tensors.output);
    workload_tensors_destroy(&tensors);
}
