// The gradients of unary and binary functions, and of select. Chains fuse their terms. Where a
// function has a corner, the slope is the one that Keras gives on TensorFlow.
#include "train/rules.h"

static cleat_value times(const ct_backward *b, cleat_value left, cleat_value right) {
    return ct_binary_term(b, CLEAT_MULTIPLY, left, right);
}

static cleat_value over(const ct_backward *b, cleat_value left, cleat_value right) {
    return ct_binary_term(b, CLEAT_DIVIDE, left, right);
}

static cleat_value compared_with_zero(const ct_backward *b, cleat_binary_op op, cleat_value value) {
    return ct_binary_term(b, op, value, ct_number_term(b, 0));
}

// The gradient where the condition is true for side 0, or false for side 1; elsewhere 0.
static cleat_value chosen(const ct_backward *b, cleat_value condition, int side) {
    cleat_value zero = ct_number_term(b, 0);
    return ct_select_term(b, condition, side ? zero : b->gradient, side ? b->gradient : zero);
}

static cleat_value unary_gradient(const ct_backward *b) {
    cleat_value g = b->gradient, x = b->node.inputs[0], y = b->node.output;
    switch (b->node.operation.as.unary) {
    case CLEAT_ABS:
        return times(b, g, ct_unary_term(b, CLEAT_SIGN, x));
    case CLEAT_NEGATE:
        return ct_scaled(b, g, -1);
    case CLEAT_SQUARE:
        return times(b, ct_scaled(b, g, 2), x);
    case CLEAT_SQRT:
        return over(b, ct_scaled(b, g, 0.5F), y);
    case CLEAT_RSQRT:
        return ct_scaled(b, times(b, times(b, times(b, g, y), y), y), -0.5F);
    case CLEAT_EXP:
        return times(b, g, y);
    case CLEAT_LOG:
        return over(b, g, x);
    case CLEAT_SIN:
        return times(b, g, ct_unary_term(b, CLEAT_COS, x));
    case CLEAT_COS:
        return ct_scaled(b, times(b, g, ct_unary_term(b, CLEAT_SIN, x)), -1);
    default: // Steps.
        return CLEAT_NO_VALUE;
    }
}

cleat_status ct_unary_rule(const ct_backward *b) {
    b->gradients[0] = unary_gradient(b);
    return CLEAT_OK;
}

// A base that is not positive gives the exponent no gradient, and an exponent of 0 gives the base
// none, even at 0.
static cleat_value power_slope(const ct_backward *b, cleat_value x, cleat_value y, int side) {
    if (side == 0) {
        cleat_value lower =
            ct_binary_term(b, CLEAT_SUBTRACT, y, compared_with_zero(b, CLEAT_NOT_EQUAL, y));
        return times(b, y, ct_binary_term(b, CLEAT_POWER, x, lower));
    }
    cleat_value positive = compared_with_zero(b, CLEAT_GREATER, x);
    cleat_value base = ct_select_term(b, positive, x, ct_number_term(b, 1));
    cleat_value logarithm = ct_unary_term(b, CLEAT_LOG, base);
    return times(b, logarithm, ct_binary_term(b, CLEAT_POWER, base, y));
}

static cleat_value prelu_slope(const ct_backward *b, cleat_value x, cleat_value y, int side) {
    if (side == 1)
        return ct_binary_term(b, CLEAT_MINIMUM, x, ct_number_term(b, 0));
    cleat_value negative = compared_with_zero(b, CLEAT_LESS, x);
    return ct_select_term(b, negative, y, ct_unary_term(b, CLEAT_SIGN, x));
}

static cleat_value atan2_slope(const ct_backward *b, cleat_value x, cleat_value y, int side) {
    cleat_value square = times(b, x, x);
    cleat_value squares = ct_binary_term(b, CLEAT_ADD, square, times(b, y, y));
    return over(b, side ? ct_scaled(b, x, -1) : y, squares);
}

// In the result's shape.
static cleat_value binary_gradient(const ct_backward *b, cleat_value x, cleat_value y, int side) {
    cleat_value g = b->gradient;
    switch (b->node.operation.as.binary) {
    case CLEAT_ADD:
        return g;
    case CLEAT_SUBTRACT:
        return ct_scaled(b, g, side ? -1 : 1);
    case CLEAT_MULTIPLY:
        return times(b, g, side ? x : y);
    case CLEAT_DIVIDE:
        g = over(b, g, y);
        return side ? ct_scaled(b, times(b, g, over(b, x, y)), -1) : g;
    case CLEAT_MINIMUM: // Of equals, the first operand gets all.
        return chosen(b, ct_binary_term(b, CLEAT_LESS_EQUAL, x, y), side);
    case CLEAT_MAXIMUM:
        return chosen(b, ct_binary_term(b, CLEAT_GREATER_EQUAL, x, y), side);
    case CLEAT_POWER:
        return times(b, g, power_slope(b, x, y, side));
    case CLEAT_SQUARED_DIFFERENCE:
        return ct_scaled(b, times(b, g, ct_binary_term(b, CLEAT_SUBTRACT, x, y)), side ? -2 : 2);
    case CLEAT_PRELU:
        return times(b, g, prelu_slope(b, x, y, side));
    case CLEAT_FLOOR_MODULO:
        return side ? ct_scaled(b, times(b, g, ct_binary_term(b, CLEAT_FLOOR_DIVIDE, x, y)), -1)
                    : g;
    case CLEAT_ATAN2:
        return times(b, g, atan2_slope(b, x, y, side));
    default: // Steps.
        return CLEAT_NO_VALUE;
    }
}

cleat_status ct_binary_rule(const ct_backward *b) {
    // Arithmetic on an integer operand alone would wrap round.
    cleat_value x = ct_as_float32(b, b->node.inputs[0]), y = ct_as_float32(b, b->node.inputs[1]);
    for (int side = 0; side < 2; side++) {
        cleat_value whole = b->wanted[side] ? binary_gradient(b, x, y, side) : CLEAT_NO_VALUE;
        if (whole)
            b->gradients[side] = ct_summed_to(b, whole, ct_input_shape(b, side));
    }
    return CLEAT_OK;
}

cleat_status ct_select_rule(const ct_backward *b) {
    for (int side = 0; side < 2; side++)
        if (b->wanted[side])
            b->gradients[side] =
                ct_summed_to(b, chosen(b, b->node.inputs[2], side), ct_input_shape(b, side));
    return CLEAT_OK;
}
