// Operators whose results follow from shapes and known numbers, and so are constants.
#include "base/numbers.h"
#include "base/shape.h"
#include "base/type.h"
#include "formats/tflite/constants.h"
#include "formats/tflite/step.h"

#include <math.h>

static cleat_status give_integers(const ct_tflite_step *step, cleat_shape shape, const int *items) {
    int64_t data[CT_COUNT(((ct_tflite_list *)NULL)->items)];
    cleat_dtype dtype = step->results[0]->dtype;
    for (int i = 0; i < ct_elements(&shape); i++)
        CT_TRY(ct_tflite_set_element(dtype, data, i, items[i]));
    return cleat_graph_constant(
        step->graph,
        &CLEAT_TENSOR(.name = step->name, .dtype = dtype, .shape = shape, .data = data),
        step->outputs);
}

cleat_status ct_tflite_shape(const ct_tflite_step *step) {
    cleat_shape shape = ct_tflite_input_shape(step, 0);
    return give_integers(step, CLEAT_SHAPE(shape.rank), shape.dims);
}

cleat_status ct_tflite_rank(const ct_tflite_step *step) {
    int rank = ct_tflite_input_shape(step, 0).rank;
    return give_integers(step, (cleat_shape){0}, &rank);
}

cleat_status ct_tflite_broadcast_args(const ct_tflite_step *step) {
    ct_tflite_list a, b;
    CT_TRY(ct_tflite_input_list(step, 0, &a));
    CT_TRY(ct_tflite_input_list(step, 1, &b));
    ct_tflite_list *longer = a.count > b.count ? &a : &b, *shorter = longer == &a ? &b : &a;
    int *last = longer->items + (longer->count - shorter->count);
    for (int i = 0; i < shorter->count; i++) {
        int size = shorter->items[i];
        if (last[i] == 1)
            last[i] = size;
        else if (size != 1 && size != last[i])
            return CT_INVALID("the sizes %d and %d do not broadcast", size, last[i]);
    }
    return give_integers(step, CLEAT_SHAPE(longer->count), longer->items);
}

cleat_status ct_tflite_range(const ct_tflite_step *step) {
    cleat_dtype dtype = step->results[0]->dtype;
    double operands[3];
    for (int i = 0; i < CT_COUNT(operands); i++) {
        if (ct_tflite_elements(step->tensors[i]) != 1)
            return CT_TFLITE_WRONG("its input %d is not one number", i);
        operands[i] = ct_element_at(dtype, step->tensors[i]->data, 0);
    }
    double first = operands[0], limit = operands[1], delta = operands[2];
    double steps =
        dtype == CLEAT_FLOAT32 ? (float)(limit - first) / (float)delta : (limit - first) / delta;
    if (delta == 0 || !(steps >= 0))
        return CT_INVALID("steps of %g do not lead from %g to %g", delta, first, limit);
    int count = (int)fmin(ceil(steps), INT_MAX);
    return ct_tflite_sequence(step, dtype, first, delta, count, step->outputs);
}
