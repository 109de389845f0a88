// Fixed-point arithmetic that rounds exactly where TFLite's integer LSTM does, in 32-bit integers.
// A "fraction" is a 16-bit number with 15 bits after the point.
#ifndef FIXED_POINT_H
#define FIXED_POINT_H

#include "rescale.h"

#define ALMOST_ONE 32767
#define shift_rounding(x, bits) divide_by_power(x, (intv)(bits))

HELPER intv within(intv x, int lowest, int highest) {
    intv above = LARGER(x, (intv)(lowest));
    return SMALLER(above, (intv)(highest));
}

HELPER intv saturate_short(intv x) {
    return within(x, -32768, 32767);
}

// a * b / 2^15, with halves rounded up.
HELPER intv times_fraction(intv a, intv b) {
    return (a * b + (1 << 14)) >> 15;
}

// x * multiplier / 2^31 * 2^exponent
HELPER intv rescale(intv x, int multiplier, int exponent) {
    return scale_down(x << max(exponent, 0), (intv)(multiplier), (intv)(max(-exponent, 0)));
}

HELPER intv times_fraction_if(intv bit, intv x, int fraction) {
    return bit != 0 ? times_fraction(x, (intv)(fraction)) : x;
}

// exp(-|x|) as a fraction, for x other than 0 with `point` bits after the point. A series about
// -1/8 covers the last quarter or less, and each bit of the count of whole quarters has a factor.
HELPER intv decay(intv x, int point) {
    intv size = LARGER(x, -x), quarters = (size - 1) >> (point - 2);
    intv near = 4096 - ((size - (quarters << (point - 2))) << (15 - point));
    intv square = times_fraction(near, near);
    intv higher = times_fraction(square, near) + shift_rounding(times_fraction(square, square), 2);
    intv series = near + shift_rounding(square + times_fraction(higher, (intv)(10923)), 1);
    intv result = saturate_short(28918 + times_fraction(series, (intv)(28918)));
    result = times_fraction_if(quarters & 1, result, 25520);
    result = times_fraction_if(quarters & 2, result, 19875);
    result = times_fraction_if(quarters & 4, result, 12055);
    result = times_fraction_if(quarters & 8, result, 4435);
    result = times_fraction_if(quarters & 16, result, 600);
    result = times_fraction_if(quarters & 32, result, 11);
    return times_fraction_if(quarters >> 6, result, 0);
}

// 2 / (1 + fraction) by Newton's method, with 13 bits after the point.
HELPER intv two_over_one_plus(intv fraction) {
    intv divisor = (fraction + 32768) >> 1;
    intv estimate = 23130 + times_fraction(divisor, (intv)(-15420));
    for (int i = 0; i < 3; i++)
        estimate += 4 * times_fraction(estimate, 8192 - times_fraction(divisor, estimate));
    return estimate;
}

// These two take 16-bit numbers with `point` bits after the point, and give fractions.
HELPER intv fixed_sigmoid(intv x, int point) {
    intv above = saturate_short(2 * two_over_one_plus(decay(x, point)));
    return x > 0 ? above : x < 0 ? ALMOST_ONE - above : (intv)(1 << 14);
}

HELPER intv fixed_tanh(intv x, int point) {
    intv above = saturate_short(4 * (two_over_one_plus(decay(x, point - 1)) - 8192));
    return x > 0 ? above : x < 0 ? -above : x;
}

// 1 / sqrt(x) as a multiplier and exponent for rescale, by Newton's method with 28 bits after the
// point. No step comes near overflowing.
HELPER int2 inverse_root(int x) {
    if (x <= 1)
        return (int2)(INT_MAX, 0);
    int doublings = (clz(x) - 1) / 2 - 1; // Of the root, to bring x between 2^27 and 2^29.
    intv halved = shift_rounding((intv)((doublings < 0 ? x / 4 : x << 2 * doublings) >> 1), 1);
    intv estimate = 1 << 28;
    for (int i = 0; i < 5; i++) {
        intv cube = 64 * times_wide_fraction(times_wide_fraction(estimate, estimate), estimate);
        estimate = 8 * (times_wide_fraction((intv)(3 << 27), estimate) -
                        times_wide_fraction(halved, cube));
    }
    estimate = times_wide_fraction(estimate, (intv)(1518500250)); // sqrt(1/2)
    int exponent = doublings - 11;
    return (int2)(FIRST_LANE(estimate) << max(exponent, 0), min(exponent, 0));
}

#endif
