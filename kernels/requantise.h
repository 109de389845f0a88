// The epilogue of a convolution between 8-bit tensors. It rounds twice, exactly as TFLite's
// reference kernels do, because a deep network grows any difference in the last bit into noise.
//
// The sums are integers, held in floats because GPUs multiply those fastest. They are exact up to
// 2^24, and beyond that err by far less than a step of the output.
#ifndef REQUANTISE_H
#define REQUANTISE_H

#include "tensor.h"

// The rows of `rescaling` are the bias, a multiplier with 31 bits of fraction, and a right shift.
// `levels` holds the output's zero, and its least and greatest values less that zero.
#define EPILOGUE_PARAMETERS OUTPUT(output), SOURCE(rescaling), int4 levels

typedef struct epilogue {
    global ELEMENT(output) * output;
    const global int *rescaling;
    int output_stride, rescaling_stride;
    int4 levels;
} epilogue;

#define DECLARE_EPILOGUE(name)                                                                     \
    const epilogue name = {DATA(output), DATA(rescaling), STRIDE(output), STRIDE(rescaling), levels}

// (a * b + 2^30) / 2^31, rounded down, with no 64-bit integer.
HELPER intv multiply_fraction(intv a, intv b) {
    uintv low = BITS_AS(uint, a) * BITS_AS(uint, b);
    return mul_hi(a, b) * 2 + BITS_AS(int, ((low >> 30) + 1) >> 1);
}

// Halves round away from 0.
HELPER intv shift_rounding(intv value, intv shift) {
    intv mask = BITS_AS(int, ((uintv)(1) << BITS_AS(uint, shift)) - 1);
    intv threshold = (mask >> 1) - (value >> 31);
    return (value >> shift) - ((threshold - (value & mask)) >> 31);
}

HELPER void store_results(const epilogue *e, floatv sums[EPILOGUE_ROWS], int row, int rows,
                          int column, int columns) {
    const global int *table = e->rescaling + column;
    intv bias = read_lanes_int(table, columns);
    intv multiplier = read_lanes_int(table + e->rescaling_stride, columns);
    intv shift = read_lanes_int(table + 2 * e->rescaling_stride, columns);
    global ELEMENT(output) *to = e->output + (row * e->output_stride + column);
#pragma unroll
    for (int i = 0; i < EPILOGUE_ROWS; i++, to += e->output_stride) {
        intv value =
            shift_rounding(multiply_fraction(CONVERT(int, sums[i]) + bias, multiplier), shift);
        value = LARGER(value, (intv)(e->levels.y));
        value = SMALLER(value, (intv)(e->levels.z)) + e->levels.x;
        if (i == 0 || i < rows)
            WRITE(lanes, output)(CONVERT(output_TYPE, value), to, columns);
    }
}

#endif
