// Tensors of cells, and sums with their error bounds.
#include "reference/reference.h"

#include <criterion/criterion.h>
#include <float.h>
#include <math.h>

reference_tensor reference_zeros(ct_arena *arena, cleat_shape shape) {
    reference_tensor tensor = {.shape = shape, .count = 1};
    for (int axis = 0; axis < shape.rank; axis++)
        tensor.count *= shape.dims[axis];
    tensor.cells = CT_NEW(arena, reference_cell, tensor.count);
    cr_assert_not_null(tensor.cells, "no memory for %d reference cells", tensor.count);
    return tensor;
}

reference_index reference_unravel(const cleat_shape *shape, int position) {
    reference_index index = {{0}};
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        index.at[axis] = position % shape->dims[axis];
        position /= shape->dims[axis];
    }
    return index;
}

reference_cell *reference_at(const reference_tensor *tensor, reference_index index) {
    int position = 0;
    for (int axis = 0; axis < tensor->shape.rank; axis++)
        position = position * tensor->shape.dims[axis] + index.at[axis];
    return &tensor->cells[position];
}

reference_cell reference_exact(double value) {
    return (reference_cell){.value = value};
}

void reference_add_product(reference_sum *sum, reference_cell a, reference_cell b) {
    sum->total += a.value * b.value;
    sum->magnitude += fabs(a.value * b.value);
    sum->inherited += fabs(a.value) * b.error + fabs(b.value) * a.error + a.error * b.error;
    sum->terms++;
}

// In any order of addition a term is rounded at most `terms` times, and twice more where a factor
// is folded into it. A rounding costs up to FLT_EPSILON, as embedded devices may round to zero.
reference_cell reference_total(const reference_sum *sum) {
    double roundings = sum->terms + 2;
    return (reference_cell){sum->total, sum->inherited + roundings * FLT_EPSILON * sum->magnitude};
}
