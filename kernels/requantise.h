// The epilogue of a convolution between 8-bit tensors. It rounds twice, exactly as TFLite's
// reference kernels do, because a deep network grows any difference in the last bit into noise.
//
// The sums are integers, held in floats because GPUs multiply those fastest. They are exact up to
// 2^24, and beyond that err by far less than a step of the output.
#ifndef REQUANTISE_H
#define REQUANTISE_H

#include "rescale.h"
#include "tensor.h"

// The rows of `rescaling` are the bias, and the multiplier and shift of rescale.h. A
// negative shift goes the other way, before the multiplication.
// `levels` holds the output's zero, and its least and greatest values.
#define EPILOGUE_PARAMETERS OUTPUT(output), SOURCE(rescaling), int4 levels

typedef struct epilogue {
    global ELEMENT(output) * output;
    const global int *rescaling;
    int output_stride, rescaling_stride;
    int4 levels;
} epilogue;

#define DECLARE_EPILOGUE(name)                                                                     \
    const epilogue name = {DATA(output), DATA(rescaling), STRIDE(output), STRIDE(rescaling), levels}

HELPER void store_results(const epilogue *e, floatv sums[EPILOGUE_ROWS], int row, int rows,
                          int column, int columns) {
    const global int *table = e->rescaling + column;
    intv bias = read_lanes_int(table, columns);
    intv multiplier = read_lanes_int(table + e->rescaling_stride, columns);
    intv shift = read_lanes_int(table + 2 * e->rescaling_stride, columns);
    intv raise = LARGER(-shift, (intv)(0));
    global ELEMENT(output) *to = e->output + (row * e->output_stride + column);
#pragma unroll
    for (int i = 0; i < EPILOGUE_ROWS; i++, to += e->output_stride) {
        intv value =
            scale_down((CONVERT(int, sums[i]) + bias) << raise, multiplier, shift + raise) +
            e->levels.x;
        value = LARGER(value, (intv)(e->levels.y));
        value = SMALLER(value, (intv)(e->levels.z));
        if (i == 0 || i < rows)
            WRITE(lanes, output)(CONVERT(output_TYPE, value), to, columns);
    }
}

#endif
