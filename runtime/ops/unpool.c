#include "ops/unpool.h"

#include "base/descriptor.h"
#include "base/numbers.h"
#include "kernel_sources.h"
#include "ops/window.h"

enum { MAX_PLACES = 1 << 23 }; // A float holds every place, and the one after it.

// Starts the step of either kernel. `taps` is the most pixels that one cell reads.
static ct_step *add_step(ct_schedule *schedule, const ct_source *source, const ct_problem *problem,
                         int vector, double taps) {
    const int *output = problem->output.shape.dims;
    const ct_view *last = &problem->inputs[problem->input_count - 1];
    ct_step *step = ct_add_step(schedule, source, vector);
    ct_define_aligned(step, vector, ct_channels_aligned(problem) && ct_is_aligned(last));
    ct_pass_grid(schedule, step, ct_divide_up(output[CT_CHANNELS], vector), output[CT_WIDTH],
                 output[CT_BATCH] * output[CT_HEIGHT], 6 * taps * vector);
    ct_pass_input(step, "input", problem->inputs);
    if (last != problem->inputs)
        ct_pass_input(step, "places", last);
    ct_pass_output(step, "output", &problem->output);
    ct_pass_window(step, &problem->operation->as.pool.window, problem);
    CT_PASS_INTS(step, output[CT_CHANNELS]);
    return step;
}

static void emit_argmax(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    const ct_window *window = &problem->operation->as.pool.window;
    ct_step *step = add_step(schedule, &ct_argmax_pool_source, problem, tile->vector,
                             (double)window->size[0] * window->size[1]);
    CT_PASS_INTS(step,
                 window->size[0] == window->stride[0] && window->size[1] == window->stride[1]);
}

static void emit_unpool(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    const ct_window *window = &problem->operation->as.pool.window;
    add_step(schedule, &ct_unpool_source, problem, tile->vector,
             (double)ct_divide_up(window->size[0], window->stride[0]) *
                 ct_divide_up(window->size[1], window->stride[1]));
}

static cleat_status read_window(const void *given, const cleat_shape *input, ct_unpool_desc *desc,
                                ct_window *window) {
    CT_TRY(CT_READ_DESCRIPTOR(desc, given));
    CT_TRY(ct_check_image(input));
    if ((int64_t)desc->window[0] * desc->window[1] > MAX_PLACES)
        return CT_INVALID("the window is %dx%d, but may hold at most %d pixels", desc->window[0],
                          desc->window[1], MAX_PLACES);
    memcpy(window->size, desc->window, sizeof window->size);
    memcpy(window->stride, desc->stride, sizeof window->stride);
    return CLEAT_OK;
}

static const int no_padding[2] = {0};

static cleat_status prepare_argmax(const void *given, const cleat_shape *const *inputs,
                                   int input_count, ct_operation *operation, cleat_shape *output) {
    (void)input_count;
    ct_unpool_desc desc;
    ct_window *window = &operation->as.pool.window;
    CT_TRY(read_window(given, inputs[0], &desc, window));
    *output = *inputs[0];
    return ct_fit_window(window, desc.padding, no_padding, no_padding, inputs[0], output);
}

// The padding is that of the pool which would take the output to the input.
static cleat_status prepare_unpool(const void *given, const cleat_shape *const *inputs,
                                   int input_count, ct_operation *operation, cleat_shape *output) {
    (void)input_count;
    ct_unpool_desc desc;
    ct_window *window = &operation->as.pool.window;
    CT_TRY(read_window(given, inputs[0], &desc, window));
    if (!ct_same_shape(inputs[0], inputs[1]))
        return CT_INVALID("the values are %s, but their places are %s", CT_SHAPE_TEXT(inputs[0]),
                          CT_SHAPE_TEXT(inputs[1]));
    cleat_shape pooled = *output = *inputs[0];
    for (int side = 0; side < 2; side++) {
        int64_t size = (int64_t)(pooled.dims[CT_HEIGHT + side] - 1) * desc.stride[side] +
                       (desc.padding == CLEAT_PAD_SAME ? desc.stride[side] : desc.window[side]);
        if (desc.stride[side] < 1 || size < 1 || size > CT_MAX_WINDOW)
            return CT_INVALID("the window and stride make a side of %lld pixels, but it must have "
                              "from 1 to %d",
                              (long long)size, CT_MAX_WINDOW);
        output->dims[CT_HEIGHT + side] = (int)size;
    }
    return ct_fit_window(window, desc.padding, no_padding, no_padding, output, &pooled);
}

static const ct_variant argmax_variants[] = {
    {"vector", ct_propose_channel_vectors, emit_argmax},
    {"generic", NULL, emit_argmax},
};

static const ct_variant unpool_variants[] = {
    {"vector", ct_propose_channel_vectors, emit_unpool},
    {"generic", NULL, emit_unpool},
};

const ct_operator ct_argmax_pool_op = {
    .name = "argmax_pool", .prepare = prepare_argmax, .variants = argmax_variants};

const ct_operator ct_unpool_op = {
    .name = "unpool", .prepare = prepare_unpool, .variants = unpool_variants, .converts = true};
