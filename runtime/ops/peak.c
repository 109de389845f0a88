#include "ops/peak.h"

#include "kernel_sources.h"

// Enough independent chains to fill two pipelines of five stages, within 16 registers. GPUs hide
// latency with other work-items, and must not spill.
enum { CPU_CHAINS = 12, GPU_CHAINS = 4, STEPS_IN_ROUND = 8 * CPU_CHAINS };

static double flops(const ct_problem *problem) {
    return 2.0 * STEPS_IN_ROUND * problem->operation->as.peak.rounds *
           ct_elements(&problem->output.shape);
}

static void emit(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    (void)tile;
    int vector = problem->operation->as.peak.vector, rounds = problem->operation->as.peak.rounds;
    ct_step *step = ct_add_step(schedule, &ct_peak_source, vector);
    ct_define(step, "CHAINS", schedule->target.family.cpu ? CPU_CHAINS : GPU_CHAINS);
    ct_define(step, "STEPS", STEPS_IN_ROUND);
    ct_pass_grid(schedule, step, ct_elements(&problem->output.shape) / vector, 1, 1,
                 (double)STEPS_IN_ROUND * rounds * vector);
    ct_pass_output(step, "output", &problem->output);
    CT_PASS_INTS(step, rounds);
    CT_PASS_FLOATS(step, 0.5f, 1.0f);
}

static cleat_status prepare(const void *given, const cleat_shape *const *inputs, int input_count,
                            ct_operation *operation, cleat_shape *output) {
    (void)input_count;
    const ct_peak_desc *desc = given;
    operation->as.peak.vector = desc->vector;
    operation->as.peak.rounds = desc->rounds;
    *output = *inputs[0];
    return CLEAT_OK;
}

static const ct_variant variants[] = {{"generic", NULL, emit}};

const ct_operator ct_peak_op = {
    .name = "peak", .prepare = prepare, .variants = variants, .flops = flops};
