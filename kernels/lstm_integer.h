// An LSTM's arithmetic with 8-bit operands and 16-bit gates. lstm_real.h has the same functions.
#ifndef LSTM_INTEGER_H
#define LSTM_INTEGER_H

#include "fixed_point.h"
#include "lstm_settings.h"

#define ONE ALMOST_ONE
#define GATE_POINT 12 // Bits after the point in what enters a gate's function.

typedef int row_grid; // The zero point.

HELPER row_grid find_grid(const global lstm_settings *s, const global int *row, int count,
                          int zero) {
    return zero;
}

HELPER intv operand(int value, row_grid zero) {
    return (intv)(value - zero);
}

HELPER intv off_grid(intv sum, row_grid zero) {
    return sum;
}

HELPER intv scaled(intv value, const global factor *by) {
    return rescale(value, by->multiplier, by->exponent);
}

HELPER intv add_scaled(intv sum, intv value, const global factor *by) {
    return saturate_short(sum + scaled(value, by));
}

HELPER intv biased(intv product, intv bias, const global factor *by) {
    return saturate_short(scaled(product + bias, by));
}

// 1024 times the mean, then the inverse of the standard deviation as a multiplier and exponent.
typedef int4 row_moments;

// The variance needs 51 bits on its way, which go in two words. `count` is below 2^16.
HELPER row_moments find_moments(const global int *row, int count, int variance_floor) {
    int sum = 0;
    uint low = 0, high = 0;
#if TIGHT
#pragma unroll 1
#endif
    for (int i = 0; i < count; i++) {
        uint square = row[i] * row[i];
        sum += row[i];
        low += square;
        high += low < square;
    }
    int whole = sum / count, mean = whole * 1024 + (sum - whole * count) * 1024 / count;
    uint weight = (1 << 20) / count, size = abs(mean);
    high = high * weight + mul_hi(low, weight);
    low *= weight;
    high -= mul_hi(size, size) + (low < size * size);
    low -= size * size;
    int variance = as_int(high) < 0 ? 0 : high * 4096 + mul_hi(low, 4096u);
    return (int4)(mean, inverse_root(variance < 1 ? variance_floor : variance), 0);
}

HELPER intv normalise(intv x, row_moments moments, intv weight, intv bias,
                      const global factor *by) {
    intv standard = rescale(1024 * x - moments.x, moments.y, moments.z);
    return saturate_short(scaled(shift_rounding(standard * weight + bias, 10), by));
}

HELPER intv open_gate(intv x) {
    return fixed_sigmoid(x, GATE_POINT);
}

HELPER intv clipped(intv x, int limit) {
    return limit > 0 ? within(x, -limit, limit) : x;
}

HELPER intv next_memory(const global lstm_settings *s, intv memory, intv kept, intv news,
                        intv admitted, float2 activation) {
    intv added = shift_rounding(admitted * fixed_tanh(news, GATE_POINT), 30 - s->memory_point);
    return clipped(saturate_short(shift_rounding(kept * memory, 15) + added), s->memory_clip);
}

HELPER intv reveal(const global lstm_settings *s, intv memory, intv gate, float2 activation) {
    intv steps = scaled(gate * fixed_tanh(memory, s->memory_point), &s->hidden);
    return within(steps + s->hidden_zero, -128, 127);
}

HELPER intv projected(const global lstm_settings *s, intv product, intv bias) {
    intv level = scaled(product + bias, &s->projection) + s->output_zero;
    return clipped(within(level, -128, 127), s->projection_clip);
}

#endif
