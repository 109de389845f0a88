// Small integer helpers.
#ifndef CT_BASE_NUMBERS_H
#define CT_BASE_NUMBERS_H

#include <stdint.h>

// NOLINTNEXTLINE(bugprone-sizeof-expression): the items may be pointers.
#define CT_COUNT(array) ((int)(sizeof(array) / sizeof *(array)))
#define CT_MIN(a, b) ((a) < (b) ? (a) : (b))
#define CT_MAX(a, b) ((a) > (b) ? (a) : (b))

static inline int ct_divide_up(int value, int divisor) {
    return value / divisor + (value % divisor != 0);
}

static inline int64_t ct_round_up(int64_t value, int64_t multiple) {
    return (value + multiple - 1) / multiple * multiple;
}

// The largest power of two that is at most `value`, and at least 1.
static inline int ct_power_of_two_below(int value) {
    int power = 1;
    while (power <= value / 2)
        power *= 2;
    return power;
}

// The product of two sizes, or INT64_MAX if it is that large.
static inline int64_t ct_saturating_product(int64_t a, int64_t b) {
    return b != 0 && a > INT64_MAX / b ? INT64_MAX : a * b;
}

#endif
