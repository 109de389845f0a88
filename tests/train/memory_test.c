// What a trainer asks of a device's memory. The imitation driver keeps count, and runs nothing.
#include "device/rig.h"
#include "train/models.h"

#include <stdio.h>

static cleat_context *context;
static cleat_trainer *trainer;

enum { MEBIBYTE = 1 << 20 };

static void start(void) {
    rig_start();
    setenv("FAKECL_RECORD", "1", 1);
    cr_assert_not_null(freopen("/dev/null", "w", stderr));
}

// The compute units decide how sums are split, and so their scratch memory.
static void open_device(const char *family, int memory, int largest_buffer,
                        cleat_trainer_desc desc) {
    rig_imitate(ct_format(&rig_arena,
                          "[{\"devices\": [{\"CL_DEVICE_GLOBAL_MEM_SIZE\": %d, "
                          "\"CL_DEVICE_MAX_COMPUTE_UNITS\": 4, "
                          "\"CL_DEVICE_MAX_MEM_ALLOC_SIZE\": %d}]}]",
                          memory * MEBIBYTE, largest_buffer * MEBIBYTE));
    setenv("CLEAT_CHECK_VARIANTS", "0", 1);
    context = rig_context(family);
    MUST(cleat_trainer_create(context, &desc, &trainer));
}

static void close_device(void) {
    cleat_trainer_destroy(trainer);
    cleat_context_destroy(context);
    cr_assert_eq(rig_count("references"), 0);
    cr_assert_eq(rig_count("broken rules"), 0);
}

TestSuite(trainer_memory, .init = start, .fini = rig_stop);

// A width of 0 stands for the CNN.
static cleat_status compile(int batch, int width, bool evaluate, cleat_plan **plan) {
    cleat_value loss;
    cleat_graph *graph =
        width ? model_dense(batch, width, &loss) : model_cnn(batch, !evaluate, 1, &loss);
    cleat_status status = cleat_trainer_compile(
        trainer, graph, &CLEAT_STEP(.loss = loss, .evaluate = evaluate), plan);
    cleat_graph_destroy(graph);
    return status;
}

static void step(cleat_plan *plan) {
    model_step(trainer, plan, model_batch(&rig_arena, plan, 0));
}

static void check_advice(int batch, int width, const char *cause) {
    cleat_plan *plan;
    long buffers = rig_count("clCreateBuffer"), builds = rig_count("clBuildProgram");
    ASSERT_FAILS(compile(batch, width, false, &plan), CLEAT_ERROR_DEVICE_MEMORY, cause);
    cr_assert(rig_count("clCreateBuffer") == buffers && rig_count("clBuildProgram") == builds);
    cr_assert_eq(cleat_trainer_variable_count(trainer), 0);
    ASSERT_HAS(cleat_last_error(), "and one of ");
    int fitting = (int)strtol(strstr(cleat_last_error(), "one of ") + strlen("one of "), NULL, 10);
    cr_expect_eq(compile(3 * fitting, width, false, &plan), CLEAT_ERROR_DEVICE_MEMORY,
                 "%d is needlessly few for the batch %d and the width %d in the family %s", fitting,
                 batch, width, cleat_context_family(context));
    cleat_plan_destroy(plan);
    MUST(compile(fitting, width, false, &plan));
    step(plan);
    cleat_plan_destroy(plan);
    close_device();
}

Test(trainer_memory, a_batch_that_is_too_large_is_refused_with_one_that_fits) {
    static const char *const families[] = {"cpu", "fermi", "midgard"};
    const cleat_trainer_desc adam = CLEAT_TRAINER(.optimiser = CLEAT_ADAM);
    const cleat_trainer_desc clipped = CLEAT_TRAINER(.clipping = CLEAT_CLIP_GLOBAL_NORM, .clip = 1);
    for (int i = 0; i < CT_COUNT(families); i++) {
        open_device(families[i], 16, 16, adam);
        check_advice(1500, 0, "has 16777216: a batch of 1500 is too large");
        open_device(families[i], 64, 2, adam);
        check_advice(20000, 0, "in one buffer");
        // Here activations, weights and gradients all have one shape.
        open_device(families[i], 11, 11, clipped);
        check_advice(512, 512, "a batch of 512 is too large");
        open_device(families[i], 20, 8, adam);
        check_advice(1 << 17, 512, "a batch of 131072 is too large");
    }
}

Test(trainer_memory, a_model_that_is_too_large_is_promised_no_batch) {
    cleat_plan *plan;
    open_device("cpu", 8, 8, CLEAT_TRAINER(.optimiser = CLEAT_ADAM));
    ASSERT_FAILS(compile(64, 512, false, &plan), CLEAT_ERROR_DEVICE_MEMORY, "use a smaller model");
    close_device();
}

static uint64_t scratch_of(const cleat_plan *plan) {
    cleat_memory_info memory = CLEAT_MEMORY_INFO();
    MUST(cleat_plan_memory(plan, &memory));
    return memory.scratch;
}

Test(trainer_memory, plans_share_their_scratch_and_later_steps_allocate_nothing) {
    cleat_plan *plans[3];
    open_device("cpu", 256, 256, CLEAT_TRAINER(.momentum = 0.9));
    MUST(compile(500, 0, true, &plans[0]));
    MUST(compile(499, 0, false, &plans[1]));
    MUST(compile(500, 0, false, &plans[2]));
    long needed = (long)scratch_of(plans[2]);
    cr_expect_lt(rig_count("most memory"), needed + needed / 10);
    long buffers = 0;
    for (int round = 0; round < 3; round++) {
        for (int i = 0; i < CT_COUNT(plans); i++)
            step(plans[i]);
        cr_expect(round == 0 || rig_count("clCreateBuffer") == buffers);
        buffers = rig_count("clCreateBuffer");
    }
    cleat_plan_destroy(plans[2]);
    cleat_plan_destroy(plans[1]);
    step(plans[0]);
    cr_expect_lt(rig_count("memory"), (long)scratch_of(plans[0]) + needed / 10);
    cleat_plan_destroy(plans[0]);
    close_device();
}

// A step holds three weights, and little more than one gradient or one packed weight at a time.
Test(trainer_memory, weights_are_never_copied_and_each_gradient_is_used_at_once) {
    enum { WIDTH = 512, WEIGHT_BYTES = WIDTH * WIDTH * sizeof(float) };
    cleat_plan *training, *evaluation;
    open_device("generic", 256, 256, CLEAT_TRAINER(.optimiser = CLEAT_SGD));
    MUST(compile(2, WIDTH, false, &training));
    MUST(compile(2, WIDTH, true, &evaluation));
    cr_expect_lt(scratch_of(training), 4.5 * WEIGHT_BYTES);
    cr_expect_lt(scratch_of(evaluation), 3.5 * WEIGHT_BYTES);
    int updates = 0;
    for (int i = 0; i < cleat_plan_layer_count(training); i++)
        if (strcmp(cleat_plan_layer(training, i)->op, "update") == 0)
            updates += cleat_plan_layer(training, i)->launch_count;
    cr_expect_eq(updates, 3);
    cleat_plan_destroy(training);
    cleat_plan_destroy(evaluation);
    close_device();
}
