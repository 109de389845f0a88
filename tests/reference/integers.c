// Exact arithmetic on plain integers, which wraps round.
#include "reference/reference.h"

int64_t reference_wrap(cleat_dtype dtype, uint64_t bits) {
    uint64_t least = (uint64_t)reference_least(dtype);
    uint64_t mask = (uint64_t)reference_greatest(dtype) - least;
    return (int64_t)(((bits - least) & mask) + least);
}

int64_t reference_integer_unary(cleat_unary_op op, cleat_dtype dtype, int64_t x) {
    if (op == CLEAT_NEGATE || (op == CLEAT_ABS && x < 0))
        return reference_wrap(dtype, 0 - (uint64_t)x);
    if (op == CLEAT_SQUARE)
        return reference_wrap(dtype, (uint64_t)x * (uint64_t)x);
    return op == CLEAT_SIGN ? (x > 0) - (x < 0) : x;
}

// The least integer over -1 would trap on the host.
static uint64_t quotient(int64_t a, int64_t b, bool floored) {
    if (b == -1)
        return 0 - (uint64_t)a;
    return (uint64_t)(a / b - (floored && a % b != 0 && (a < 0) != (b < 0)));
}

static uint64_t power(uint64_t base, uint64_t exponent) {
    uint64_t result = 1;
    for (int bit = 63; bit >= 0; bit--)
        result *= result * (exponent >> bit & 1 ? base : 1);
    return result;
}

static uint64_t combine(cleat_binary_op op, int64_t a, int64_t b) {
    uint64_t x = (uint64_t)a, y = (uint64_t)b;
    switch (op) {
    case CLEAT_ADD:
        return x + y;
    case CLEAT_SUBTRACT:
        return x - y;
    case CLEAT_MULTIPLY:
        return x * y;
    case CLEAT_DIVIDE:
    case CLEAT_FLOOR_DIVIDE:
        return quotient(a, b, op == CLEAT_FLOOR_DIVIDE);
    case CLEAT_FLOOR_MODULO:
        return x - quotient(a, b, true) * y;
    case CLEAT_MINIMUM:
        return a < b ? x : y;
    case CLEAT_MAXIMUM:
        return a > b ? x : y;
    case CLEAT_POWER:
        return power(x, y);
    case CLEAT_SQUARED_DIFFERENCE:
        return (x - y) * (x - y);
    default:
        return a < 0 ? x * y : x;
    }
}

int64_t reference_integer_binary(cleat_binary_op op, cleat_dtype dtype, int64_t a, int64_t b) {
    return reference_wrap(dtype, combine(op, a, b));
}
