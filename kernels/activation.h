// Activation functions. None overflows on the way to a finite result, and each keeps a NaN. Each
// costs at most one exponential and one division: drivers' own tanh, erf and log1p branch, or work
// lane by lane.
//   ACTIVATION  one of the functions below; `clamped` also serves for none, ReLU and ReLU6, so
//               that they share a program
//   CURVED      1 for any but the first three, which spares most programs from compiling the rest
#ifndef ACTIVATION_H
#define ACTIVATION_H

#include "exponential.h"

HELPER floatv clamped(floatv x, float2 limits) {
    floatv above = LARGER(x, (floatv)(limits.x));
    return SMALLER(above, (floatv)(limits.y));
}

HELPER floatv prelu(floatv x, floatv slope) {
    return x < 0.0f ? x * slope : x;
}

HELPER floatv leaky_relu(floatv x, float2 slope) {
    return prelu(x, (floatv)(slope.x));
}

#if CURVED
HELPER floatv magnitude(floatv x) {
    return LARGER(x, -x);
}

// exp(x) - 1 for x <= 0. Near 0 the subtraction would cancel, so its series serves there.
HELPER floatv exponential_minus_one(floatv x) {
    floatv series = 1.0f / 720;
    series = series * x + 1.0f / 120;
    series = series * x + 1.0f / 24;
    series = series * x + 1.0f / 6;
    series = series * x + 0.5f;
    return x > -0.25f ? series * x * x + x : exponential(x) - 1.0f;
}

HELPER floatv elu(floatv x, float2 alpha) {
    return x < 0.0f ? alpha.x * exponential_minus_one(SMALLER(x, (floatv)(0.0f))) : x;
}

HELPER floatv sigmoid(floatv x, float2 unused) {
    floatv small = exponential(-magnitude(x));
    return (x < 0.0f ? small : (floatv)(1.0f)) / (1.0f + small);
}

HELPER floatv hyperbolic_tangent(floatv x, float2 unused) {
    floatv less = exponential_minus_one(-2.0f * magnitude(x));
    return (x < 0.0f ? less : 0.0f - less) / (2.0f + less);
}

HELPER floatv silu(floatv x, float2 unused) {
    return x * sigmoid(x, unused);
}

HELPER floatv hard_swish(floatv x, float2 unused) {
    return x * (clamped(x + 3.0f, (float2)(0.0f, 6.0f)) * (1.0f / 6.0f));
}

// The normal distribution's tail, by Abramowitz and Stegun's 26.2.19, is within 2e-7.
HELPER floatv gelu(floatv x, float2 unused) {
    floatv distance = SMALLER(magnitude(x), (floatv)(12.0f)), square = distance * distance;
    floatv high = (0.0000380036f + 0.0000488906f * distance) + 0.0000053830f * square;
    floatv middle = (0.0211410061f + 0.0032776263f * distance) + high * square;
    floatv power = 1.0f + (0.0498673470f * distance + middle * square);
#pragma unroll
    for (int i = 0; i < 4; i++)
        power *= power;
    floatv tail = distance < 12.0f ? 0.5f / power : (floatv)(0.0f);
    return x * (x < 0.0f ? tail : 1.0f - tail);
}

// (1 + tanh(u)) / 2 is sigmoid(2u).
HELPER floatv gelu_tanh(floatv x, float2 unused) {
    floatv near = clamped(x, (float2)(-20.0f, 20.0f));
    return x * sigmoid(near * (1.59576912f + 0.0713548163f * near * near), unused);
}

// With e = exp(x), tanh(log(1 + e)) is n / (n + 2) for n = e * (e + 2).
HELPER floatv mish(floatv x, float2 unused) {
    floatv e = exponential(SMALLER(x, (floatv)(20.0f)));
    floatv n = e * (e + 2.0f);
    return x * (n / (n + 2.0f));
}

// log(1 + e) is 2 atanh(s) for s = e / (2 + e), whose series is short because s is at most 1/3.
HELPER floatv softplus(floatv x, float2 unused) {
    floatv e = exponential(-magnitude(x)), s = e / (2.0f + e), series = 2.0f / 13;
#pragma unroll
    for (int power = 11; power > 0; power -= 2)
        series = series * (s * s) + 2.0f / power;
    return LARGER(x, (floatv)(0.0f)) + series * s;
}
#endif

#endif
