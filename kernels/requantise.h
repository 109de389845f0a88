// The epilogue of a convolution between 8-bit tensors. It rounds twice, exactly as TFLite's
// reference kernels do, because a deep network grows any difference in the last bit into noise.
//
// The sums are integers, held in floats because GPUs multiply those fastest. They are exact up to
// 2^24, and beyond that err by far less than a step of the output.
//   RESIDUAL  1 if a residual may be added to the rounded result, as an 8-bit sum of its own would
//             do it. A stride of 0 says that there is none, so that both share a program.
#ifndef REQUANTISE_H
#define REQUANTISE_H

#include "rescale.h"
#include "tensor.h"

// The three rows of `rescaling` are the bias, and the multiplier and shift of rescale.h. A
// negative shift goes the other way, before the multiplication. Four int4 follow for a residual:
// the rescalings of the sum and of its two terms, then the sum's levels and the residual's columns.
// `levels` holds the product's zero, its least and greatest values, and the stride of those rows.
#define EPILOGUE_PARAMETERS OUTPUT(output), INPUT(residual), FLAT_SOURCE(rescaling), int4 levels

typedef struct epilogue {
    global ELEMENT(output) * output;
    const global ELEMENT(residual) * residual;
    const global int *rescaling;
    int output_stride, residual_stride;
    int4 levels;
} epilogue;

#define DECLARE_EPILOGUE(name)                                                                     \
    const epilogue name = {DATA(output),   DATA(residual),   DATA(rescaling),                      \
                           STRIDE(output), STRIDE(residual), levels}

HELPER void add_residual(const epilogue *e, intv values[EPILOGUE_ROWS], int row, int rows,
                         int column, int columns) {
    const global int4 *numbers = (const global int4 *)(e->rescaling + 3 * e->levels.w);
    const int4 sum = numbers[0], own = numbers[1], other = numbers[2], limits = numbers[3];
    // Past its last column, the residual's first is read and then ignored.
    int count = min(columns, limits.z - column);
    const global ELEMENT(residual) *from =
        e->residual + (row * e->residual_stride + (count > 0 ? column : 0));
    // A CPU's compiler is slow with this loop unrolled. The copy keeps `values` in
    // registers all the same.
    intv copy[EPILOGUE_ROWS];
#pragma unroll
    for (int i = 0; i < EPILOGUE_ROWS; i++)
        copy[i] = values[i];
#if CPU
#pragma unroll 1
#else
#pragma unroll
#endif
    for (int i = 0; i < EPILOGUE_ROWS; i++, from += i < rows ? e->residual_stride : 0) {
        intv term = CONVERT(int, READ(lanes, residual)(from, max(count, 1)));
        term = rescale_operand(LANE_INDICES < count ? term : (intv)(other.x), other, true);
        term += rescale_operand(copy[i], own, true);
        copy[i] = limit_levels(rescale_result(term, sum), limits.xy);
    }
#pragma unroll
    for (int i = 0; i < EPILOGUE_ROWS; i++)
        values[i] = copy[i];
}

// As store_results, for sums that are already integers.
HELPER void store_integer_results(const epilogue *e, intv sums[EPILOGUE_ROWS], int row, int rows,
                                  int column, int columns) {
    const global int *table = e->rescaling + column;
    intv bias = read_lanes_int(table, columns);
    intv multiplier = read_lanes_int(table + e->levels.w, columns);
    intv shift = read_lanes_int(table + 2 * e->levels.w, columns);
    intv raise = LARGER(-shift, (intv)(0));
#pragma unroll
    for (int i = 0; i < EPILOGUE_ROWS; i++)
        sums[i] = limit_levels(scale_down((sums[i] + bias) << raise, multiplier, shift + raise) +
                                   e->levels.x,
                               e->levels.yz);
#if RESIDUAL
    if (e->residual_stride)
        add_residual(e, sums, row, rows, column, columns);
#endif
    global ELEMENT(output) *to = e->output + (row * e->output_stride + column);
#pragma unroll
    for (int i = 0; i < EPILOGUE_ROWS; i++, to += e->output_stride)
        if (i == 0 || i < rows)
            WRITE(lanes, output)(CONVERT(output_TYPE, sums[i]), to, columns);
}

HELPER void store_results(const epilogue *e, floatv sums[EPILOGUE_ROWS], int row, int rows,
                          int column, int columns) {
    intv integers[EPILOGUE_ROWS];
#pragma unroll
    for (int i = 0; i < EPILOGUE_ROWS; i++)
        integers[i] = CONVERT(int, sums[i]);
    store_integer_results(e, integers, row, rows, column, columns);
}

#endif
