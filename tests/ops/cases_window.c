// Cases of convolution and pooling.
#include "ops/cases.h"
#include "ops/filter_gradient.h"
#include "ops/window.h"

#include <criterion/criterion.h>

// Along one axis.
typedef struct window_case {
    int taps, stride, dilation;
    int before, after, input;
} window_case;

// Draws the padding, at most `most_padding` a side, and an input large enough for one window.
static void fit_input(network *net, window_case *axis, cleat_padding padding, int most_padding) {
    if (padding == CLEAT_PAD_EXPLICIT) {
        axis->before = case_int(net, 0, most_padding);
        axis->after = case_int(net, 0, most_padding);
    }
    int extent = (axis->taps - 1) * axis->dilation + 1;
    int least = padding == CLEAT_PAD_SAME ? 1 : CT_MAX(1, extent - axis->before - axis->after);
    axis->input = least - 1 + case_size(net, 17);
    network_note(net, "window %d, stride %d, dilation %d, padding kind %d, before %d, after %d",
                 axis->taps, axis->stride, axis->dilation, padding, axis->before, axis->after);
}

// The first seven are the small set.
typedef enum conv_kind {
    THREE_BY_THREE,
    POINTWISE,
    DEPTHWISE,
    GROUPED,
    DEPTH_MULTIPLIER,
    WHOLE_IMAGE,
    FIRST_LAYER,
    ANY_WINDOW,
    DEPTHWISE_STRIDED,
    DILATED,
    WHOLE_VECTORS,
    DEPTHWISE_UNUSUAL,
    SMOOTH_ACTIVATION,
    EMPTY_TENSOR,
    CONV_KINDS
} conv_kind;

static bool is_depthwise(conv_kind kind) {
    return kind == DEPTHWISE || kind == DEPTH_MULTIPLIER || kind == DEPTHWISE_STRIDED ||
           kind == DEPTHWISE_UNUSUAL;
}

// Each geometry of a depthwise convolution is a program of its own, so they come from a short list.
static window_case conv_window(network *net, conv_kind kind, int turn, int axis) {
    static const window_case unusual[][2] = {
        {{.taps = 5, .stride = 1, .dilation = 1}, {.taps = 5, .stride = 1, .dilation = 1}},
        {{.taps = 2, .stride = 1, .dilation = 3}, {.taps = 3, .stride = 3, .dilation = 13}},
    };
    window_case window = {.taps = 3, .stride = 1, .dilation = 1};
    if (kind == DEPTHWISE_UNUSUAL)
        return unusual[turn % CT_COUNT(unusual)][axis];
    if (kind == DEPTHWISE_STRIDED || kind == FIRST_LAYER)
        window.stride = 2;
    if (kind == POINTWISE || (kind == WHOLE_VECTORS && turn % 2))
        window.taps = 1;
    if (kind == POINTWISE && turn % 3 == 2)
        window.stride = 2;
    if (kind == ANY_WINDOW || kind == DILATED || kind == GROUPED) {
        window.taps = case_int(net, kind == DILATED ? 2 : 1, kind == ANY_WINDOW ? 7 : 3);
        window.stride = case_int(net, 1, 3);
        window.dilation = kind == DILATED ? case_int(net, 2, 3) : 1;
    }
    return window;
}

typedef struct conv_channels {
    int groups, inputs, outputs; // The last two are those of one group.
} conv_channels;

static conv_channels choose_channels(network *net, conv_kind kind, int turn) {
    if (kind == DEPTH_MULTIPLIER)
        return (conv_channels){1 + case_channels(net, 17), 1, turn % 2 ? 4 : 3};
    if (is_depthwise(kind))
        return (conv_channels){turn % 2 ? 16 * case_int(net, 1, 3) : 1 + case_channels(net, 65), 1,
                               1};
    switch (kind) {
    case GROUPED:
        return (conv_channels){case_int(net, 2, 4), 1 + case_size(net, 8), case_size(net, 17)};
    case POINTWISE:
        return (conv_channels){1, case_size(net, 65), case_size(net, 129)};
    case FIRST_LAYER:
        return (conv_channels){1, 1 + (turn + 2) % 4, 1 + case_size(net, 64)};
    case WHOLE_VECTORS:
        return (conv_channels){1 + turn / 2 % 2, 4 * case_int(net, 1, 4), 16 * case_int(net, 1, 4)};
    case EMPTY_TENSOR:
        return (conv_channels){1, turn % 3 == 1 ? 0 : 3, turn % 3 == 2 ? 0 : 5};
    default:
        return (conv_channels){1, 1 + case_size(net, 16), case_size(net, 65)};
    }
}

