// The variants read a tile's vector and its work-group. The vector is the same for every weight,
// however short, so that all share one program.
#include "ops/update.h"

#include "base/numbers.h"
#include "kernel_sources.h"
#include "ops/walk.h"

static const char *const required[] = {"weight", NULL};

// A variable is dense and starts its buffer, so only the gradient can lie askew.
static ct_step *start_step(ct_schedule *schedule, const ct_source *source,
                           const ct_problem *problem, int vector, ct_view *gradient) {
    *gradient = problem->inputs[CT_UPDATE_GRADIENT];
    if (gradient->block)
        *gradient = ct_make_dense(schedule, gradient, vector);
    ct_step *step = ct_add_step(schedule, source, vector);
    ct_define_aligned(step, vector, gradient->offset % 4 == 0);
    if (vector == 4 && gradient->offset % 4 == 0 && ct_elements(&problem->inputs->shape) % 4 == 0)
        ct_define(step, "WHOLE", 1);
    return step;
}

static double flops(const ct_problem *problem) {
    return ct_elements(&problem->inputs->shape);
}

// ---- Updates ----

static void propose_update(const ct_schedule *schedule, const ct_problem *problem,
                           ct_candidates *list) {
    (void)problem;
    ct_offer(list, &(ct_tile){.vector = schedule->target.vector}, 0, "v%d",
             schedule->target.vector);
}

static void emit_update(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    enum { ELEMENT_WORK = 32 };
    static const char *const names[CT_UPDATE_OPERANDS] = {"weight",   "gradient", "momentum",
                                                          "velocity", "extra",    "squares"};
    ct_update_desc desc;
    CT_GET_OWN(problem->operation, &desc);
    int length = ct_elements(&problem->inputs->shape);
    ct_view gradient;
    ct_step *step = start_step(schedule, &ct_update_source, problem, tile->vector, &gradient);
    ct_define(step, "OPTIMISER", (int)desc.optimiser);
    ct_define(step, "REFINED", desc.refined);
    ct_define(step, "CLIPPING", (int)desc.clipping);
    CT_PASS_FLOATS(step, 1, 1, 1, 0); // Until ct_set_pace.
    ct_pass_grid(schedule, step, ct_divide_up(length, tile->vector), 1, 1,
                 ELEMENT_WORK * tile->vector);
    for (int i = 0; i < CT_UPDATE_OPERANDS; i++)
        if (problem->inputs[i].block)
            ct_pass_tensor(step, names[i],
                           i == CT_UPDATE_GRADIENT ? &gradient : &problem->inputs[i], CT_FLAT);
    CT_PASS_INTS(step, length);
    CT_PASS_FLOATS(step, desc.l1, desc.l2, desc.decay, desc.clip);
    ct_pass_numbers(step, desc.rates, sizeof desc.rates);
    // Only the check of a variant gives it a weight that is no variable, and that reads the result.
    if (schedule->blocks.items[problem->inputs->block].kind != CT_EXTERNAL)
        ct_emit_copy(schedule, problem->inputs, &problem->output, 1);
}

cleat_status ct_set_pace(cleat_context *context, const ct_schedule *schedule, float rate,
                         float corrected_rate, bool rehearsal) {
    const float pace[4] = {rate, corrected_rate, rehearsal ? 0.0f : 1.0f};
    for (int i = 0; i < schedule->steps.count; i++) {
        const ct_step *step = &schedule->steps.items[i];
        if (step->source == &ct_update_source)
            CT_TRY(ct_kernel_set_argument(context, &step->kernel, 0, sizeof pace, pace));
    }
    return CLEAT_OK;
}

static cleat_status prepare_update(const void *given, const cleat_shape *const *inputs,
                                   int input_count, ct_operation *operation, cleat_shape *output) {
    (void)input_count;
    CT_SET_OWN(operation, (const ct_update_desc *)given);
    *output = *inputs[CT_UPDATE_WEIGHT];
    return CLEAT_OK;
}

static const ct_variant update_variants[] = {
    {"vector", propose_update, emit_update},
    {"generic", NULL, emit_update},
};

const ct_operator ct_update_op = {.name = "update",
                                  .required_inputs = required,
                                  .prepare = prepare_update,
                                  .variants = update_variants,
                                  .flops = flops};

// ---- Sums ----

static int stretch_of(const cleat_shape *weight) {
    enum { SHORTEST = 4096, MOST_STRETCHES = 1024, WIDEST_VECTOR = 16 };
    int even = ct_divide_up(ct_elements(weight), MOST_STRETCHES);
    return (int)ct_round_up(CT_MAX(even, SHORTEST), WIDEST_VECTOR);
}

static void propose_sums(const ct_schedule *schedule, const ct_problem *problem,
                         ct_candidates *list) {
    (void)problem;
    int lanes = schedule->target.family.reduction_lanes, vector = schedule->target.vector;
    ct_offer(list, &(ct_tile){.vector = vector, .group_rows = lanes, .group_columns = 1}, 0,
             "%dv%d", lanes, vector);
}

static void emit_sums(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    ct_update_desc desc;
    CT_GET_OWN(problem->operation, &desc);
    const ct_view *weight = &problem->inputs[CT_UPDATE_WEIGHT];
    int stretch = stretch_of(&weight->shape), count = ct_elements(&problem->output.shape);
    ct_view gradient;
    ct_step *step = start_step(schedule, &ct_weight_sums_source, problem, tile->vector, &gradient);
    ct_share_cells(schedule, step, tile, count, 8.0 * stretch);
    ct_pass_tensor(step, "weight", weight, CT_FLAT);
    if (gradient.block)
        ct_pass_tensor(step, "gradient", &gradient, CT_FLAT);
    ct_pass_tensor(step, "sums", &problem->output, CT_WRITTEN | CT_FLAT);
    CT_PASS_INTS(step, ct_elements(&weight->shape), stretch, count, 0);
    CT_PASS_FLOATS(step, desc.l1, desc.l2);
}

static cleat_status prepare_sums(const void *given, const cleat_shape *const *inputs,
                                 int input_count, ct_operation *operation, cleat_shape *output) {
    (void)input_count;
    CT_SET_OWN(operation, (const ct_update_desc *)given);
    const cleat_shape *weight = inputs[CT_UPDATE_WEIGHT];
    *output = CLEAT_SHAPE(ct_divide_up(ct_elements(weight), stretch_of(weight)));
    return CLEAT_OK;
}

static const ct_variant sums_variants[] = {
    {"shared", propose_sums, emit_sums},
    {"generic", NULL, emit_sums},
};

const ct_operator ct_weight_sums_op = {.name = "weight_sums",
                                       .required_inputs = required,
                                       .prepare = prepare_sums,
                                       .variants = sums_variants,
                                       .flops = flops};
