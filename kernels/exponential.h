// exp(x) for x up to 88.
#ifndef EXPONENTIAL_H
#define EXPONENTIAL_H

#include "tensor.h"

// A CPU driver's exp is a call, which saves every register round it and covers cases that never
// arise here. This one is within 2 ulp, keeps a NaN, and gives 0 where the result is not normal.
HELPER floatv exponential(floatv x) {
#if CPU
    // Adding 1.5 * 2^23 leaves n = round(x / log 2) in the low bits, with the exponent's bias.
    const float rounder = 12582912.0f + 127.0f;
    floatv shifted = x * 1.44269504f + rounder, n = shifted - rounder;
    // The first part of log 2 is short, so that its product with n is exact.
    floatv r = (x - n * 0.693359375f) + n * 2.12194440e-4f;
    // A minimax fit, within 4e-9. Taken in pairs, its terms wait less on each other.
    floatv square = r * r;
    floatv high = (0.041668389f + 0.00836871564f * r) + 0.00138146023f * square;
    floatv series = (1.0f + r) + ((0.49999994f + 0.166665211f * r) + high * square) * square;
    floatv power = BITS_AS(float, BITS_AS(uint, shifted) << 23);
    return x < -87.3365f ? (floatv)(0.0f) : series * power;
#else
    return exp(x);
#endif
}

#endif