typedef struct conv_case {
    cleat_conv2d_desc desc;
    conv_channels channels;
    ct_window window;
    cleat_shape input, filter, output;
} conv_case;

static conv_case draw_conv(network *net, conv_kind kind, int turn) {
    conv_channels channels = choose_channels(net, kind, turn);
    cleat_conv2d_desc desc = CLEAT_CONV2D(.padding = (cleat_padding)((turn + (int)kind + 1) % 3),
                                          .groups = channels.groups,
                                          .filter_layout = (cleat_filter_layout)case_int(net, 0, 1),
                                          .activation_params = case_activation_params(net));
    if (kind == WHOLE_IMAGE)
        desc.padding = CLEAT_PAD_VALID;
    bool smooth = turn == 0 && (kind == SMOOTH_ACTIVATION || kind == DEPTHWISE_STRIDED);
    desc.activation = smooth ? CLEAT_HARD_SWISH : case_clamping(net);
    network_note(net, "%d groups, filter layout %d, %s", desc.groups, desc.filter_layout,
                 cleat_activation_name(desc.activation));

    window_case axes[2];
    for (int i = 0; i < 2; i++) {
        axes[i] = conv_window(net, kind, turn, i);
        // Padding as wide as the window leaves some outputs with nothing but their bias.
        fit_input(net, &axes[i], desc.padding, axes[i].taps);
        if (kind == WHOLE_IMAGE)
            axes[i].input = axes[i].taps;
        // Enough for two windows along each side.
        if (kind == FIRST_LAYER)
            axes[i].input += 2;
        desc.stride[i] = axes[i].stride;
        desc.dilation[i] = axes[i].dilation;
        desc.pad_before[i] = axes[i].before;
        desc.pad_after[i] = axes[i].after;
    }

    int batch = kind == EMPTY_TENSOR && turn % 3 == 0 ? 0 : case_size(net, 3);
    int height = axes[0].taps, width = axes[1].taps, outputs = channels.groups * channels.outputs;
    conv_case c = {
        desc,
        channels,
        {{height, width},
         {desc.stride[0], desc.stride[1]},
         {desc.dilation[0], desc.dilation[1]},
         {0, 0}},
        CLEAT_SHAPE(batch, axes[0].input, axes[1].input, channels.groups * channels.inputs),
        desc.filter_layout == CLEAT_FILTER_OHWI
            ? CLEAT_SHAPE(outputs, height, width, channels.inputs)
            : CLEAT_SHAPE(height, width, channels.inputs, outputs),
        CLEAT_SHAPE(batch, 0, 0, outputs)};
    cr_assert_eq(ct_fit_window(&c.window, desc.padding, desc.pad_before, desc.pad_after, &c.input,
                               &c.output),
                 CLEAT_OK);
    return c;
}

void generate_conv2d(network *net, int index) {
    conv_kind kind = (conv_kind)(index % CONV_KINDS);
    int turn = index / CONV_KINDS;
    case_begin(net);
    conv_case c = draw_conv(net, kind, turn);
    operand_spec image = {.shape = c.input,
                          .layout = kind == WHOLE_IMAGE && turn % 2 == 0 ? LAYOUT_DENSE
                                                                         : network_any_layout(net)};
    cleat_value input = network_operand(net, image);
    cleat_value filter =
        case_weights(net, c.filter, c.window.size[0] * c.window.size[1] * c.channels.inputs,
                     c.desc.filter_layout == CLEAT_FILTER_OHWI ? 0 : 3, case_kind(net));
    cleat_value bias = case_one_in(net, 4) ? CLEAT_NO_VALUE : case_bias(net, c.output.dims[3]);
    case_end(net, &conv2d_operator, &c.desc, OPERANDS(input, filter, bias));
}

