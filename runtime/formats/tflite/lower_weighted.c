// Convolutions and matrix products, whose inputs are data, weights and perhaps a bias.
#include "base/numbers.h"
#include "base/shape.h"
#include "formats/tflite/step.h"
#include "formats/tflite/weights.h"

enum { DATA, WEIGHTS, BIAS };
enum { CHANNEL_AXIS = 3 };

static const ct_tflite_roles roles = {DATA, WEIGHTS, BIAS};

// Groups are not stored, but follow from the input's channels. The declared number is preferred, so
// that resizing an input to other channels is an error and not a different convolution.
static int input_channels(const ct_tflite_step *step) {
    const ct_tflite_tensor *declared = step->tensors[DATA];
    if (declared->shape.count == 4 && !ct_tflite_size_is_open(declared, CHANNEL_AXIS))
        return declared->shape.items[CHANNEL_AXIS];
    cleat_shape inferred = ct_tflite_input_shape(step, DATA);
    return inferred.rank == 4 ? inferred.dims[CHANNEL_AXIS] : 0;
}

static cleat_status convolve(const ct_tflite_step *step, cleat_value filter,
                             cleat_filter_layout layout, int groups) {
    const ct_tflite_options *options = step->options;
    cleat_conv2d_desc desc =
        CLEAT_CONV2D(.name = step->name, .stride = {options->stride[0], options->stride[1]},
                     .dilation = {options->dilation[0], options->dilation[1]}, .groups = groups,
                     .filter_layout = layout);
    CT_TRY(ct_tflite_fused_activation(step, &desc.activation, &desc.activation_params));
    CT_TRY(ct_tflite_padding(step, &desc.padding));
    CT_TRY(ct_tflite_require_positive("stride", desc.stride));
    CT_TRY(ct_tflite_require_positive("dilation", desc.dilation));
    return cleat_graph_conv2d(step->graph, &desc, step->inputs[DATA], filter, step->inputs[BIAS],
                              step->outputs);
}

static bool scales_differ(const ct_tflite_tensor *weights) {
    for (int i = 1; i < weights->channel_count; i++)
        if (weights->scales[i] != weights->scales[0])
            return true;
    return false;
}

cleat_status ct_tflite_conv(const ct_tflite_step *step) {
    cleat_shape filter = ct_tflite_input_shape(step, WEIGHTS);
    int channels = input_channels(step);
    int per_group = filter.rank == 4 ? filter.dims[CHANNEL_AXIS] : 0;
    // Shapes that fit no number of groups are left for the graph to explain.
    int groups = per_group > 0 && channels % per_group == 0 ? channels / per_group : 1;
    CT_TRY(ct_tflite_prepare_weights(step, roles, 0));
    // TFLite has a kernel for one scale and one group, and another, with a zero point, for the
    // rest.
    if (ct_tflite_is_dynamic_range(step, roles))
        CT_TRY(ct_tflite_round_to_grid(
            step, 1, groups != 1 || scales_differ(step->tensors[WEIGHTS]), &step->inputs[DATA]));
    return convolve(step, step->inputs[WEIGHTS], CLEAT_FILTER_OHWI, groups);
}

cleat_status ct_tflite_depthwise_conv(const ct_tflite_step *step) {
    cleat_shape given = ct_tflite_input_shape(step, WEIGHTS);
    if (given.rank != 4 || given.dims[0] != 1)
        return CT_INVALID("its filter must be [1, height, width, channels]");
    CT_TRY(ct_tflite_prepare_weights(step, roles, CHANNEL_AXIS));
    if (ct_tflite_is_dynamic_range(step, roles))
        CT_TRY(ct_tflite_round_to_grid(step, 1, true, &step->inputs[DATA]));
    cleat_value filter;
    CT_TRY(ct_tflite_reshaped(step, step->inputs[WEIGHTS],
                              CLEAT_SHAPE(given.dims[1], given.dims[2], 1, given.dims[3]),
                              &filter));
    return convolve(step, filter, CLEAT_FILTER_HWIO, input_channels(step));
}

// The input is cut into rows as long as the weights' rows, whatever its shape.
cleat_status ct_tflite_fully_connected(const ct_tflite_step *step) {
    cleat_gemm_desc desc = CLEAT_GEMM(.name = step->name, .transpose_b = true);
    if (step->options->weights_format != 0)
        return CT_TFLITE_LACKING("shuffled weights");
    CT_TRY(ct_tflite_fused_activation(step, &desc.activation, &desc.activation_params));
    cleat_shape shape = ct_tflite_input_shape(step, DATA);
    cleat_shape weights = ct_tflite_input_shape(step, WEIGHTS);
    if (weights.rank != 2 || weights.dims[1] == 0)
        return CT_INVALID("its weights must be [outputs, inputs], with at least one input");
    int elements = ct_elements(&shape), depth = weights.dims[1];
    if (elements % depth != 0)
        return CT_INVALID("its input has %d elements, but its weights expect rows of %d", elements,
                          depth);
    bool keep_dims = step->options->keep_dims;
    if (keep_dims && (shape.rank == 0 || shape.dims[shape.rank - 1] != depth))
        return CT_INVALID("to keep its dimensions, the input's last must be %d", depth);

    cleat_value rows;
    CT_TRY(
        ct_tflite_reshaped(step, step->inputs[DATA], CLEAT_SHAPE(elements / depth, depth), &rows));
    CT_TRY(ct_tflite_prepare_weights(step, roles, 0));
    if (ct_tflite_is_dynamic_range(step, roles))
        CT_TRY(ct_tflite_round_to_grid(step, 1, step->options->asymmetric_inputs, &rows));
    CT_TRY(cleat_graph_gemm(step->graph, &desc, rows, step->inputs[WEIGHTS], CLEAT_NO_VALUE,
                            step->inputs[BIAS], step->outputs));
    if (!keep_dims)
        return CLEAT_OK;
    shape.dims[shape.rank - 1] = weights.dims[0];
    return ct_tflite_reshaped(step, step->outputs[0], shape, step->outputs);
}

