// Sums, means, extremes and products over axes.
#include "formats/tflite/step.h"

// TFLite adds integers in 64 bits, and rounds the quotient towards 0.
static cleat_status integer_mean(const ct_tflite_step *step, cleat_reduce_desc desc) {
    cleat_shape shape = ct_tflite_input_shape(step, 0);
    double count = 1;
    for (int axis = 0; axis < shape.rank; axis++)
        if (desc.axes[axis] && shape.dims[axis] > 0)
            count *= shape.dims[axis];
    desc.reduction = CLEAT_REDUCE_SUM;
    cleat_value wide = step->inputs[0];
    CT_TRY(ct_tflite_convert(step, CLEAT_INT64, &wide));
    CT_TRY(cleat_graph_reduce(step->graph, &desc, wide, step->outputs));
    return ct_tflite_combine_with(step, CLEAT_DIVIDE, count, step->outputs);
}

// The variant is a cleat_reduction.
cleat_status ct_tflite_reduce(const ct_tflite_step *step) {
    cleat_reduce_desc desc =
        CLEAT_REDUCE(.name = step->name, .reduction = (cleat_reduction)step->variant,
                     .keep_dims = step->options->keep_dims);
    int rank = ct_tflite_input_shape(step, 0).rank;
    if (rank > 0) // TFLite gives a scalar back, whatever the axes.
        CT_TRY(ct_tflite_input_axes(step, 1, rank, desc.axes));
    if (desc.reduction == CLEAT_REDUCE_MEAN &&
        ct_tflite_type_of(step->tensors[0]) & CT_TFLITE_INDICES)
        return integer_mean(step, desc);
    return cleat_graph_reduce(step->graph, &desc, step->inputs[0], step->outputs);
}

// The variant says whether to find the smallest.
cleat_status ct_tflite_arg_reduce(const ct_tflite_step *step) {
    cleat_arg_reduce_desc desc = CLEAT_ARG_REDUCE(.name = step->name, .smallest = step->variant);
    CT_TRY(ct_tflite_input_axis(step, 1, ct_tflite_input_shape(step, 0).rank, &desc.axis));
    return cleat_graph_arg_reduce(step->graph, &desc, step->inputs[0], step->outputs);
}

cleat_status ct_tflite_cumsum(const ct_tflite_step *step) {
    cleat_cumsum_desc desc = CLEAT_CUMSUM(.name = step->name, .exclusive = step->options->exclusive,
                                          .reverse = step->options->reverse);
    CT_TRY(ct_tflite_input_axis(step, 1, ct_tflite_input_shape(step, 0).rank, &desc.axis));
    return cleat_graph_cumsum(step->graph, &desc, step->inputs[0], step->outputs);
}
