// Convolution and pooling.
#include "reference/reference.h"

#include "base/numbers.h"
#include "ops/filter_gradient.h"

#include <math.h>

// How a window slides along the height or the width.
typedef struct window_axis {
    int input, taps, stride, dilation, before, after;
    int output;
} window_axis;

static window_axis slide(window_axis axis, cleat_padding padding) {
    int extent = (axis.taps - 1) * axis.dilation + 1;
    if (padding == CLEAT_PAD_SAME) {
        axis.output = (axis.input + axis.stride - 1) / axis.stride;
        axis.before = CT_MAX(0, (axis.output - 1) * axis.stride + extent - axis.input) / 2;
    } else {
        axis.output = (axis.before + axis.input + axis.after - extent) / axis.stride + 1;
    }
    return axis;
}

// The input pixel under a tap, or -1 in the padding.
static int source(const window_axis *axis, int output, int tap) {
    int pixel = output * axis->stride + tap * axis->dilation - axis->before;
    return pixel >= 0 && pixel < axis->input ? pixel : -1;
}

static int or_default(int value, int otherwise) {
    return value ? value : otherwise;
}

typedef struct convolution {
    const reference_tensor *input, *filter;
    bool ohwi;
    window_axis axes[2];
    int group_inputs, group_outputs;
} convolution;

static reference_sum convolve(const convolution *conv, reference_index output) {
    int image = output.at[0], channel = output.at[3];
    int first_input = channel / conv->group_outputs * conv->group_inputs;
    reference_sum sum = {0};
    for (int row = 0; row < conv->axes[0].taps; row++)
        for (int column = 0; column < conv->axes[1].taps; column++) {
            int y = source(&conv->axes[0], output.at[1], row);
            int x = source(&conv->axes[1], output.at[2], column);
            if (y < 0 || x < 0)
                continue;
            for (int i = 0; i < conv->group_inputs; i++)
                reference_add_product(&sum, REFERENCE_AT(conv->input, image, y, x, first_input + i),
                                      conv->ohwi
                                          ? REFERENCE_AT(conv->filter, channel, row, column, i)
                                          : REFERENCE_AT(conv->filter, row, column, i, channel));
        }
    return sum;
}

static convolution describe(const cleat_conv2d_desc *desc, const int *image, const int *filter) {
    bool ohwi = desc->filter_layout == CLEAT_FILTER_OHWI;
    int groups = or_default(desc->groups, 1);
    convolution conv = {.ohwi = ohwi,
                        .group_inputs = image[3] / groups,
                        .group_outputs = filter[ohwi ? 0 : 3] / groups};
    for (int i = 0; i < 2; i++)
        conv.axes[i] = slide((window_axis){.input = image[1 + i],
                                           .taps = filter[ohwi ? 1 + i : i],
                                           .stride = or_default(desc->stride[i], 1),
                                           .dilation = or_default(desc->dilation[i], 1),
                                           .before = desc->pad_before[i],
                                           .after = desc->pad_after[i]},
                             desc->padding);
    return conv;
}

reference_tensor reference_conv2d(ct_arena *arena, const void *descriptor,
                                  const reference_tensor *const *operands) {
    const cleat_conv2d_desc *desc = descriptor;
    const reference_tensor *bias = reference_real(arena, operands[2]);
    const int *image = operands[0]->shape.dims, *filter = operands[1]->shape.dims;
    convolution conv = describe(desc, image, filter);
    conv.input = reference_real(arena, operands[0]);
    conv.filter = reference_real(arena, operands[1]);
    int channels = filter[conv.ohwi ? 0 : 3];
    reference_tensor output = reference_zeros(
        arena, CLEAT_SHAPE(image[0], conv.axes[0].output, conv.axes[1].output, channels));
    for (int i = 0; i < output.count; i++) {
        reference_index index = reference_unravel(&output.shape, i);
        reference_sum sum = convolve(&conv, index);
        if (bias)
            reference_add_product(&sum, bias->cells[index.at[3]], reference_exact(1));
        output.cells[i] =
            reference_activate(desc->activation, desc->activation_params, reference_total(&sum));
    }
    return output;
}

// Each product of the convolution joins a cell of its input, one of its filter and one of its
// output. With the output's cells given, this sums those products for each cell of `result`, which
// stands for whichever of the other two `conv` lacks.
static reference_sum *scatter(ct_arena *arena, const convolution *conv,
                              const reference_tensor *given, const reference_tensor *result) {
    reference_sum *sums = CT_NEW(arena, reference_sum, result->count);
    int taps = conv->axes[0].taps * conv->axes[1].taps;
    for (int i = 0; sums && i < given->count; i++) {
        reference_index at = reference_unravel(&given->shape, i);
        int channel = at.at[3], first_input = channel / conv->group_outputs * conv->group_inputs;
        for (int n = 0; n < taps * conv->group_inputs; n++) {
            int k = n / taps, row = n % taps / conv->axes[1].taps, column = n % conv->axes[1].taps;
            int y = source(&conv->axes[0], at.at[1], row);
            int x = source(&conv->axes[1], at.at[2], column);
            if (y < 0 || x < 0)
                continue;
            reference_index pixel = {{at.at[0], y, x, first_input + k}};
            reference_index tap = conv->ohwi ? (reference_index){{channel, row, column, k}}
                                             : (reference_index){{row, column, k, channel}};
            reference_add_product(
                &sums[reference_at(result, conv->input ? tap : pixel) - result->cells],
                given->cells[i],
                conv->input ? *reference_at(conv->input, pixel) : *reference_at(conv->filter, tap));
        }
    }
    return sums;
}

