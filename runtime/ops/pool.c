// Max and average pooling.
#include "base/descriptor.h"
#include "base/numbers.h"
#include "kernel_sources.h"
#include "ops/reduce.h"
#include "ops/window.h"

static double flops(const ct_problem *problem) {
    const int *size = problem->operation->as.pool.window.size;
    return (double)ct_elements(&problem->output.shape) * size[0] * size[1];
}

// Padding that counts in an average is the real number 0, which needs the zero point.
static ct_problem prepared(const ct_problem *given, ct_view *input) {
    return given->operation->as.pool.count_padding ? *given : ct_without_shared_scale(given, input);
}

static void propose_windows(const ct_schedule *schedule, const ct_problem *problem,
                            ct_candidates *list) {
    ct_offer_long_vectors(list, &schedule->target, ct_row_length(&problem->output.shape));
}

static void emit_windows(ct_schedule *schedule, const ct_problem *given, const ct_tile *tile) {
    ct_view input;
    const ct_problem pool = prepared(given, &input), *problem = &pool;
    const ct_window *window = &problem->operation->as.pool.window;
    const int *output = problem->output.shape.dims;
    ct_step *step = ct_add_typed_step(schedule, &ct_pool_source, tile->vector, problem);
    ct_define_aligned(step, tile->vector, ct_channels_aligned(problem));
    ct_define(step, "LARGEST", problem->operation->as.pool.largest);
    ct_pass_grid(schedule, step, ct_divide_up(output[CT_CHANNELS], tile->vector), output[CT_WIDTH],
                 output[CT_BATCH] * output[CT_HEIGHT],
                 4.0 * tile->vector * window->size[0] * window->size[1]);
    ct_pass_input(step, "input", problem->inputs);
    ct_pass_output(step, "output", &problem->output);
    ct_pass_window(step, window, problem);
    CT_PASS_INTS(step, output[CT_CHANNELS]);
    CT_PASS_INTS(step, problem->operation->as.pool.count_padding);
}

// A pool over the whole image has too few outputs to fill a GPU, and runs as a reduction.
static ct_problem as_reduction(const ct_problem *problem, ct_operation *reduction) {
    *reduction = (ct_operation){
        .op = &ct_reduce_op,
        .exact = problem->operation->exact,
        .as.reduce = {problem->operation->as.pool.largest ? CLEAT_REDUCE_MAX : CLEAT_REDUCE_MEAN,
                      {[CT_HEIGHT] = true, [CT_WIDTH] = true}}};
    return (ct_problem){reduction, problem->inputs, 1, problem->output};
}

static void propose_global(const ct_schedule *schedule, const ct_problem *problem,
                           ct_candidates *list) {
    const ct_window *window = &problem->operation->as.pool.window;
    const int *input = problem->inputs->shape.dims;
    ct_operation operation;
    ct_problem reduction = as_reduction(problem, &operation);
    if (ct_product_of_dims(&problem->output.shape, CT_HEIGHT, CT_CHANNELS) == 1 &&
        window->size[0] == input[CT_HEIGHT] && window->size[1] == input[CT_WIDTH] &&
        window->pad_before[0] == 0 && window->pad_before[1] == 0)
        ct_propose_shared_reduction(schedule, &reduction, list);
}

static void emit_global(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    ct_operation operation;
    ct_view input;
    ct_problem pool = prepared(problem, &input), reduction = as_reduction(&pool, &operation);
    ct_emit_reduction(schedule, &reduction, tile);
}

static cleat_status prepare(const void *given, const cleat_shape *const *inputs, int input_count,
                            ct_operation *operation, cleat_shape *output) {
    (void)input_count;
    cleat_pool2d_desc desc;
    CT_TRY(CT_READ_DESCRIPTOR(&desc, given));
    CT_TRY(ct_check_image(inputs[0]));
    if ((unsigned)desc.pooling > CLEAT_POOL_AVERAGE)
        return CT_INVALID("%d is not a cleat_pooling", (int)desc.pooling);
    operation->as.pool.largest = desc.pooling == CLEAT_POOL_MAX;
    operation->as.pool.count_padding = desc.count_padding;

    ct_window *window = &operation->as.pool.window;
    for (int side = 0; side < 2; side++) {
        if (desc.global && (desc.window[side] || desc.stride[side] || desc.padding))
            return CT_INVALID("a global pool takes no window, stride or padding: leave them 0");
        window->size[side] = desc.global ? inputs[0]->dims[CT_HEIGHT + side] : desc.window[side];
        window->stride[side] = desc.stride[side] ? desc.stride[side] : window->size[side];
    }
    *output = *inputs[0];
    CT_TRY(ct_fit_window(window, desc.padding, desc.pad_before, desc.pad_after, inputs[0], output));
    for (int side = 0; side < 2; side++)
        if (CT_MAX(desc.pad_before[side], desc.pad_after[side]) >= window->size[side])
            return CT_INVALID("the padding is %d and %d, but it must be less than the window, %d, "
                              "so that each window covers a pixel",
                              desc.pad_before[side], desc.pad_after[side], window->size[side]);
    return CLEAT_OK;
}

static cleat_status type(const ct_operation *operation, const ct_type *inputs, int input_count,
                         ct_type *output) {
    return operation->as.pool.largest ? ct_keep_type(operation, inputs, input_count, output)
                                      : CLEAT_OK;
}

static const ct_variant variants[] = {
    {"global", propose_global, emit_global},
    {"vector", propose_windows, emit_windows},
    {"generic", NULL, emit_windows},
};

const ct_operator ct_pool2d_op = {.name = "pool2d",
                                  .prepare = prepare,
                                  .variants = variants,
                                  .flops = flops,
                                  .type = type,
                                  .converts = true};
