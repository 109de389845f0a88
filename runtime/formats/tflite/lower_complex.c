// Operators on complex numbers, which the graph holds as float32 with a last axis of 2.
#include "base/numbers.h"
#include "formats/tflite/special_operators.h"
#include "graph/graph.h"
#include "ops/fourier.h"

// Crops the last two axes of [batch, height, width] to the lengths, or fills them out with zeros.
// The transform takes columns in pairs, and a second column of zeros leaves the first bin alone.
static cleat_status fit_planes(const ct_tflite_step *step, const int lengths[2],
                               cleat_value *planes) {
    cleat_shape shape = ct_tflite_value_shape(step, *planes);
    cleat_pad_desc pad = CLEAT_PAD(.name = step->name, .after = {0, 0, lengths[1] == 1});
    for (int axis = 1; axis <= 2; axis++) {
        int kept = CT_MIN(shape.dims[axis], lengths[axis - 1]);
        CT_TRY(ct_tflite_part(step, *planes, axis, 0, kept, planes));
        pad.after[axis] += lengths[axis - 1] - kept;
    }
    return pad.after[1] || pad.after[2] ? cleat_graph_pad(step->graph, &pad, *planes, planes)
                                        : CLEAT_OK;
}

cleat_status ct_tflite_rfft2d(const ct_tflite_step *step) {
    ct_tflite_list lengths;
    CT_TRY(ct_tflite_counted_list(step, 1, "lengths", 2, &lengths));
    for (int i = 0; i < 2; i++) {
        if (lengths.items[i] != ct_power_of_two_below(lengths.items[i]))
            return CT_INVALID("its lengths are %d and %d, but must be powers of two",
                              lengths.items[0], lengths.items[1]);
        if (lengths.items[i] > CT_MAX_FOURIER_LENGTH)
            return CT_TFLITE_LACKING("lengths above %d", CT_MAX_FOURIER_LENGTH);
    }
    cleat_shape shape = ct_tflite_input_shape(step, 0);
    if (shape.rank < 2)
        return CT_INVALID("its input is %s, but needs at least two axes", CT_SHAPE_TEXT(&shape));
    CT_TRY(ct_tflite_require_rank_fits(shape.rank + 1));
    int roots = CT_MAX(lengths.items[0], lengths.items[1]);
    CT_TRY(ct_tflite_spend_bytes(step->allowance, roots, 2 * sizeof(float)));

    cleat_value value;
    int *plane = &shape.dims[shape.rank - 2], bins = lengths.items[1] / 2 + 1;
    int batch = ct_product_of_dims(&shape, 0, shape.rank - 2);
    CT_TRY(
        ct_tflite_reshaped(step, step->inputs[0], CLEAT_SHAPE(batch, plane[0], plane[1]), &value));
    CT_TRY(fit_planes(step, lengths.items, &value));
    CT_TRY(ct_graph_add(step->graph, &ct_rfft2d_op, &CT_FOURIER(.name = step->name), &value, 1,
                        &value));
    CT_TRY(ct_tflite_part(step, value, 2, 0, bins, &value));
    plane[0] = lengths.items[0];
    plane[1] = bins;
    shape.dims[shape.rank++] = 2;
    return ct_tflite_reshaped(step, value, shape, step->outputs);
}

cleat_status ct_tflite_complex_abs(const ct_tflite_step *step) {
    return ct_graph_add(step->graph, &ct_magnitude_op, &CT_FOURIER(.name = step->name),
                        step->inputs, 1, step->outputs);
}

cleat_status ct_tflite_complex_part(const ct_tflite_step *step) {
    cleat_shape shape = ct_tflite_input_shape(step, 0);
    CT_TRY(ct_tflite_part(step, step->inputs[0], shape.rank, step->variant, 1, step->outputs));
    return ct_tflite_reshaped(step, step->outputs[0], shape, step->outputs);
}
