// Sums, means, extremes and products over axes.
#include "formats/tflite/step.h"

// The variant is a cleat_reduction.
cleat_status ct_tflite_reduce(const ct_tflite_step *step) {
    cleat_reduce_desc desc =
        CLEAT_REDUCE(.name = step->name, .reduction = (cleat_reduction)step->variant,
                     .keep_dims = step->options->keep_dims);
    int rank = ct_tflite_input_shape(step, 0).rank;
    if (rank > 0) // TFLite gives a scalar back, whatever the axes.
        CT_TRY(ct_tflite_input_axes(step, 1, rank, desc.axes));
    return cleat_graph_reduce(step->graph, &desc, step->inputs[0], step->outputs);
}
