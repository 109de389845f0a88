// Activations, unary functions and softmax.
#include "reference/reference.h"

#include <float.h>
#include <math.h>

// Lets NaN through.
static double clamp(double x, double min, double max) {
    return x < min ? min : x > max ? max : x;
}

static double softplus(double x) {
    return fmax(x, 0) + log1p(exp(-fabs(x)));
}

static double activate(cleat_activation activation, cleat_activation_params params, double x) {
    switch (activation) {
    case CLEAT_IDENTITY:
        return x;
    case CLEAT_RELU:
        return clamp(x, 0, INFINITY);
    case CLEAT_RELU6:
        return clamp(x, 0, 6);
    case CLEAT_CLAMP:
        return clamp(x, params.min, params.max);
    case CLEAT_LEAKY_RELU:
        return x < 0 ? params.slope * x : x;
    case CLEAT_ELU:
        return x < 0 ? (params.alpha != 0 ? params.alpha : 1) * expm1(x) : x;
    case CLEAT_SIGMOID:
        return 1 / (1 + exp(-x));
    case CLEAT_TANH:
        return tanh(x);
    case CLEAT_SILU:
        return x / (1 + exp(-x));
    case CLEAT_HARD_SWISH:
        return x * clamp(x + 3, 0, 6) / 6;
    case CLEAT_GELU:
        return x * (1 + erf(x / sqrt(2))) / 2;
    case CLEAT_GELU_TANH:
        return x * (1 + tanh(sqrt(2 / acos(-1)) * (x + 0.044715 * x * x * x))) / 2;
    case CLEAT_MISH:
        return x * tanh(softplus(x));
    case CLEAT_SOFTPLUS:
        return softplus(x);
    }
    return NAN;
}

static double activation_rounding(cleat_activation activation, double result) {
    switch (activation) {
    case CLEAT_IDENTITY:
    case CLEAT_RELU:
    case CLEAT_RELU6:
    case CLEAT_CLAMP:
        return 0;
    case CLEAT_LEAKY_RELU:
        return FLT_EPSILON * fabs(result);
    default:
        // The formulas add to or subtract from 1, so a small result has the error of one near 1.
        return REFERENCE_FUNCTION_ERROR * fmax(1, fabs(result));
    }
}

reference_cell reference_activate(cleat_activation activation, cleat_activation_params params,
                                  reference_cell input) {
    double value = activate(activation, params, input.value);
    double below = activate(activation, params, input.value - input.error);
    double above = activate(activation, params, input.value + input.error);
    double inherited = fmax(fabs(below - value), fabs(above - value));
    return reference_near(value, inherited + activation_rounding(activation, value));
}

reference_tensor reference_activation(ct_arena *arena, const void *descriptor,
                                      const reference_tensor *const *operands) {
    const cleat_activation_desc *desc = descriptor;
    const reference_tensor *input = reference_real(arena, operands[0]);
    reference_tensor output = reference_zeros(arena, input->shape);
    for (int i = 0; i < output.count; i++)
        output.cells[i] =
            reference_activate(desc->activation, desc->activation_params, input->cells[i]);
    return output;
}

static double apply(cleat_unary_op op, double x) {
    switch (op) {
    case CLEAT_ABS:
        return fabs(x);
    case CLEAT_NEGATE:
        return -x;
    case CLEAT_SIGN:
        return (x > 0) - (x < 0);
    case CLEAT_FLOOR:
        return floor(x);
    case CLEAT_CEIL:
        return ceil(x);
    case CLEAT_ROUND:
        return rint(x);
    case CLEAT_SQUARE:
        return x * x;
    case CLEAT_SQRT:
        return sqrt(x);
    case CLEAT_RSQRT:
        return 1 / sqrt(x);
    case CLEAT_EXP:
        return exp(x);
    case CLEAT_LOG:
        return log(x);
    case CLEAT_SIN:
        return sin(x);
    case CLEAT_COS:
        return cos(x);
    case CLEAT_NOT:
        return x == 0;
    }
    return NAN;
}

// OpenCL allows the functions that round at most 4 ulp.
static reference_cell apply_to_cell(cleat_unary_op op, reference_cell x) {
    double value = apply(op, x.value);
    if (!isfinite(value))
        return reference_exact(value);
    double inherited = fmax(fabs(apply(op, x.value - x.error) - value),
                            fabs(apply(op, x.value + x.error) - value));
    bool rounds = op >= CLEAT_SQUARE && op != CLEAT_NOT;
    return reference_near(value, inherited + (rounds ? 4 * FLT_EPSILON * fabs(value) : 0));
}

reference_tensor reference_unary(ct_arena *arena, const void *descriptor,
                                 const reference_tensor *const *operands) {
    cleat_unary_op op = ((const cleat_unary_desc *)descriptor)->op;
    const reference_tensor *input = operands[0], *real = reference_real(arena, input);
    bool exact = reference_is_plain(input->type) && op < CLEAT_SQRT;
    cleat_dtype dtype = exact ? input->type.dtype : op == CLEAT_NOT ? CLEAT_BOOL : CLEAT_FLOAT32;
    reference_tensor output =
        reference_typed(arena, input->shape, (reference_type){.dtype = dtype});
    for (int i = 0; i < output.count; i++)
        if (exact)
            output.cells[i] =
                reference_integer(reference_integer_unary(op, dtype, input->cells[i].integer));
        else
            reference_store(&output, i, apply_to_cell(op, real->cells[i]));
    return output;
}

// The softmax of `length` cells that lie `step` apart.
static void softmax_line(const reference_cell *input, reference_cell *output, int length, int step,
                         double scale, bool logarithm) {
    double largest = -INFINITY, exponent_error = 0, total = 0;
    for (int i = 0; i < length * step; i += step) {
        double scaled = scale * input[i].value;
        double rounding = scale == 1 ? 0 : FLT_EPSILON * fabs(scaled);
        largest = fmax(largest, scaled);
        exponent_error = fmax(exponent_error, fabs(scale) * input[i].error + rounding);
    }
    for (int i = 0; i < length * step; i += step)
        total += exp(scale * input[i].value - largest);
    for (int i = 0; i < length * step; i += step) {
        double exponent = scale * input[i].value - largest;
        double value = exp(exponent) / total;
        // An error in an exponent is a relative error in the numerator and in the denominator.
        double relative = expm1(2 * exponent_error) + (length + fabs(exponent)) * FLT_EPSILON +
                          REFERENCE_FUNCTION_ERROR;
        // A device may flush what is below FLT_MIN to zero.
        output[i] = reference_near(value, (value > 0 ? value * relative : 0) + FLT_MIN);
        // That relative error is an absolute one in the logarithm, which is then subtracted.
        if (logarithm)
            output[i] = reference_near(exponent - log(total),
                                       relative + 4 * FLT_EPSILON * (fabs(exponent) + log(total)));
    }
}

reference_tensor reference_softmax(ct_arena *arena, const void *descriptor,
                                   const reference_tensor *const *operands) {
    const cleat_softmax_desc *desc = descriptor;
    const reference_tensor *input = reference_real(arena, operands[0]);
    cleat_shape shape = input->shape;
    int axis = reference_axis(&shape, desc->axis ? *desc->axis : -1);

    reference_tensor output = reference_zeros(arena, shape);
    for (int i = 0; i < output.count; i++)
        if (reference_unravel(&shape, i).at[axis] == 0)
            softmax_line(&input->cells[i], &output.cells[i], shape.dims[axis],
                         reference_step(&shape, axis), desc->scale ? *desc->scale : 1,
                         desc->logarithm);
    return output;
}
