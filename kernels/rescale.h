// Multiplying integers by a real number below 1, rounding twice as TFLite's reference kernels do.
// It needs no 64-bit integer. The number is multiplier / 2^31 / 2^shift.
#ifndef RESCALE_H
#define RESCALE_H

#include "vector.h"

// a * b / 2^31, with halves rounded up. A CPU has a widening multiply, which its driver's mul_hi
// may not use.
HELPER intv times_wide_fraction(intv a, intv b) {
#if CPU && defined(__clang__) && !defined(__EMBEDDED_PROFILE__)
    return CONVERT(int, (CONVERT(long, a) * CONVERT(long, b) + (1 << 30)) >> 31);
#else
    uintv low = BITS_AS(uint, a) * BITS_AS(uint, b);
    return mul_hi(a, b) * 2 + BITS_AS(int, ((low >> 30) + 1) >> 1);
#endif
}

// value / 2^shift, with halves rounded away from 0.
HELPER intv divide_by_power(intv value, intv shift) {
    intv mask = BITS_AS(int, ((uintv)(1) << BITS_AS(uint, shift)) - 1);
    intv threshold = (mask >> 1) - (value >> 31);
    return (value >> shift) - ((threshold - (value & mask)) >> 31);
}

HELPER intv scale_down(intv value, intv multiplier, intv shift) {
    return divide_by_power(times_wide_fraction(value, multiplier), shift);
}

// A sum, difference or product of 8-bit tensors is computed between these two. A `rescaling` holds
// the tensor's zero, a multiplier and a shift, and the bits that a term is first raised by. The
// factors of a product are not rescaled.
HELPER intv rescale_operand(intv element, int4 rescaling, bool is_term) {
    intv steps = element - rescaling.x;
    return is_term ? scale_down(steps << rescaling.w, (intv)(rescaling.y), (intv)(rescaling.z))
                   : steps;
}

HELPER intv rescale_result(intv value, int4 rescaling) {
    return scale_down(value, (intv)(rescaling.y), (intv)(rescaling.z)) + rescaling.x;
}

HELPER intv limit_levels(intv element, int2 levels) {
    element = LARGER(element, (intv)(levels.x));
    return SMALLER(element, (intv)(levels.y));
}

#endif
