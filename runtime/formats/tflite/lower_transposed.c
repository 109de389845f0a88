// Transposed convolution, as an ordinary one. With a stride s, the outputs fall into s phases along
// each side, and each phase uses every s-th tap. One convolution makes all the phases as channels,
// with no zeros inserted into the input, and a transpose interleaves them.
#include "base/numbers.h"
#include "base/shape.h"
#include "formats/tflite/step.h"
#include "formats/tflite/weights.h"

#include <string.h>

enum { OUTPUT_SHAPE, WEIGHTS, DATA, BIAS };
enum { MOST_PHASES = 8 }; // Along one side, for a constant that is rearranged on the host.

typedef struct side_plan {
    int stride, size;  // The size is the output's.
    int taps;          // In each phase.
    int before, after; // The convolution's padding.
    int skipped;       // Interleaved outputs that come before the first one wanted.
} side_plan;

// The padding is that of the convolution which would take the output to the input.
static cleat_status plan_side(cleat_padding padding, int input, int window, side_plan *side) {
    int64_t stride = side->stride, reach = (int64_t)(input - 1) * stride + window;
    int64_t span = padding == CLEAT_PAD_SAME ? side->size : (int64_t)side->size - window + 1;
    if (window < 1 || span < 1 || (span + stride - 1) / stride != input)
        return CT_INVALID("an input of %d pixels cannot give an output of %d, with a window of %d "
                          "and a stride of %d",
                          input, side->size, window, side->stride);
    int64_t cropped = CT_MAX(reach - side->size, 0) / 2;
    side->taps = ct_divide_up(window, side->stride);
    side->skipped = (int)(cropped % stride);
    side->before = side->taps - 1 - (int)(cropped / stride);
    side->after = (int)CT_MAX((cropped + side->size - 1) / stride + 1 - input, 0);
    return CLEAT_OK;
}

static void *repeated(ct_arena *arena, const void *data, size_t size, int times) {
    char *copies = ct_allocate(arena, (size_t)times, size);
    for (int i = 0; copies && i < times; i++)
        memcpy(copies + (size_t)i * size, data, size);
    return copies;
}

// The graph's operators would widen a constant that has a scale for each output channel, so it is
// rearranged here. A larger stride, which could make it vast, is left to them.
static bool stays_on_host(const cleat_tensor_desc *operand, const side_plan sides[2]) {
    bool scaled = operand->quantisation.channel_scales && operand->quantisation.channel_axis == 0;
    return scaled && sides[0].stride <= MOST_PHASES && sides[1].stride <= MOST_PHASES;
}

// Adds the rearranged form of such a constant, in which the channels repeat for each phase.
static cleat_status add_phased(const ct_tflite_step *step, cleat_tensor_desc desc, int phases,
                               cleat_value *value) {
    size_t size = (size_t)(desc.shape.dims[0] / phases) * sizeof(float);
    CT_TRY(ct_tflite_spend_bytes(step->allowance, phases, size));
    desc.quantisation.channel_scales =
        repeated(step->arena, desc.quantisation.channel_scales, size, phases);
    if (!desc.data || !desc.quantisation.channel_scales)
        return CT_NO_MEMORY();
    return cleat_graph_borrow_constant(step->graph, &desc, value);
}

// What phase_filter does, for a filter of bytes.
static cleat_status phase_bytes(const ct_tflite_step *step, const side_plan sides[2],
                                cleat_shape phased, cleat_value *filter) {
    cleat_tensor_desc desc = *cleat_graph_value(step->graph, *filter);
    CT_TRY(ct_check_shape(&phased));
    const int *dims = desc.shape.dims;
    size_t depth = (size_t)dims[3];
    CT_TRY(ct_tflite_spend_bytes(step->allowance, ct_elements(&phased), 1));
    char *bytes = CT_NEW(step->arena, char, ct_elements(&phased));
    if (!bytes)
        return CT_NO_MEMORY();
    memset(bytes, desc.quantisation.zero_point, (size_t)ct_elements(&phased));
    for (int from = 0; depth > 0 && from < ct_product_of_dims(&desc.shape, 0, 3); from++) {
        int x = from % dims[2], y = from / dims[2] % dims[1], channel = from / dims[2] / dims[1];
        int phase = y % sides[0].stride * sides[1].stride + x % sides[1].stride;
        int row = (phase * dims[0] + channel + 1) * sides[0].taps - 1 - y / sides[0].stride;
        int to = (row + 1) * sides[1].taps - 1 - x / sides[1].stride;
        memcpy(bytes + (size_t)to * depth, (const char *)desc.data + (size_t)from * depth, depth);
    }
    desc.shape = phased;
    desc.data = bytes;
    return add_phased(step, desc, sides[0].stride * sides[1].stride, filter);
}

