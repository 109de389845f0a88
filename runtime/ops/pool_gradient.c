#include "ops/pool_gradient.h"

#include "base/numbers.h"
#include "kernel_sources.h"
#include "ops/window.h"

// A step with a cell for each vector of `cells`.
static ct_step *start_step(ct_schedule *schedule, const ct_source *source,
                           const ct_problem *problem, const cleat_shape *cells, int vector,
                           double pixels) {
    const int *dims = cells->dims;
    ct_step *step = ct_add_step(schedule, source, vector);
    ct_define_aligned(step, vector,
                      ct_channels_aligned(problem) &&
                          ct_is_aligned(&problem->inputs[CT_POOLED_INPUT]));
    ct_pass_grid(schedule, step, ct_divide_up(dims[CT_CHANNELS], vector), dims[CT_WIDTH],
                 dims[CT_BATCH] * dims[CT_HEIGHT], 6.0 * vector * pixels);
    return step;
}

static void finish_step(ct_step *step, const ct_problem *problem, const ct_view *output) {
    const ct_problem forward = {problem->operation, &problem->output, 1,
                                problem->inputs[CT_POOLED_GRADIENT]};
    ct_pass_output(step, "output", output);
    ct_pass_window(step, &problem->operation->as.pool.window, &forward);
    CT_PASS_INTS(step, output->shape.dims[CT_CHANNELS]);
}

// Without `winners`, it writes the gradient itself.
static void find_winners(ct_schedule *schedule, const ct_problem *problem, int vector,
                         const ct_view *winners) {
    const int *size = problem->operation->as.pool.window.size;
    ct_step *step =
        start_step(schedule, &ct_pool_winners_source, problem,
                   &problem->inputs[CT_POOLED_GRADIENT].shape, vector, 2.0 * size[0] * size[1]);
    ct_define(step, "SPREAD", !winners);
    ct_pass_input(step, "input", &problem->inputs[CT_POOLED_INPUT]);
    if (!winners)
        ct_pass_input(step, "gradient", &problem->inputs[CT_POOLED_GRADIENT]);
    finish_step(step, problem, winners ? winners : &problem->output);
    CT_PASS_INTS(step, problem->operation->as.pool.has_border);
    CT_PASS_FLOATS(step, problem->operation->as.pool.border);
}

static void emit_gathering(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    const ct_window *window = &problem->operation->as.pool.window;
    bool largest = problem->operation->as.pool.largest;
    ct_view winners = {0};
    if (largest) {
        winners = ct_add_scratch(schedule, CT_PLAIN(CLEAT_INT32),
                                 &problem->inputs[CT_POOLED_GRADIENT].shape);
        find_winners(schedule, problem, tile->vector, &winners);
    }
    cleat_shape squares = problem->output.shape;
    double covering = 1;
    for (int side = 0; side < 2; side++) {
        int *length = &squares.dims[CT_HEIGHT + side];
        *length = ct_divide_up(*length + window->pad_before[side] % 2, 2);
        covering *= ct_divide_up(window->size[side] + 1, window->stride[side]);
    }
    ct_step *step = start_step(schedule, &ct_pool_gradient_source, problem, &squares, tile->vector,
                               2 * covering + 4);
    ct_define(step, "LARGEST", largest);
    ct_pass_input(step, "gradient", &problem->inputs[CT_POOLED_GRADIENT]);
    if (largest)
        ct_pass_input(step, "winners", &winners);
    else
        CT_PASS_INTS(step, problem->operation->as.pool.count_padding);
    finish_step(step, problem, &problem->output);
}

static void propose_vectors(const ct_schedule *schedule, const ct_problem *problem,
                            ct_candidates *list) {
    ct_offer_long_vectors(list, &schedule->target, ct_row_length(&problem->output.shape));
}

// Large windows are too few to fill a GPU while they write.
static void propose_tiles(const ct_schedule *schedule, const ct_problem *problem,
                          ct_candidates *list) {
    enum { LONGEST_STRIDE = 4 };
    const ct_window *window = &problem->operation->as.pool.window;
    for (int side = 0; side < 2; side++)
        if (window->size[side] > window->stride[side] || window->stride[side] > LONGEST_STRIDE)
            return;
    if (problem->operation->as.pool.largest)
        propose_vectors(schedule, problem, list);
}

static void emit_tiles(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    find_winners(schedule, problem, tile->vector, NULL);
}

static cleat_status prepare(const void *given, const cleat_shape *const *inputs, int input_count,
                            ct_operation *operation, cleat_shape *output) {
    (void)inputs, (void)input_count;
    const ct_pool_gradient_desc *desc = given;
    operation->as.pool = desc->pool->as.pool;
    *output = desc->shape;
    return CLEAT_OK;
}

static const char *const required[] = {"gradient", NULL};
static const ct_variant variants[] = {
    {"tiles", propose_tiles, emit_tiles},
    {"vector", propose_vectors, emit_gathering},
    {"generic", NULL, emit_gathering},
};

const ct_operator ct_pool_gradient_op = {.name = "pool2d_gradient",
                                         .required_inputs = required,
                                         .prepare = prepare,
                                         .variants = variants};
