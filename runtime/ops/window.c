#include "ops/window.h"

#include "base/numbers.h"

static const char *const side_names[] = {"height", "width"};

cleat_status ct_check_image(const cleat_shape *input) {
    if (input->rank != 4)
        return CT_INVALID("the input is %s, but it must be [batch, height, width, channels]",
                          CT_SHAPE_TEXT(input));
    for (int side = 0; side < 2; side++)
        if (input->dims[CT_HEIGHT + side] < 1 || input->dims[CT_HEIGHT + side] > CT_MAX_WINDOW)
            return CT_INVALID("the input is %s, but its %s must be from 1 to %d",
                              CT_SHAPE_TEXT(input), side_names[side], CT_MAX_WINDOW);
    return CLEAT_OK;
}

static cleat_status check_range(const char *what, int side, int64_t value, int least) {
    if (value < least || value > CT_MAX_WINDOW)
        return CT_INVALID("the %s along the %s is %lld, but it must be from %d to %d", what,
                          side_names[side], (long long)value, least, CT_MAX_WINDOW);
    return CLEAT_OK;
}

static cleat_status fit_side(ct_window *window, int side, cleat_padding padding, int before,
                             int after, int input, int *output) {
    int stride = window->stride[side] = window->stride[side] ? window->stride[side] : 1;
    int dilation = window->dilation[side] = window->dilation[side] ? window->dilation[side] : 1;
    CT_TRY(check_range("window", side, window->size[side], 1));
    CT_TRY(check_range("stride", side, stride, 1));
    CT_TRY(check_range("dilation", side, dilation, 1));
    CT_TRY(
        check_range("dilated window", side, (int64_t)(window->size[side] - 1) * dilation + 1, 1));
    CT_TRY(check_range("padding", side, before, 0));
    CT_TRY(check_range("padding", side, after, 0));
    if (padding != CLEAT_PAD_EXPLICIT && (before || after))
        return CT_INVALID("pad_before or pad_after is set, but the padding is not "
                          "CLEAT_PAD_EXPLICIT");

    int extent = (window->size[side] - 1) * dilation + 1;
    if (padding == CLEAT_PAD_SAME) {
        int total = CT_MAX((ct_divide_up(input, stride) - 1) * stride + extent - input, 0);
        before = total / 2;
        after = total - before;
    }
    if (input + before + after < extent)
        return CT_INVALID("the window spans %d pixels of the %s, but the input has only %d with "
                          "its padding: use a larger input, or more padding",
                          extent, side_names[side], input + before + after);
    window->pad_before[side] = before;
    *output = (input + before + after - extent) / stride + 1;
    return CLEAT_OK;
}

cleat_status ct_fit_window(ct_window *window, cleat_padding padding, const int before[2],
                           const int after[2], const cleat_shape *input, cleat_shape *output) {
    if ((unsigned)padding > CLEAT_PAD_EXPLICIT)
        return CT_INVALID("%d is not a cleat_padding", (int)padding);
    for (int side = 0; side < 2; side++)
        CT_TRY(fit_side(window, side, padding, before[side], after[side],
                        input->dims[CT_HEIGHT + side], &output->dims[CT_HEIGHT + side]));
    return CLEAT_OK;
}

int64_t ct_window_span(const ct_window *window, int64_t pixels) {
    return (pixels - 1) * window->stride[1] + (int64_t)(window->size[1] - 1) * window->dilation[1] +
           1;
}

void ct_pass_window(ct_step *step, const ct_window *window, const ct_problem *problem) {
    const int *input = problem->inputs->shape.dims, *output = problem->output.shape.dims;
    CT_PASS_INTS(step, input[CT_HEIGHT], input[CT_WIDTH], output[CT_HEIGHT], output[CT_WIDTH]);
    CT_PASS_INTS(step, window->size[0], window->size[1], window->stride[0], window->stride[1]);
    CT_PASS_INTS(step, window->dilation[0], window->dilation[1], window->pad_before[0],
                 window->pad_before[1]);
}

ct_problem ct_without_shared_scale(const ct_problem *problem, ct_view *input) {
    ct_problem result = {problem->operation, input, 1, problem->output};
    *input = *problem->inputs;
    if (ct_is_quantised(input->type) && ct_same_type(input->type, result.output.type)) {
        input->type = CT_PLAIN(input->type.dtype);
        result.output.type.quantisation = (cleat_quantisation){.scale = 1};
    }
    return result;
}

void ct_propose_channel_vectors(const ct_schedule *schedule, const ct_problem *problem,
                                ct_candidates *list) {
    ct_offer_vectors(list, &schedule->target, ct_row_length(&problem->output.shape));
}

bool ct_channels_aligned(const ct_problem *problem) {
    return ct_row_length(&problem->output.shape) % 4 == 0 && ct_is_aligned(problem->inputs) &&
           ct_is_aligned(&problem->output);
}
