// The int8 grid that TFLite's hybrid kernels choose for numbers at run time.
//
// Pictures scaled to [-1, 1] put every pixel half-way between two levels, so the last bit of each
// step decides the result, and the steps are rounded as TFLite's are.
#ifndef DYNAMIC_RANGE_H
#define DYNAMIC_RANGE_H

#include "vector.h"

// (a + tail) / b. OpenCL lets a division err by 2.5 ulp, which the remainder puts right.
HELPER float divide_closely(float a, float tail, float b) {
    float quotient = a / b, closer = quotient + (fma(-quotient, b, a) + tail) / b;
    return isfinite(closer) ? closer : quotient;
}

// A grid is its scale, the inverse of that, its zero point and its least level.
HELPER float4 choose_grid(float least, float greatest, bool asymmetric) {
    float below = fmax(-least, 0.0f), above = fmax(greatest, 0.0f);
    float larger = fmax(below, above), smaller = fmin(below, above);
    // Smaller numbers would make the inverse infinite. They round to 0.
    if (larger < 0x1p-118f)
        return (float4)(1.0f, 1.0f, 0.0f, -127.0f);
    if (!asymmetric)
        return (float4)(divide_closely(larger, 0.0f, 127.0f), divide_closely(127.0f, 0.0f, larger),
                        0.0f, -127.0f);
    float span = larger + smaller, scale = divide_closely(span, smaller - (span - larger), 255.0f);
    float zero = round(fma(divide_closely(below, 0.0f, span), 255.0f, -128.0f));
    return (float4)(scale, divide_closely(1.0f, 0.0f, scale), zero, -128.0f);
}

// The level nearest to each number, less the zero point. Times the scale, it is the real number.
HELPER floatv steps_on_grid(floatv value, float4 grid) {
#pragma OPENCL FP_CONTRACT OFF
    floatv level = grid.z + value * grid.y;
    level = LARGER(level, (floatv)(grid.w));
    level = SMALLER(level, (floatv)(127.0f));
    // Adding the float below one half rounds halves away from 0.
    level += level < 0.0f ? (floatv)(-0.49999997f) : (floatv)(0.49999997f);
    return trunc(level) - grid.z;
}

#endif