// The size of a factor's batch axis, where axes count among the `batch_rank` of the result.
static int batch_size(const cleat_shape *factor, int batch_rank, int axis) {
    int own = axis - (batch_rank - (factor->rank - 2));
    return own < 0 ? 1 : factor->dims[own];
}

// Makes a factor a single matrix, or gives it the result's batch axes. Only one that varies along
// some of them and not others is copied.
static cleat_status fit_batch(const ct_tflite_step *step, int input, cleat_shape result,
                              cleat_value *factor) {
    cleat_shape given = ct_tflite_input_shape(step, input);
    int matrices = ct_product_of_dims(&given, 0, given.rank - 2);
    int rows = given.dims[given.rank - 2], columns = given.dims[given.rank - 1];
    if (matrices == 1)
        return ct_tflite_reshaped(step, step->inputs[input], CLEAT_SHAPE(rows, columns), factor);
    cleat_broadcast_desc desc = CLEAT_BROADCAST(.name = step->name, .shape = result);
    desc.shape.dims[result.rank - 2] = rows;
    desc.shape.dims[result.rank - 1] = columns;
    if (matrices == ct_product_of_dims(&result, 0, result.rank - 2))
        return ct_tflite_reshaped(step, step->inputs[input], desc.shape, factor);
    return cleat_graph_broadcast(step->graph, &desc, step->inputs[input], factor);
}

// Each row of the left factor has a grid of its own, so the rows must lie along the last axis.
static cleat_status round_rows(const ct_tflite_step *step, cleat_gemm_desc *product) {
    cleat_value *left = &step->inputs[DATA];
    int last = ct_tflite_input_shape(step, DATA).rank - 1;
    if (product->transpose_a) {
        cleat_transpose_desc desc = CLEAT_TRANSPOSE(.name = step->name, .order = {0, 1, 2, 3});
        desc.order[last - 1] = last;
        desc.order[last] = last - 1;
        CT_TRY(cleat_graph_transpose(step->graph, &desc, *left, left));
        product->transpose_a = false;
    }
    return ct_tflite_round_to_grid(step, last, step->options->asymmetric_inputs, left);
}

cleat_status ct_tflite_batch_matmul(const ct_tflite_step *step) {
    cleat_gemm_desc desc = CLEAT_GEMM(.name = step->name, .transpose_a = step->options->adjoint[0],
                                      .transpose_b = step->options->adjoint[1]);
    cleat_shape a = ct_tflite_input_shape(step, 0), b = ct_tflite_input_shape(step, 1);
    if (a.rank < 2 || b.rank < 2)
        return CT_INVALID("its inputs are %s and %s, but each needs two axes or more",
                          CT_SHAPE_TEXT(&a), CT_SHAPE_TEXT(&b));
    cleat_shape result = {.rank = CT_MAX(a.rank, b.rank)};
    int batch_rank = result.rank - 2;
    for (int axis = 0; axis < batch_rank; axis++) {
        int of_a = batch_size(&a, batch_rank, axis), of_b = batch_size(&b, batch_rank, axis);
        if (of_a != of_b && of_a != 1 && of_b != 1)
            return CT_INVALID("the batch axes of %s and %s do not broadcast", CT_SHAPE_TEXT(&a),
                              CT_SHAPE_TEXT(&b));
        result.dims[axis] = of_a == 1 ? of_b : of_a;
    }
    result.dims[batch_rank] = a.dims[a.rank - (desc.transpose_a ? 1 : 2)];
    result.dims[batch_rank + 1] = b.dims[b.rank - (desc.transpose_b ? 2 : 1)];
    CT_TRY(ct_check_shape(&result));
    CT_TRY(ct_tflite_prepare_weights(step, roles, b.rank - (desc.transpose_b ? 2 : 1)));
    if (ct_tflite_is_dynamic_range(step, roles))
        CT_TRY(round_rows(step, &desc));
    cleat_value left, right;
    CT_TRY(fit_batch(step, 0, result, &left));
    CT_TRY(fit_batch(step, 1, result, &right));
    CT_TRY(cleat_graph_gemm(step->graph, &desc, left, right, CLEAT_NO_VALUE, CLEAT_NO_VALUE,
                            step->outputs));
    return ct_tflite_reshaped(step, step->outputs[0], result, step->outputs);
}
