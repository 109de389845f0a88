// The gradient of each activation's input, from the gradient `g` of its result, and either that
// result `y` or the input `x`. At a corner the slope is the one that Keras gives on TensorFlow.
#ifndef SLOPES_H
#define SLOPES_H

#include "activation.h"

HELPER floatv clamped_back(floatv g, floatv y, float2 limits) {
    return y > limits.x && y < limits.y ? g : (floatv)(0.0f);
}

// Under a negative slope it is given the input.
HELPER floatv leaky_relu_back(floatv g, floatv y, float2 slope) {
    return y > 0.0f ? g : g * slope.x;
}

#if CURVED
HELPER floatv elu_back(floatv g, floatv y, float2 alpha) {
    return y > 0.0f ? g : g * (y + alpha.x);
}

// For a negative alpha.
HELPER floatv folded_elu_back(floatv g, floatv x, float2 alpha) {
    return x > 0.0f ? g : g * alpha.x * exponential(SMALLER(x, (floatv)(0.0f)));
}

HELPER floatv sigmoid_back(floatv g, floatv y, float2 unused) {
    return g * y * (1.0f - y);
}

HELPER floatv tanh_back(floatv g, floatv y, float2 unused) {
    return g * (1.0f - y) * (1.0f + y);
}

// The slope of x * sigmoid(u), where `stretch` is x times the slope of u.
HELPER floatv gated_slope(floatv u, floatv stretch) {
    floatv small = exponential(-magnitude(u)), large = 1.0f / (1.0f + small);
    return ((u < 0.0f ? small : (floatv)(1.0f)) + stretch * small * large) * large;
}

HELPER floatv silu_back(floatv g, floatv x, float2 unused) {
    return g * gated_slope(x, x);
}

HELPER floatv hard_swish_back(floatv g, floatv x, float2 unused) {
    return x <= -3.0f ? (floatv)(0.0f) : x >= 3.0f ? g : g * (x * (1.0f / 3) + 0.5f);
}

// The distribution is even at 0, where gelu(x) / x would be 0 / 0.
HELPER floatv gelu_back(floatv g, floatv x, float2 unused) {
    floatv near = clamped(x, (float2)(-20.0f, 20.0f));
    floatv below = magnitude(near) < 1e-8f ? (floatv)(0.5f) : gelu(near, unused) / near;
    return g * (below + near * 0.398942280f * exponential(-0.5f * near * near));
}

HELPER floatv gelu_tanh_back(floatv g, floatv x, float2 unused) {
    floatv near = clamped(x, (float2)(-20.0f, 20.0f)), cubic = 0.0713548163f * near * near;
    return g * gated_slope(near * (1.59576912f + cubic), near * (1.59576912f + 3.0f * cubic));
}

// With e and n as in mish, n / (n + 2) has the slope 4e(e + 1) / (n + 2)^2.
HELPER floatv mish_back(floatv g, floatv x, float2 unused) {
    floatv near = SMALLER(x, (floatv)(20.0f)), e = exponential(near);
    floatv n = e * (e + 2.0f), inverse = 1.0f / (n + 2.0f);
    return g * (n + near * (4.0f * e * (e + 1.0f) * inverse)) * inverse;
}

HELPER floatv softplus_back(floatv g, floatv y, float2 unused) {
    return -g * exponential_minus_one(-y);
}
#endif

#endif
