// Activation functions. None overflows on the way to a finite result, and each keeps a NaN.
//   ACTIVATION  one of the functions below; `clamped` also serves for none, ReLU and ReLU6, so
//               that they share a program
#ifndef ACTIVATION_H
#define ACTIVATION_H

#include "tensor.h"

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

HELPER floatv elu(floatv x, float2 alpha) {
    return x < 0.0f ? alpha.x * expm1(SMALLER(x, (floatv)(0.0f))) : x;
}

HELPER floatv sigmoid(floatv x, float2 unused) {
    floatv small = exp(-fabs(x));
    return (x < 0.0f ? small : (floatv)(1.0f)) / (1.0f + small);
}

HELPER floatv hyperbolic_tangent(floatv x, float2 unused) {
    return tanh(x);
}

HELPER floatv silu(floatv x, float2 unused) {
    return x * sigmoid(x, unused);
}

HELPER floatv hard_swish(floatv x, float2 unused) {
    return x * (clamped(x + 3.0f, (float2)(0.0f, 6.0f)) * (1.0f / 6.0f));
}

HELPER floatv gelu(floatv x, float2 unused) {
    return 0.5f * x * (1.0f + erf(x * 0.70710678f));
}

// (1 + tanh(u)) / 2 is sigmoid(2u).
HELPER floatv gelu_tanh(floatv x, float2 unused) {
    floatv near = clamped(x, (float2)(-20.0f, 20.0f));
    return x * sigmoid(near * (1.59576912f + 0.0713548163f * near * near), unused);
}

// With e = exp(x), tanh(log(1 + e)) is n / (n + 2) for n = e * (e + 2).
HELPER floatv mish(floatv x, float2 unused) {
    floatv e = exp(SMALLER(x, (floatv)(20.0f)));
    floatv n = e * (e + 2.0f);
    return x * (n / (n + 2.0f));
}

HELPER floatv softplus(floatv x, float2 unused) {
    return LARGER(x, (floatv)(0.0f)) + log1p(exp(-fabs(x)));
}

#endif
