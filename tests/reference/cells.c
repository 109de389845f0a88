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

reference_tensor reference_typed(ct_arena *arena, cleat_shape shape, reference_type type) {
    reference_tensor tensor = reference_zeros(arena, shape);
    tensor.type = type;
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

reference_cell reference_broadcast_cell(const reference_tensor *tensor, int rank,
                                        reference_index index) {
    reference_index own = {{0}};
    for (int axis = 0; axis < tensor->shape.rank; axis++)
        if (tensor->shape.dims[axis] != 1)
            own.at[axis] = index.at[axis + rank - tensor->shape.rank];
    return *reference_at(tensor, own);
}

cleat_shape reference_broadcast_shape(cleat_shape a, cleat_shape b) {
    cleat_shape longer = a.rank > b.rank ? a : b, shorter = a.rank > b.rank ? b : a;
    for (int axis = 0; axis < shorter.rank; axis++)
        if (shorter.dims[axis] != 1)
            longer.dims[axis + longer.rank - shorter.rank] = shorter.dims[axis];
    return longer;
}

int reference_step(const cleat_shape *shape, int axis) {
    int step = 1;
    for (int inner = axis + 1; inner < shape->rank; inner++)
        step *= shape->dims[inner];
    return step;
}

int reference_axis(const cleat_shape *shape, int axis) {
    return axis < 0 ? axis + shape->rank : axis;
}

reference_cell reference_exact(double value) {
    return (reference_cell){.value = value};
}

reference_cell reference_near(double value, double error) {
    return (reference_cell){.value = value, .error = error};
}

reference_cell reference_integer(int64_t value) {
    return (reference_cell){.value = (double)value, .integer = value};
}

bool reference_beyond(reference_cell a, reference_cell b, bool largest) {
    if (a.value == b.value)
        return largest ? a.integer > b.integer : a.integer < b.integer;
    return largest ? a.value > b.value : a.value < b.value;
}

reference_cell reference_extreme(reference_cell a, reference_cell b, bool largest) {
    reference_cell result = reference_beyond(b, a, largest) ? b : a;
    result.error = fmax(a.error, b.error);
    return result;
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
    return reference_near(sum->total, sum->inherited + roundings * FLT_EPSILON * sum->magnitude);
}