// From [O, H, W, I] to [phases * O, taps, taps, I]. For constant weights this folds away.
static cleat_status phase_filter(const ct_tflite_step *step, const side_plan sides[2], int channels,
                                 cleat_value *filter) {
    cleat_graph *graph = step->graph;
    cleat_shape given = ct_tflite_value_shape(step, *filter);
    cleat_shape phased = CLEAT_SHAPE(channels, sides[0].taps, sides[1].taps, given.dims[3]);
    const cleat_tensor_desc *stored = cleat_graph_value(graph, *filter);
    if (stays_on_host(stored, sides) && cleat_dtype_size(stored->dtype) == 1)
        return phase_bytes(step, sides, phased, filter);
    cleat_pad_desc pad = CLEAT_PAD(.name = step->name);
    for (int i = 0; i < 2; i++)
        pad.after[1 + i] =
            (sides[i].stride - given.dims[1 + i] % sides[i].stride) % sides[i].stride;
    cleat_slice_desc reverse =
        CLEAT_SLICE(.name = step->name, .start = {0, sides[0].taps - 1, 0, sides[1].taps - 1},
                    .step = {1, -1, 1, -1},
                    .shape = CLEAT_SHAPE(given.dims[0], sides[0].taps, sides[0].stride,
                                         sides[1].taps, sides[1].stride, given.dims[3]));
    cleat_transpose_desc phases_first =
        CLEAT_TRANSPOSE(.name = step->name, .order = {2, 4, 0, 1, 3, 5});
    CT_TRY(cleat_graph_pad(graph, &pad, *filter, filter));
    CT_TRY(ct_tflite_reshaped(step, *filter, reverse.shape, filter));
    CT_TRY(cleat_graph_slice(graph, &reverse, *filter, filter));
    CT_TRY(cleat_graph_transpose(graph, &phases_first, *filter, filter));
    return ct_tflite_reshaped(step, *filter, phased, filter);
}

static cleat_status phase_bias(const ct_tflite_step *step, const side_plan sides[2], int filters,
                               cleat_value *bias) {
    if (*bias == CLEAT_NO_VALUE)
        return CLEAT_OK;
    int phases = sides[0].stride * sides[1].stride;
    CT_TRY(ct_tflite_reshaped(step, *bias, CLEAT_SHAPE(filters), bias));
    cleat_tensor_desc desc = *cleat_graph_value(step->graph, *bias);
    if (stays_on_host(&desc, sides)) {
        CT_TRY(ct_tflite_spend_bytes(step->allowance, phases, (size_t)ct_dense_bytes(&desc)));
        desc.data = repeated(step->arena, desc.data, (size_t)ct_dense_bytes(&desc), phases);
        desc.shape.dims[0] = desc.row_stride = phases * filters;
        return add_phased(step, desc, phases, bias);
    }
    cleat_broadcast_desc repeat =
        CLEAT_BROADCAST(.name = step->name, .shape = CLEAT_SHAPE(phases, filters));
    CT_TRY(cleat_graph_broadcast(step->graph, &repeat, *bias, bias));
    return ct_tflite_reshaped(step, *bias, CLEAT_SHAPE(phases * filters), bias);
}

