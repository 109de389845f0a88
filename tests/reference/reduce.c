// Reductions and running sums.
#include "reference/reference.h"

#include <math.h>

// A reduction part of the way through its terms.
typedef struct partial {
    cleat_reduction reduction;
    reference_type type;
    reference_cell result; // Of all but a sum of real numbers.
    reference_sum sum;
} partial;

static bool picks(cleat_reduction reduction) {
    return reduction == CLEAT_REDUCE_MAX || reduction == CLEAT_REDUCE_MIN;
}

static reference_type result_type(cleat_reduction reduction,
                                  const reference_tensor *const *operands) {
    reference_type type = reference_shared_type(operands);
    bool kept = picks(reduction) || (reference_is_plain(type) && reduction != CLEAT_REDUCE_MEAN);
    return kept ? type : (reference_type){.dtype = CLEAT_FLOAT32};
}

static partial begin(ct_arena *arena, cleat_reduction reduction, reference_type type) {
    static const double of_nothing[] = {
        [CLEAT_REDUCE_MAX] = -INFINITY, [CLEAT_REDUCE_MIN] = INFINITY, [CLEAT_REDUCE_PRODUCT] = 1};
    reference_tensor start = reference_typed(arena, (cleat_shape){0}, type);
    reference_store(&start, 0, reference_exact(of_nothing[reduction]));
    if (type.dtype == CLEAT_BOOL)
        start.cells[0] = reference_integer(reduction == CLEAT_REDUCE_MIN);
    start.cells[0].error = 0;
    return (partial){.reduction = reduction, .type = type, .result = start.cells[0]};
}

static void add_term(partial *so_far, reference_cell term) {
    reference_cell *result = &so_far->result;
    bool multiplies = so_far->reduction == CLEAT_REDUCE_PRODUCT;
    if (picks(so_far->reduction)) {
        *result = reference_extreme(*result, term, so_far->reduction == CLEAT_REDUCE_MAX);
    } else if (reference_is_plain(so_far->type)) {
        *result = reference_integer(
            reference_integer_binary(multiplies ? CLEAT_MULTIPLY : CLEAT_ADD, so_far->type.dtype,
                                     result->integer, term.integer));
    } else if (multiplies) {
        reference_sum product = {0};
        reference_add_product(&product, *result, term);
        *result =
            reference_near(product.total, product.inherited + FLT_EPSILON * product.magnitude);
    } else {
        reference_add_product(&so_far->sum, term, reference_exact(1));
        *result = reference_total(&so_far->sum);
    }
}

static reference_cell finish(const partial *done) {
    if (done->reduction != CLEAT_REDUCE_MEAN)
        return done->result;
    double terms = done->sum.terms;
    return reference_near(done->result.value / terms, done->result.error / terms);
}

reference_tensor reference_reduce(ct_arena *arena, const void *descriptor,
                                  const reference_tensor *const *operands) {
    const cleat_reduce_desc *desc = descriptor;
    reference_type type = result_type(desc->reduction, operands);
    const reference_tensor *input = reference_read_for(arena, operands[0], type);
    cleat_shape with_ones = input->shape, without = {0};
    for (int axis = 0; axis < input->shape.rank; axis++) {
        if (desc->axes[axis])
            with_ones.dims[axis] = 1;
        else
            without.dims[without.rank++] = with_ones.dims[axis];
    }
    reference_tensor output = reference_typed(arena, with_ones, type);
    partial *partials = CT_NEW(arena, partial, output.count);
    for (int i = 0; i < output.count; i++)
        partials[i] = begin(arena, desc->reduction, type);
    for (int i = 0; i < input->count; i++) {
        reference_index index = reference_unravel(&input->shape, i);
        for (int axis = 0; axis < input->shape.rank; axis++)
            index.at[axis] = desc->axes[axis] ? 0 : index.at[axis];
        add_term(&partials[reference_at(&output, index) - output.cells], input->cells[i]);
    }
    for (int i = 0; i < output.count; i++)
        output.cells[i] = finish(&partials[i]);
    output.shape = desc->keep_dims ? with_ones : without;
    return output;
}

reference_tensor reference_cumsum(ct_arena *arena, const void *descriptor,
                                  const reference_tensor *const *operands) {
    const cleat_cumsum_desc *desc = descriptor;
    reference_type type = result_type(CLEAT_REDUCE_SUM, operands);
    const reference_tensor *input = reference_read_for(arena, operands[0], type);
    int axis = reference_axis(&input->shape, desc->axis);
    int length = input->shape.dims[axis], step = reference_step(&input->shape, axis);

    reference_tensor output = reference_typed(arena, input->shape, type);
    for (int first = 0; first < output.count; first++) {
        if (reference_unravel(&output.shape, first).at[axis] != 0)
            continue;
        partial sum = begin(arena, CLEAT_REDUCE_SUM, type);
        for (int i = 0; i < length; i++) {
            int position = first + (desc->reverse ? length - 1 - i : i) * step;
            reference_cell before = sum.result;
            add_term(&sum, input->cells[position]);
            output.cells[position] = desc->exclusive ? before : sum.result;
        }
    }
    return output;
}

// The operand must be exact.
reference_tensor reference_arg_reduce(ct_arena *arena, const void *descriptor,
                                      const reference_tensor *const *operands) {
    const cleat_arg_reduce_desc *desc = descriptor;
    const reference_tensor *input = operands[0];
    int axis = reference_axis(&input->shape, desc->axis);
    int length = input->shape.dims[axis], step = reference_step(&input->shape, axis);
    cleat_shape shape = {0};
    for (int i = 0; i < input->shape.rank; i++)
        if (i != axis)
            shape.dims[shape.rank++] = input->shape.dims[i];

    reference_tensor output = reference_typed(arena, shape, (reference_type){.dtype = CLEAT_INT32});
    for (int i = 0; i < output.count; i++) {
        const reference_cell *line = &input->cells[i / step * length * step + i % step];
        int best = 0;
        for (int j = 1; j < length; j++)
            if (reference_beyond(line[j * step], line[best * step], !desc->smallest))
                best = j;
        output.cells[i] = reference_integer(best);
    }
    return output;
}
