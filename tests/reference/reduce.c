// Reductions of an exact operand.
#include "reference/reference.h"

#include <float.h>
#include <math.h>

// While terms are added, `error` gathers the sum of their magnitudes.
static void add_term(cleat_reduction reduction, reference_cell *result, double term) {
    if (reduction == CLEAT_REDUCE_MAX)
        result->value = fmax(result->value, term);
    else if (reduction == CLEAT_REDUCE_MIN)
        result->value = fmin(result->value, term);
    else if (reduction == CLEAT_REDUCE_PRODUCT)
        result->value *= term;
    else
        *result = (reference_cell){result->value + term, result->error + fabs(term)};
}

static reference_cell finish(cleat_reduction reduction, reference_cell result, double terms) {
    double magnitude = reduction == CLEAT_REDUCE_PRODUCT ? fabs(result.value) : result.error;
    double divisor = reduction == CLEAT_REDUCE_MEAN ? terms : 1;
    return (reference_cell){result.value / divisor,
                            (terms + 2) * FLT_EPSILON * magnitude / divisor};
}

reference_tensor reference_reduce(ct_arena *arena, const void *descriptor,
                                  const reference_tensor *const *operands) {
    static const double of_nothing[] = {
        [CLEAT_REDUCE_MAX] = -INFINITY, [CLEAT_REDUCE_MIN] = INFINITY, [CLEAT_REDUCE_PRODUCT] = 1};
    const cleat_reduce_desc *desc = descriptor;
    const reference_tensor *input = operands[0];
    cleat_shape with_ones = input->shape, without = {0};
    double terms = 1;
    for (int axis = 0; axis < input->shape.rank; axis++) {
        if (desc->axes[axis]) {
            terms *= with_ones.dims[axis];
            with_ones.dims[axis] = 1;
        } else {
            without.dims[without.rank++] = with_ones.dims[axis];
        }
    }
    reference_tensor output = reference_zeros(arena, with_ones);
    for (int i = 0; i < output.count; i++)
        output.cells[i].value = of_nothing[desc->reduction];
    for (int i = 0; i < input->count; i++) {
        reference_index index = reference_unravel(&input->shape, i);
        for (int axis = 0; axis < input->shape.rank; axis++)
            index.at[axis] = desc->axes[axis] ? 0 : index.at[axis];
        add_term(desc->reduction, reference_at(&output, index), input->cells[i].value);
    }
    for (int i = 0; i < output.count; i++)
        output.cells[i] = finish(desc->reduction, output.cells[i], terms);
    output.shape = desc->keep_dims ? with_ones : without;
    return output;
}
