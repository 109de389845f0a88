// Activations, unary functions, softmax and broadcasting arithmetic.
#include "reference/reference.h"

#include "base/numbers.h"

#include <float.h>
#include <math.h>

// OpenCL's allowance for erf and pow, the loosest of the functions that these operators need.
static const double function_error = 16 * FLT_EPSILON;
// Its allowance for a division, which also covers two or three plain operations.
static const double arithmetic_error = 3 * FLT_EPSILON;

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
        return function_error * fmax(1, fabs(result));
    }
}

reference_cell reference_activate(cleat_activation activation, cleat_activation_params params,
                                  reference_cell input) {
    double value = activate(activation, params, input.value);
    double below = activate(activation, params, input.value - input.error);
    double above = activate(activation, params, input.value + input.error);
    double inherited = fmax(fabs(below - value), fabs(above - value));
    return (reference_cell){value, inherited + activation_rounding(activation, value)};
}

reference_tensor reference_activation(ct_arena *arena, const void *descriptor,
                                      const reference_tensor *const *operands) {
    const cleat_activation_desc *desc = descriptor;
    reference_tensor output = reference_zeros(arena, operands[0]->shape);
    for (int i = 0; i < output.count; i++)
        output.cells[i] =
            reference_activate(desc->activation, desc->activation_params, operands[0]->cells[i]);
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
    }
    return NAN;
}

// The operand must be exact. OpenCL allows the functions that round at most 4 ulp.
reference_tensor reference_unary(ct_arena *arena, const void *descriptor,
                                 const reference_tensor *const *operands) {
    const cleat_unary_desc *desc = descriptor;
    reference_tensor output = reference_zeros(arena, operands[0]->shape);
    for (int i = 0; i < output.count; i++) {
        double value = apply(desc->op, operands[0]->cells[i].value);
        bool rounds = desc->op >= CLEAT_SQUARE && isfinite(value);
        output.cells[i] = (reference_cell){value, rounds ? 4 * FLT_EPSILON * fabs(value) : 0};
    }
    return output;
}

// The softmax of `length` cells that lie `step` apart.
static void softmax_line(const reference_cell *input, reference_cell *output, int length, int step,
                         double scale) {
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
        double relative =
            expm1(2 * exponent_error) + (length + fabs(exponent)) * FLT_EPSILON + function_error;
        // A device may flush what is below FLT_MIN to zero.
        output[i] = (reference_cell){value, (value > 0 ? value * relative : 0) + FLT_MIN};
    }
}

reference_tensor reference_softmax(ct_arena *arena, const void *descriptor,
                                   const reference_tensor *const *operands) {
    const cleat_softmax_desc *desc = descriptor;
    cleat_shape shape = operands[0]->shape;
    int axis = ((desc->axis ? *desc->axis : -1) + shape.rank) % shape.rank;
    int step = 1;
    for (int inner = axis + 1; inner < shape.rank; inner++)
        step *= shape.dims[inner];

    reference_tensor output = reference_zeros(arena, shape);
    for (int i = 0; i < output.count; i++)
        if (reference_unravel(&shape, i).at[axis] == 0)
            softmax_line(&operands[0]->cells[i], &output.cells[i], shape.dims[axis], step,
                         desc->scale ? *desc->scale : 1);
    return output;
}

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
    }
    return NAN;
}

static reference_cell combine_cells(cleat_binary_op op, reference_cell a, reference_cell b) {
    double value = combine(op, a.value, b.value), inherited = 0;
    for (int a_side = -1; a_side <= 1; a_side += 2)
        for (int b_side = -1; b_side <= 1; b_side += 2) {
            double corner = combine(op, a.value + a_side * a.error, b.value + b_side * b.error);
            inherited = fmax(inherited, fabs(corner - value));
        }
    double rounding = op == CLEAT_POWER ? function_error : arithmetic_error;
    return (reference_cell){value, inherited + rounding * fabs(value)};
}

// The dimension of `shape` that lines up with `axis` of a result of `rank` axes.
static int aligned_dimension(const cleat_shape *shape, int rank, int axis) {
    int own_axis = axis - (rank - shape->rank);
    return own_axis < 0 ? 1 : shape->dims[own_axis];
}

static reference_cell broadcast_cell(const reference_tensor *tensor, int rank,
                                     reference_index index) {
    reference_index own = {{0}};
    for (int axis = 0; axis < tensor->shape.rank; axis++)
        if (tensor->shape.dims[axis] != 1)
            own.at[axis] = index.at[axis + rank - tensor->shape.rank];
    return *reference_at(tensor, own);
}

reference_tensor reference_binary(ct_arena *arena, const void *descriptor,
                                  const reference_tensor *const *operands) {
    const cleat_binary_desc *desc = descriptor;
    const reference_tensor *a = operands[0], *b = operands[1];
    cleat_shape shape = {.rank = CT_MAX(a->shape.rank, b->shape.rank)};
    for (int axis = 0; axis < shape.rank; axis++) {
        int from_a = aligned_dimension(&a->shape, shape.rank, axis);
        shape.dims[axis] = from_a != 1 ? from_a : aligned_dimension(&b->shape, shape.rank, axis);
    }

    reference_tensor output = reference_zeros(arena, shape);
    for (int i = 0; i < output.count; i++) {
        reference_index index = reference_unravel(&shape, i);
        reference_cell result = combine_cells(desc->op, broadcast_cell(a, shape.rank, index),
                                              broadcast_cell(b, shape.rank, index));
        output.cells[i] = reference_activate(desc->activation, desc->activation_params, result);
    }
    return output;
}