static cleat_status interleave(const ct_tflite_step *step, const side_plan sides[2], int filters) {
    cleat_value *value = step->outputs;
    cleat_shape made = ct_tflite_value_shape(step, *value);
    const int *dims = made.dims;
    cleat_transpose_desc order = CLEAT_TRANSPOSE(.name = step->name, .order = {0, 1, 3, 2, 4, 5});
    cleat_shape whole =
        CLEAT_SHAPE(dims[0], dims[1] * sides[0].stride, dims[2] * sides[1].stride, filters);
    CT_TRY(ct_tflite_reshaped(
        step, *value,
        CLEAT_SHAPE(dims[0], dims[1], dims[2], sides[0].stride, sides[1].stride, filters), value));
    if (sides[0].stride > 1)
        CT_TRY(cleat_graph_transpose(step->graph, &order, *value, value));
    CT_TRY(ct_tflite_reshaped(step, *value, whole, value));
    cleat_slice_desc crop =
        CLEAT_SLICE(.name = step->name, .start = {0, sides[0].skipped, sides[1].skipped},
                    .shape = CLEAT_SHAPE(dims[0], sides[0].size, sides[1].size, filters));
    return ct_same_shape(&crop.shape, &whole)
               ? CLEAT_OK
               : cleat_graph_slice(step->graph, &crop, *value, value);
}

cleat_status ct_tflite_transposed(const ct_tflite_step *step, cleat_value data, cleat_value filter,
                                  cleat_value bias, const int size[2]) {
    cleat_shape input = ct_tflite_value_shape(step, data),
                weights = ct_tflite_value_shape(step, filter);
    cleat_padding padding;
    CT_TRY(ct_tflite_padding(step, &padding));
    CT_TRY(ct_tflite_require_positive("stride", step->options->stride));
    int filters = weights.dims[0], channels = filters;
    if (input.rank != 4 || weights.rank != 4 || filters < 1)
        return CT_INVALID("its input %s and its filter %s need four axes, and an output channel",
                          CT_SHAPE_TEXT(&input), CT_SHAPE_TEXT(&weights));

    cleat_conv2d_desc desc = CLEAT_CONV2D(.name = step->name, .padding = CLEAT_PAD_EXPLICIT);
    side_plan sides[2];
    for (int i = 0; i < 2; i++) {
        sides[i] = (side_plan){.stride = step->options->stride[i], .size = size[i]};
        CT_TRY(plan_side(padding, input.dims[1 + i], weights.dims[1 + i], &sides[i]));
        CT_TRY(ct_tflite_scale_size(&channels, sides[i].stride));
        desc.pad_before[i] = sides[i].before;
        desc.pad_after[i] = sides[i].after;
    }
    CT_TRY(ct_tflite_fused_activation(step, &desc.activation, &desc.activation_params));
    CT_TRY(phase_filter(step, sides, channels, &filter));
    CT_TRY(phase_bias(step, sides, filters, &bias));
    CT_TRY(cleat_graph_conv2d(step->graph, &desc, data, filter, bias, step->outputs));
    return interleave(step, sides, filters);
}

cleat_status ct_tflite_transpose_conv(const ct_tflite_step *step) {
    cleat_shape input = ct_tflite_input_shape(step, DATA),
                weights = ct_tflite_input_shape(step, WEIGHTS);
    ct_tflite_list wanted;
    CT_TRY(ct_tflite_counted_list(step, OUTPUT_SHAPE, "output sizes", 4, &wanted));
    if (wanted.items[0] != input.dims[0] || wanted.items[3] != weights.dims[0])
        return CT_INVALID(
            "its input %s and its filter %s cannot give a batch of %d with %d channels",
            CT_SHAPE_TEXT(&input), CT_SHAPE_TEXT(&weights), wanted.items[0], wanted.items[3]);
    const ct_tflite_roles roles = {DATA, WEIGHTS, BIAS};
    CT_TRY(ct_tflite_prepare_weights(step, roles, 0));
    if (ct_tflite_is_dynamic_range(step, roles))
        CT_TRY(ct_tflite_round_to_grid(step, 1, true, &step->inputs[DATA]));
    return ct_tflite_transposed(step, step->inputs[DATA], step->inputs[WEIGHTS], step->inputs[BIAS],
                                &wanted.items[1]);
}