reference_tensor reference_transposed_conv2d(ct_arena *arena, const void *descriptor,
                                             const reference_tensor *const *operands) {
    const cleat_transposed_conv2d_desc *desc = descriptor;
    const reference_tensor *bias = reference_real(arena, operands[2]);
    const int *image = operands[0]->shape.dims, *filter = operands[1]->shape.dims;
    const int *taps = filter + (desc->filter_layout == CLEAT_FILTER_OHWI);
    cleat_conv2d_desc forward = CLEAT_CONV2D(.padding = desc->padding, .groups = desc->groups,
                                             .filter_layout = desc->filter_layout);
    cleat_shape shape = CLEAT_SHAPE(image[0], 0, 0, taps[2] * or_default(desc->groups, 1));
    for (int i = 0; i < 2; i++) {
        int stride = forward.stride[i] = or_default(desc->stride[i], 1);
        forward.dilation[i] = or_default(desc->dilation[i], 1);
        forward.pad_before[i] = desc->pad_before[i];
        forward.pad_after[i] = desc->pad_after[i];
        int least = (image[1 + i] - 1) * stride + (taps[i] - 1) * forward.dilation[i] + 1 -
                    desc->pad_before[i] - desc->pad_after[i];
        shape.dims[1 + i] = or_default(
            desc->size[i], desc->padding == CLEAT_PAD_SAME ? image[1 + i] * stride : least);
    }
    convolution conv = describe(&forward, shape.dims, filter);
    conv.filter = reference_real(arena, operands[1]);
    reference_tensor output = reference_zeros(arena, shape);
    reference_sum *sums = scatter(arena, &conv, reference_real(arena, operands[0]), &output);
    for (int i = 0; i < output.count; i++) {
        if (bias)
            reference_add_product(&sums[i], bias->cells[i % shape.dims[3]], reference_exact(1));
        output.cells[i] = reference_activate(desc->activation, desc->activation_params,
                                             reference_total(&sums[i]));
    }
    return output;
}

reference_tensor reference_filter_gradient(ct_arena *arena, const void *descriptor,
                                           const reference_tensor *const *operands) {
    const ct_filter_gradient_desc *desc = descriptor;
    const ct_window *window = &desc->window;
    const int *image = operands[0]->shape.dims, channels = operands[1]->shape.dims[3];
    convolution conv = {.input = reference_real(arena, operands[0]),
                        .group_inputs = image[3] / desc->groups,
                        .group_outputs = channels / desc->groups};
    for (int i = 0; i < 2; i++)
        conv.axes[i] = (window_axis){image[1 + i], window->size[i], window->stride[i],
                                     window->dilation[i], .before = window->pad_before[i]};
    reference_tensor output = reference_zeros(
        arena, CLEAT_SHAPE(window->size[0], window->size[1], conv.group_inputs, channels));
    reference_sum *sums = scatter(arena, &conv, operands[1], &output);
    for (int i = 0; i < output.count; i++)
        output.cells[i] = reference_total(&sums[i]);
    return output;
}

static reference_cell pool(const cleat_pool2d_desc *desc, const reference_tensor *input,
                           const window_axis axes[2], reference_index output) {
    reference_cell largest = reference_exact(-INFINITY);
    reference_sum sum = {0};
    for (int row = 0; row < axes[0].taps; row++)
        for (int column = 0; column < axes[1].taps; column++) {
            int y = source(&axes[0], output.at[1], row);
            int x = source(&axes[1], output.at[2], column);
            if (y < 0 || x < 0)
                continue;
            reference_cell cell = REFERENCE_AT(input, output.at[0], y, x, output.at[3]);
            largest = reference_extreme(largest, cell, true);
            reference_add_product(&sum, cell, reference_exact(1));
        }
    if (desc->pooling == CLEAT_POOL_MAX)
        return largest;
    double divisor = desc->count_padding ? axes[0].taps * axes[1].taps : sum.terms;
    reference_cell total = reference_total(&sum);
    return reference_near(total.value / divisor, total.error / divisor);
}

reference_tensor reference_pool2d(ct_arena *arena, const void *descriptor,
                                  const reference_tensor *const *operands) {
    const cleat_pool2d_desc *desc = descriptor;
    const int *image = operands[0]->shape.dims;
    window_axis axes[2];
    for (int i = 0; i < 2; i++) {
        int taps = desc->global ? image[1 + i] : desc->window[i];
        axes[i] = slide((window_axis){image[1 + i], taps, or_default(desc->stride[i], taps), 1,
                                      desc->pad_before[i], desc->pad_after[i], .output = 0},
                        desc->padding);
    }

    reference_type type = {.dtype = CLEAT_FLOAT32};
    if (desc->pooling == CLEAT_POOL_MAX)
        type = reference_shared_type(operands);
    const reference_tensor *input = reference_read_for(arena, operands[0], type);
    reference_tensor output = reference_typed(
        arena, CLEAT_SHAPE(image[0], axes[0].output, axes[1].output, image[3]), type);
    for (int i = 0; i < output.count; i++)
        output.cells[i] = pool(desc, input, axes, reference_unravel(&output.shape, i));
    return output;
}