// Strides matter most here, so the kinds that have them come first.
static conv_case draw_backward(network *net, int index) {
    static const conv_kind first[] = {FIRST_LAYER, DEPTHWISE_STRIDED, GROUPED};
    int later = index - CT_COUNT(first);
    return later < 0 ? draw_conv(net, first[index], 1)
                     : draw_conv(net, (conv_kind)(later % CONV_KINDS), later / CONV_KINDS);
}

void generate_transposed_conv2d(network *net, int index) {
    case_begin(net);
    conv_case c = draw_backward(net, index);
    cleat_transposed_conv2d_desc desc =
        CLEAT_TRANSPOSED_CONV2D(.padding = c.desc.padding, .groups = c.desc.groups,
                                .filter_layout = c.desc.filter_layout,
                                .activation = c.desc.activation,
                                .activation_params = c.desc.activation_params);
    bool sized = desc.padding == CLEAT_PAD_EXPLICIT || !case_one_in(net, 3);
    for (int i = 0; i < 2; i++) {
        desc.size[i] = sized ? c.input.dims[1 + i] : 0;
        desc.stride[i] = c.desc.stride[i];
        desc.dilation[i] = c.desc.dilation[i];
        desc.pad_before[i] = c.desc.pad_before[i];
        desc.pad_after[i] = c.desc.pad_after[i];
    }
    cleat_value input = case_input(net, c.output);
    cleat_value filter = network_weights(
        net, c.filter, c.window.size[0] * c.window.size[1] * c.channels.outputs, case_kind(net));
    cleat_value bias = case_one_in(net, 4) ? CLEAT_NO_VALUE : case_bias(net, c.input.dims[3]);
    case_end(net, &transposed_conv2d_operator, &desc, OPERANDS(input, filter, bias));
}

void generate_filter_gradient(network *net, int index) {
    conv_case c = draw_backward(net, index);
    ct_filter_gradient_desc desc = {sizeof desc, NULL, c.window, c.desc.groups};
    cleat_value input = case_input(net, c.input);
    net->constant_result = cleat_shape_elements(&c.output) == 0;
    case_end(net, &filter_gradient_operator, &desc, OPERANDS(input, case_input(net, c.output)));
}

void generate_pool2d(network *net, int index) {
    enum { OVERLAPPING, GLOBAL, ANY_STRIDE, DEFAULT_STRIDE, WHOLE_CHANNELS, NEGATIVE, KINDS };
    int kind = index % KINDS, turn = index / KINDS;
    case_begin(net);
    cleat_pool2d_desc desc = CLEAT_POOL2D(.pooling = (cleat_pooling)((turn + kind) % 2),
                                          .global = kind == GLOBAL, .count_padding = turn / 2 % 2);
    network_note(net, "pooling %d, global %d, count padding %d", desc.pooling, desc.global,
                 desc.count_padding);

    int channels = kind == WHOLE_CHANNELS ? 16 * case_int(net, 1, 3) : case_channels(net, 65);
    // Among negative values, a maximum shows whether the padding was taken for zero.
    operand_spec spec = {
        .shape = CLEAT_SHAPE(case_size(net, 3), case_size(net, 33), case_size(net, 33), channels),
        .layout = network_any_layout(net),
        .positive = kind == NEGATIVE,
        .scale = kind == NEGATIVE ? -1.0f : 1.0f};
    // Enough pixels for a work-group to share.
    for (int i = 1; i <= 2 && desc.global && turn % 4 != 3; i++)
        spec.shape.dims[i] += 5;
    for (int i = 0; i < 2 && !desc.global; i++) {
        desc.padding = (cleat_padding)((turn + kind / 2 + 1) % 3);
        window_case axis = {.taps = kind == OVERLAPPING ? 3 : case_int(net, 1, 5), .dilation = 1};
        axis.stride = kind == DEFAULT_STRIDE ? 0 : case_int(net, 1, kind == OVERLAPPING ? 2 : 4);
        fit_input(net, &axis, desc.padding, axis.taps - 1);
        desc.window[i] = axis.taps;
        desc.stride[i] = axis.stride;
        desc.pad_before[i] = axis.before;
        desc.pad_after[i] = axis.after;
        spec.shape.dims[1 + i] = axis.input;
    }
    if (index % 23 == 22)
        spec.shape.dims[index % 2 ? 3 : 0] = 0;
    case_end(net, &pool2d_operator, &desc, OPERANDS(network_operand(net, spec)));
}
