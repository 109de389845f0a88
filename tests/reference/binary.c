// Broadcasting arithmetic, comparisons, logic and select.
#include "reference/reference.h"

#include <math.h>

// OpenCL's allowance for a division, which also covers two or three plain operations.
static const double arithmetic_error = 3 * FLT_EPSILON;

static double combine(cleat_binary_op op, double a, double b) {
    switch (op) {
    case CLEAT_ADD:
        return a + b;
    case CLEAT_SUBTRACT:
        return a - b;
    case CLEAT_MULTIPLY:
        return a * b;
    case CLEAT_DIVIDE:
        return a / b;
    case CLEAT_MINIMUM:
        return fmin(a, b);
    case CLEAT_MAXIMUM:
        return fmax(a, b);
    case CLEAT_POWER:
        return pow(a, b);
    case CLEAT_SQUARED_DIFFERENCE:
        return (a - b) * (a - b);
    case CLEAT_PRELU:
        return a < 0 ? a * b : a;
    case CLEAT_FLOOR_DIVIDE:
        return floor(a / b);
    case CLEAT_FLOOR_MODULO:
        return a - floor(a / b) * b;
    case CLEAT_ATAN2:
        return atan2(a, b);
    case CLEAT_EQUAL:
        return a == b;
    case CLEAT_NOT_EQUAL:
        return a != b;
    case CLEAT_LESS:
        return a < b;
    case CLEAT_LESS_EQUAL:
        return a <= b;
    case CLEAT_GREATER:
        return a > b;
    case CLEAT_GREATER_EQUAL:
        return a >= b;
    case CLEAT_AND:
        return a != 0 && b != 0;
    case CLEAT_OR:
        return a != 0 || b != 0;
    }
    return NAN;
}

static bool picks(cleat_binary_op op) {
    return op == CLEAT_MINIMUM || op == CLEAT_MAXIMUM;
}

static reference_cell combine_cells(cleat_binary_op op, reference_cell a, reference_cell b) {
    // The quotient is rounded before its floor is taken.
    if (op == CLEAT_FLOOR_DIVIDE)
        a.error += arithmetic_error * fabs(a.value);
    double value = combine(op, a.value, b.value), inherited = 0;
    for (int a_side = -1; a_side <= 1; a_side += 2)
        for (int b_side = -1; b_side <= 1; b_side += 2) {
            double corner = combine(op, a.value + a_side * a.error, b.value + b_side * b.error);
            inherited = fmax(inherited, fabs(corner - value));
        }
    double rounding = op == CLEAT_POWER || op == CLEAT_ATAN2 ? REFERENCE_FUNCTION_ERROR
                      : picks(op) || op >= CLEAT_EQUAL       ? 0
                                                             : arithmetic_error;
    return reference_near(value, inherited + rounding * fabs(value));
}

// An activation of integers must be one that only clamps, to whole limits.
static reference_cell combine_integers(const cleat_binary_desc *desc, cleat_dtype dtype, int64_t a,
                                       int64_t b) {
    if (desc->op >= CLEAT_AND)
        return reference_integer((int64_t)combine(desc->op, a != 0, b != 0));
    if (desc->op >= CLEAT_EQUAL)
        return reference_integer((int64_t)combine(desc->op, a > b, b > a));
    reference_cell result = reference_integer(reference_integer_binary(desc->op, dtype, a, b));
    double clamped = reference_activate(desc->activation, desc->activation_params, result).value;
    return clamped == result.value ? result : reference_integer((int64_t)clamped);
}

reference_tensor reference_binary(ct_arena *arena, const void *descriptor,
                                  const reference_tensor *const *operands) {
    const cleat_binary_desc *desc = descriptor;
    reference_type shared = reference_shared_type(operands), type = {.dtype = CLEAT_FLOAT32};
    bool exact = reference_is_plain(shared) && desc->op != CLEAT_ATAN2;
    if (desc->op >= CLEAT_EQUAL)
        type.dtype = CLEAT_BOOL;
    else if (exact || picks(desc->op))
        type = shared;
    const reference_tensor *a = exact ? operands[0] : reference_real(arena, operands[0]);
    const reference_tensor *b = exact ? operands[1] : reference_real(arena, operands[1]);

    cleat_shape shape = reference_broadcast_shape(a->shape, b->shape);
    reference_tensor output = reference_typed(arena, shape, type);
    for (int i = 0; i < output.count; i++) {
        reference_index index = reference_unravel(&shape, i);
        reference_cell x = reference_broadcast_cell(a, shape.rank, index);
        reference_cell y = reference_broadcast_cell(b, shape.rank, index);
        if (exact)
            output.cells[i] = combine_integers(desc, shared.dtype, x.integer, y.integer);
        else
            reference_store(&output, i,
                            reference_activate(desc->activation, desc->activation_params,
                                               combine_cells(desc->op, x, y)));
    }
    return output;
}

// The condition must be certain.
reference_tensor reference_select(ct_arena *arena, const void *descriptor,
                                  const reference_tensor *const *operands) {
    (void)descriptor;
    reference_type type = reference_shared_type(operands + 1);
    const reference_tensor *a = reference_read_for(arena, operands[1], type);
    const reference_tensor *b = reference_read_for(arena, operands[2], type);
    cleat_shape shape = reference_broadcast_shape(operands[0]->shape,
                                                  reference_broadcast_shape(a->shape, b->shape));
    reference_tensor output = reference_typed(arena, shape, type);
    for (int i = 0; i < output.count; i++) {
        reference_index index = reference_unravel(&shape, i);
        bool first = reference_broadcast_cell(operands[0], shape.rank, index).integer;
        output.cells[i] = reference_broadcast_cell(first ? a : b, shape.rank, index);
    }
    return output;
}
