// The epilogue of a convolution between 8-bit tensors. It rounds twice, exactly as TFLite's
// reference kernels do, because a deep network grows any difference in the last bit into noise.
//
// The sums are integers, held in floats because GPUs multiply those fastest. They are exact up to
// 2^24, and beyond that err by far less than a step of the output.
//   SECOND_STAGE  1 if more may follow the rounding. The residual's stride says what, so that all
//                 share a program: nothing for 0, a look-up for -1, and otherwise an 8-bit sum
#ifndef REQUANTISE_H
#define REQUANTISE_H

#include "rescale.h"
#include "tensor.h"

// The three rows of `rescaling` are the bias, and the multiplier and shift of rescale.h. A
// negative shift goes the other way, before the multiplication. A look-up's 256 bytes follow them.
// For a residual there are four int4 instead: the rescalings of the sum and of its two terms, then
// the sum's levels and the residual's columns.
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

// A CPU's compiler is slow with the second stage's loops unrolled, so they work on a copy of the
// tile, which leaves the tile itself in registers.
HELPER void copy_rows(intv to[EPILOGUE_ROWS], const intv from[EPILOGUE_ROWS]) {
#pragma unroll
    for (int i = 0; i < EPILOGUE_ROWS; i++)
        to[i] = from[i];
}

HELPER void add_residual(const epilogue *e, intv values[EPILOGUE_ROWS], int row, int rows,
                         int column, int columns) {
    const global int4 *numbers = (const global int4 *)(e->rescaling + 3 * e->levels.w);
    const int4 sum = numbers[0], own = numbers[1], other = numbers[2], limits = numbers[3];
    // Past its last column, the residual's first is read and then ignored.
    int count = min(columns, limits.z - column);
    const global ELEMENT(residual) *from =
        e->residual + (row * e->residual_stride + (count > 0 ? column : 0));
#if CPU
#pragma unroll 1
#else
#pragma unroll
#endif
    for (int i = 0; i < EPILOGUE_ROWS; i++, from += i < rows ? e->residual_stride : 0) {
        intv term = CONVERT(int, READ(lanes, residual)(from, max(count, 1)));
        term = rescale_operand(LANE_INDICES < count ? term : (intv)(other.x), other, true);
        term += rescale_operand(values[i], own, true);
        values[i] = limit_levels(rescale_result(term, sum), limits.xy);
    }
}

#define LOOK_UP_1(table, index) (table)[index]
#define LOOK_UP_4(table, i) (int4)((table)[i.s0], (table)[i.s1], (table)[i.s2], (table)[i.s3])
#define LOOK_UP_8(table, i) (int8)(LOOK_UP_4(table, i.lo), LOOK_UP_4(table, i.hi))
#define LOOK_UP_16(table, i) (int16)(LOOK_UP_8(table, i.lo), LOOK_UP_8(table, i.hi))

HELPER void look_up(const epilogue *e, intv values[EPILOGUE_ROWS]) {
    const global ELEMENT(output) *table =
        (const global ELEMENT(output) *)(e->rescaling + 3 * e->levels.w);
#if CPU
#pragma unroll 1
#else
#pragma unroll
#endif
    for (int i = 0; i < EPILOGUE_ROWS; i++) {
        intv bytes = values[i] & 0xff;
        values[i] = JOIN(LOOK_UP_, VEC)(table, bytes);
    }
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
#if SECOND_STAGE
    if (e->residual_stride != 0) {
        intv copy[EPILOGUE_ROWS];
        copy_rows(copy, sums);
        if (e->residual_stride < 0)
            look_up(e, copy);
        else
            add_residual(e, copy, row, rows, column, columns);
        copy_rows(sums, copy);
    }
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
