// Operators that divide each element by a measure of the elements along the last axis.
#include "base/numbers.h"
#include "base/shape.h"
#include "formats/tflite/step.h"

// The variant says whether to give the logarithm, for which there is no factor.
cleat_status ct_tflite_softmax(const ct_tflite_step *step) {
    cleat_softmax_desc desc = CLEAT_SOFTMAX(.name = step->name, .logarithm = step->variant,
                                            .scale = step->variant ? NULL : &step->options->beta);
    return cleat_graph_softmax(step->graph, &desc, step->inputs[0], step->outputs);
}

cleat_status ct_tflite_l2_normalisation(const ct_tflite_step *step) {
    static const double least_norm = 1e-6;
    int rank = ct_tflite_input_shape(step, 0).rank;
    if (rank == 0)
        return CT_INVALID("its input is a scalar, but needs an axis");
    cleat_reduce_desc sum = CLEAT_REDUCE(.name = step->name, .keep_dims = true);
    sum.axes[rank - 1] = true;
    cleat_value norm = step->inputs[0];
    CT_TRY(ct_tflite_apply(step, CLEAT_SQUARE, &norm));
    CT_TRY(cleat_graph_reduce(step->graph, &sum, norm, &norm));
    CT_TRY(ct_tflite_apply(step, CLEAT_SQRT, &norm));
    CT_TRY(ct_tflite_combine_with(step, CLEAT_MAXIMUM, least_norm, &norm));
    CT_TRY(ct_tflite_combine(step, CLEAT_DIVIDE, step->inputs[0], norm, step->outputs));
    return ct_tflite_append_activation(step);
}

// The sums over neighbouring channels are a pooling of the image whose width is the channels.
cleat_status ct_tflite_local_response(const ct_tflite_step *step) {
    const ct_tflite_options *options = step->options;
    if (options->radius < 0)
        return CT_TFLITE_WRONG("its radius is %d", options->radius);
    cleat_shape shape = ct_tflite_input_shape(step, 0);
    int channels = ct_row_length(&shape), diameter = CT_MIN(options->radius, channels);
    CT_TRY(ct_tflite_scale_size(&diameter, 2));
    cleat_pool2d_desc pool =
        CLEAT_POOL2D(.name = step->name, .pooling = CLEAT_POOL_AVERAGE, .count_padding = true,
                     .window = {1, diameter + 1}, .stride = {1, 1}, .padding = CLEAT_PAD_SAME);
    cleat_value factor = step->inputs[0];
    CT_TRY(ct_tflite_apply(step, CLEAT_SQUARE, &factor));
    CT_TRY(ct_tflite_reshaped(step, factor, CLEAT_SHAPE(1, ct_row_count(&shape), channels, 1),
                              &factor));
    CT_TRY(cleat_graph_pool2d(step->graph, &pool, factor, &factor));
    CT_TRY(ct_tflite_reshaped(step, factor, shape, &factor));
    CT_TRY(ct_tflite_combine_with(step, CLEAT_MULTIPLY, (double)options->alpha * pool.window[1],
                                  &factor));
    CT_TRY(ct_tflite_combine_with(step, CLEAT_ADD, options->bias, &factor));
    CT_TRY(ct_tflite_combine_with(step, CLEAT_POWER, -options->beta, &factor));
    return ct_tflite_combine(step, CLEAT_MULTIPLY, step->inputs[0], factor, step->outputs);
}
