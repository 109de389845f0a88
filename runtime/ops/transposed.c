// Transposed convolution, which is also the gradient of a convolution's input. Its operation is
// that of the convolution from its output to its input. The variants read a tile's vector, and
// `columns` its depth as inner.h does.
#include "base/descriptor.h"
#include "base/numbers.h"
#include "kernel_sources.h"
#include "ops/activation.h"
#include "ops/depthwise.h"
#include "ops/epilogue.h"
#include "ops/inner.h"
#include "ops/pack.h"
#include "ops/walk.h"
#include "ops/window.h"

#include <math.h>

// What transposed.cl reads.
typedef struct gathering {
    const char *form;
    ct_view input, weights;
    int groups, channels, input_channels; // The last two are a group's.
    int strides[4];
    int first_image, images;
} gathering;

// The weights of that convolution. A column is one of this operator's input channels.
static ct_matrix weights_of(const ct_problem *problem) {
    const ct_view inputs[] = {problem->output, problem->inputs[CT_WEIGHTS]};
    return ct_conv_product(&(ct_problem){problem->operation, inputs, 2, *problem->inputs}).weights;
}

static int group_channels(const ct_problem *problem) {
    return ct_row_length(&problem->output.shape) / problem->operation->as.conv.groups;
}

static int common_divisor(int a, int b) {
    while (b) {
        int rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static void emit_gathering(ct_schedule *schedule, const ct_problem *problem, const gathering *g,
                           int vector) {
    const ct_window *window = &problem->operation->as.conv.window;
    const int *output = problem->output.shape.dims;
    int periods[2][2], cells = ct_divide_up(g->channels, vector);
    double taps = 1;
    for (int side = 0; side < 2; side++) {
        int divisor = common_divisor(window->stride[side], window->dilation[side]);
        periods[side][0] = window->stride[side] / divisor;
        periods[side][1] = window->dilation[side] / divisor;
        taps *= ct_divide_up(window->size[side], periods[side][0]);
    }
    // The epilogue applies the scales of the factors that this launch reads.
    ct_view operands[CT_PRODUCT_OPERANDS] = {g->input, g->weights, problem->inputs[CT_BIAS]};
    ct_problem ending = {problem->operation, operands, CT_PRODUCT_OPERANDS, problem->output};
    ct_view input = ct_unscaled(&g->input), weights = ct_unscaled(&g->weights);

    ct_step *step = ct_add_step(schedule, &ct_transposed_source, vector);
    ct_define_word(step, "FORM", g->form);
    ct_define_aligned(step, vector, g->channels % 4 == 0 && ct_is_aligned(&input));
    ct_pass_grid(schedule, step, g->groups * cells, output[CT_WIDTH], g->images * output[CT_HEIGHT],
                 8.0 * vector * (taps * g->input_channels + 2));
    ct_pass_input(step, "input", &input);
    ct_pass_input(step, "weights", &weights);
    ct_pass_epilogue(schedule, step, &ending, vector, vector != 4 || g->channels % 4 == 0);
    ct_pass_window(step, window,
                   &(ct_problem){.inputs = &problem->output, .output = *problem->inputs});
    ct_pass_numbers(step, periods, sizeof periods);
    CT_PASS_INTS(step, g->channels, cells, g->input_channels, g->first_image * output[CT_HEIGHT]);
    ct_pass_numbers(step, g->strides, sizeof g->strides);
}

static void emit_generic(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    ct_matrix weights = weights_of(problem);
    int channels = group_channels(problem);
    gathering g = {"DIRECT",
                   *problem->inputs,
                   ct_make_dense(schedule, &weights.view, tile->vector),
                   weights.batch,
                   channels,
                   weights.columns,
                   {weights.batch_stride, weights.depth_stride, weights.column_stride,
                    channels * weights.depth_stride},
                   0,
                   problem->output.shape.dims[CT_BATCH]};
    emit_gathering(schedule, problem, &g, tile->vector);
}

// ---- Depthwise ----

static ct_packing taps_of(const ct_problem *problem, int vector) {
    return ct_depthwise_packing(&(ct_product){.weights = weights_of(problem)}, vector);
}

static bool is_depthwise(const ct_problem *problem) {
    return group_channels(problem) == 1 && weights_of(problem).columns == 1;
}

static void propose_depthwise(const ct_schedule *schedule, const ct_problem *problem,
                              ct_candidates *list) {
    ct_packing packing = taps_of(problem, 16);
    if (is_depthwise(problem) && ct_packing_fits(&schedule->target, &packing))
        ct_offer_long_vectors(list, &schedule->target, packing.source.columns);
}

static void emit_depthwise(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    ct_packing packing = taps_of(problem, tile->vector);
    packing.source.view = ct_make_dense(schedule, &packing.source.view, tile->vector);
    gathering g = {"DEPTHWISE",
                   *problem->inputs,
                   ct_pack(schedule, &packing, tile->vector),
                   1,
                   packing.source.columns,
                   1,
                   {0, 1, 0, packing.width},
                   0,
                   problem->output.shape.dims[CT_BATCH]};
    emit_gathering(schedule, problem, &g, tile->vector);
}

// ---- Columns: a GEMM gives each input pixel's whole window, with no multiplication by zero ----

static int image_pixels(const ct_problem *problem) {
    return ct_product_of_dims(&problem->inputs->shape, CT_HEIGHT, CT_CHANNELS);
}

static double image_floats(const ct_problem *problem) {
    ct_matrix weights = weights_of(problem);
    return (double)image_pixels(problem) * weights.batch * weights.depth;
}

// Parts bound the scratch memory, and on a CPU keep it in a cache. Each reads the whole filter, so
// none is smaller than that. There are none if one image is too large.
static int images_in_part(const ct_target *target, const ct_problem *problem) {
    enum { CPU_PART_FLOATS = 1 << 20, PART_FLOATS = 1 << 23 };
    double room = fmin((double)target->max_buffer_size / sizeof(float), CT_MAX_ELEMENTS);
    double floats = fmax(target->family.cpu ? CPU_PART_FLOATS : PART_FLOATS,
                         4.0 * ct_elements(&problem->inputs[CT_WEIGHTS].shape));
    int images = problem->output.shape.dims[CT_BATCH];
    int most = (int)fmin(fmax(fmin(floats, room) / image_floats(problem), 1), images);
    return image_floats(problem) > room ? 0 : ct_divide_up(images, ct_divide_up(images, most));
}

static ct_inner product_of_group(const ct_problem *problem, const ct_matrix *weights, int group,
                                 int first_image, int images) {
    int pixels = images * image_pixels(problem);
    bool transposed = problem->operation->as.conv.layout == CLEAT_FILTER_HWIO;
    ct_inner inner = {*problem->inputs, weights->view,
                      ct_dense_view(CLEAT_SHAPE(pixels, weights->depth)),
                      .transpose_b = transposed};
    inner.a.shape = CLEAT_SHAPE(pixels, weights->columns);
    inner.a.offset +=
        first_image * image_pixels(problem) * inner.a.row_stride + group * weights->columns;
    inner.b.shape = transposed ? CLEAT_SHAPE(weights->depth, weights->columns)
                               : CLEAT_SHAPE(weights->columns, weights->depth);
    inner.b.row_stride = transposed ? weights->depth_stride : weights->column_stride;
    inner.b.offset += group * weights->batch_stride;
    inner.output.row_stride *= weights->batch;
    inner.output.offset = group * weights->depth;
    return inner;
}

// Each group has a launch of its own, which narrow ones do not repay.
static void propose_columns(const ct_schedule *schedule, const ct_problem *problem,
                            ct_candidates *list) {
    enum { LEAST_GROUP_CHANNELS = 4 };
    const ct_target *target = &schedule->target;
    ct_matrix weights = weights_of(problem);
    int images = images_in_part(target, problem);
    if (images == 0 || !ct_is_float(weights.view.type) ||
        (weights.batch > 1 && weights.columns < LEAST_GROUP_CHANNELS))
        return;
    ct_inner inner = product_of_group(problem, &weights, 0, 0, images);
    ct_widths choice = ct_vector_widths(target, group_channels(problem));
    ct_offer_inner(list, schedule, &inner,
                   (ct_tile){.vector = CT_MAX(CT_MAX(choice.widths[0], choice.widths[1]), 1)}, 1,
                   "");
}

static void emit_columns(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    ct_matrix weights = weights_of(problem);
    int part = images_in_part(&schedule->target, problem), channels = group_channels(problem);
    ct_inner inner = product_of_group(problem, &weights, 0, 0, part);
    ct_candidate multiply = ct_choose_inner(schedule, &inner, tile);
    weights.view = ct_make_dense(schedule, &weights.view, schedule->target.vector);
    ct_view columns =
        ct_add_scratch(schedule, CT_PLAIN(CLEAT_FLOAT32),
                       &CLEAT_SHAPE(part * image_pixels(problem), inner.output.row_stride));
    gathering g = {
        "COLUMNS", columns, columns, weights.batch, channels, 1, {weights.depth, 1, 0, channels},
        0,         0};
    for (int all = problem->output.shape.dims[CT_BATCH]; g.first_image < all;
         g.first_image += part) {
        g.images = CT_MIN(part, all - g.first_image);
        for (int group = 0; group < weights.batch; group++) {
            inner = product_of_group(problem, &weights, group, g.first_image, g.images);
            inner.output.block = columns.block;
            ct_emit_inner(schedule, &inner, &multiply);
        }
        emit_gathering(schedule, problem, &g, tile->vector);
    }
}

// ---- The operator ----

static double flops(const ct_problem *problem) {
    return 2.0 * ct_elements(&problem->inputs->shape) * weights_of(problem).depth;
}

// Clamped, so that the convolution refuses what is out of range.
static int default_size(const cleat_transposed_conv2d_desc *desc, int side, int input, int taps) {
    double stride = CT_MAX(desc->stride[side], 1), dilation = CT_MAX(desc->dilation[side], 1);
    double size = desc->padding == CLEAT_PAD_SAME
                      ? input * stride
                      : (input - 1) * stride + (taps - 1) * dilation + 1 -
                            (double)desc->pad_before[side] - desc->pad_after[side];
    return (int)fmax(fmin(size, INT32_MAX), 0);
}

// The convolution's own messages would call the output its input.
static cleat_status check_channels(const cleat_transposed_conv2d_desc *desc,
                                   const cleat_shape *input, const cleat_shape *filter) {
    if (filter->rank != 4 || (unsigned)desc->filter_layout > CLEAT_FILTER_HWIO)
        return CLEAT_OK;
    int channels = input->dims[CT_CHANNELS];
    int expected = filter->dims[desc->filter_layout == CLEAT_FILTER_OHWI ? 0 : 3];
    if (channels != expected)
        return CT_INVALID("the input has %d channels, but the filter's O is %d: give the filter of "
                          "the convolution from the output to the input",
                          channels, expected);
    if (desc->groups < 0 || channels % CT_MAX(desc->groups, 1) != 0)
        return CT_INVALID("there are %d groups, but they must divide the %d input channels",
                          desc->groups, channels);
    return CLEAT_OK;
}

static cleat_status prepare(const void *given, const cleat_shape *const *inputs, int input_count,
                            ct_operation *operation, cleat_shape *output) {
    cleat_transposed_conv2d_desc desc;
    CT_TRY(CT_READ_DESCRIPTOR(&desc, given));
    const cleat_shape *input = inputs[CT_INPUT], *filter = inputs[CT_WEIGHTS];
    CT_TRY(ct_check_image(input));
    CT_TRY(check_channels(&desc, input, filter));
    cleat_conv2d_desc forward =
        CLEAT_CONV2D(.padding = desc.padding, .groups = desc.groups,
                     .filter_layout = desc.filter_layout, .activation = desc.activation,
                     .activation_params = desc.activation_params);
    const int *taps = filter->dims + (desc.filter_layout == CLEAT_FILTER_OHWI);
    *output = *input;
    output->dims[CT_CHANNELS] = (int)CT_MIN((int64_t)taps[2] * CT_MAX(desc.groups, 1), INT32_MAX);
    for (int side = 0; side < 2; side++) {
        forward.stride[side] = desc.stride[side];
        forward.dilation[side] = desc.dilation[side];
        forward.pad_before[side] = desc.pad_before[side];
        forward.pad_after[side] = desc.pad_after[side];
        int size = desc.size[side]
                       ? desc.size[side]
                       : default_size(&desc, side, input->dims[CT_HEIGHT + side], taps[side]);
        int least = CT_MAX(default_size(&desc, side, 1, taps[side]), 1);
        least = desc.padding == CLEAT_PAD_SAME ? 1 : least;
        if (filter->rank == 4 && (size < least || size > CT_MAX_WINDOW))
            return CT_INVALID("the output would be %d pixels %s, but that must be from %d to %d: "
                              "check its size and its padding",
                              size, side ? "wide" : "high", least, CT_MAX_WINDOW);
        output->dims[CT_HEIGHT + side] = CT_MAX(size, 1);
    }
    cleat_shape needed;
    const cleat_shape *const operands[CT_PRODUCT_OPERANDS] = {output, filter};
    CT_TRY(ct_conv2d_op.prepare(&forward, operands, input_count, operation, &needed));
    if (!ct_same_shape(&needed, input))
        return CT_INVALID("the input is %s, but with the filter %s an output of %s comes from %s",
                          CT_SHAPE_TEXT(input), CT_SHAPE_TEXT(filter), CT_SHAPE_TEXT(output),
                          CT_SHAPE_TEXT(&needed));
    return ct_check_bias(inputs[CT_BIAS], output->dims[CT_CHANNELS]);
}

static const ct_variant variants[] = {
    {"depthwise", propose_depthwise, emit_depthwise},
    {"columns", propose_columns, emit_columns},
    {"generic", NULL, emit_generic},
};

static const char *const required[] = {"input", "filter", NULL};

const ct_operator ct_transposed_conv2d_op = {.name = "transposed_conv2d",
                                             .required_inputs = required,
                                             .prepare = prepare,
                                             .variants = variants,
                                             .flops = flops,
                                             .converts = true};
