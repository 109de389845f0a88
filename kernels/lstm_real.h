// An LSTM's arithmetic in floating point. lstm_integer.h has the same functions.
//   HYBRID  1 to round what each matrix multiplies to a grid of its own
#ifndef LSTM_REAL_H
#define LSTM_REAL_H

#include "activation.h"
#include "dynamic_range.h"
#include "lstm_settings.h"

#define ONE 1.0f

// How the numbers of a row become the operands of a product.
typedef float4 row_grid;

HELPER row_grid find_grid(const global lstm_settings *s, const global float *row, int count,
                          int zero) {
    if (!HYBRID)
        return 1.0f;
    float least = 0.0f, greatest = 0.0f;
    for (int i = 0; i < count; i++) {
        least = SMALLER(least, row[i]);
        greatest = LARGER(greatest, row[i]);
    }
    return choose_grid(least, greatest, s->asymmetric);
}

HELPER floatv operand(float value, row_grid grid) {
    return HYBRID ? steps_on_grid((floatv)(value), grid) : (floatv)(value);
}

HELPER floatv off_grid(floatv sum, row_grid grid) {
    return sum * grid.x;
}

HELPER floatv add_scaled(floatv sum, floatv value, const global factor *by) {
    return sum + value * by->multiplier;
}

HELPER floatv biased(floatv product, floatv bias, const global factor *by) {
    return add_scaled(bias, product, by);
}

// The mean, and the inverse of the standard deviation.
typedef float2 row_moments;

HELPER row_moments find_moments(const global float *row, int count, int variance_floor) {
    float sum = 0.0f, squares = 0.0f;
    for (int i = 0; i < count; i++)
        sum += row[i];
    float mean = sum / count;
    for (int i = 0; i < count; i++)
        squares += (row[i] - mean) * (row[i] - mean);
    return (float2)(mean, 1.0f / sqrt(squares / count + 1e-8f));
}

HELPER floatv normalise(floatv x, row_moments moments, floatv weight, floatv bias,
                        const global factor *by) {
    return (x - moments.x) * moments.y * weight + bias;
}

HELPER floatv open_gate(floatv x) {
    return sigmoid(x, (float2)(0.0f));
}

HELPER floatv clipped(floatv x, float limit) {
    return limit > 0.0f ? clamped(x, (float2)(-limit, limit)) : x;
}

HELPER floatv next_memory(const global lstm_settings *s, floatv memory, floatv kept, floatv news,
                          floatv admitted, float2 activation) {
    return clipped(kept * memory + admitted * ACTIVATION(news, activation), s->memory_clip);
}

HELPER floatv reveal(const global lstm_settings *s, floatv memory, floatv gate, float2 activation) {
    return gate * ACTIVATION(memory, activation);
}

HELPER floatv projected(const global lstm_settings *s, floatv product, floatv bias) {
    return clipped(biased(product, bias, &s->projection), s->projection_clip);
}

#endif
