// What follows a sum of products, in the kernel that made it:
//   output = activation(alpha * sum + bias + beta * residual)
// The residual may have fewer columns than the output, or none; the rest count as 0.
//   LATE_RESIDUAL  1 if the residual is added after the activation instead
//   SCALES         1 if alpha is a vector, with a factor for each column
//   SLOPES         1 if the activation is a PReLU with a slope for each column
//   REQUANTISE     1 for the integer arithmetic of requantise.h in place of all that
//   EPILOGUE_ROWS  the rows that store_results takes at once; the kernel's file defines it
//
// store_results finishes one vector of columns in EPILOGUE_ROWS neighbouring rows. `rows` and
// `columns` count from the first of each to the end of the product, and are at least 1.
#ifndef EPILOGUE_H
#define EPILOGUE_H

#include "activation.h"

#if REQUANTISE
#include "requantise.h"
#else

#if SCALES
#define SCALES_PARAMETER FLAT_SOURCE(scales),
#define SCALES_FIELD , DATA(scales)
#else
#define SCALES_PARAMETER
#define SCALES_FIELD , 0
#endif
#if SLOPES
#define SLOPES_PARAMETER FLAT_SOURCE(slopes),
#define SLOPES_FIELD , DATA(slopes), MAPPING(slopes)
#else
#define SLOPES_PARAMETER
#define SLOPES_FIELD
#endif

// `factors` is alpha, beta and the activation's two parameters. The residual may be the output.
#define EPILOGUE_PARAMETERS                                                                        \
    OUTPUT(output), INPUT(residual), FLAT_SOURCE(bias),                                            \
        SCALES_PARAMETER SLOPES_PARAMETER int residual_columns, float4 factors

typedef struct epilogue {
    global ELEMENT(output) * output;
    const global ELEMENT(residual) * residual;
    const global ELEMENT(bias) * bias;
    global int *faults;
    float2 output_mapping, residual_mapping, bias_mapping;
    int output_stride, residual_stride, residual_columns;
    float4 factors;
    const global float *scales;
#if SLOPES
    const global ELEMENT(slopes) * slopes;
    float2 slopes_mapping;
#endif
} epilogue;

#define DECLARE_EPILOGUE(name)                                                                     \
    const epilogue name = {DATA(output),                                                           \
                           DATA(residual),                                                         \
                           DATA(bias),                                                             \
                           FAULTS_OF(output),                                                      \
                           MAPPING(output),                                                        \
                           MAPPING(residual),                                                      \
                           MAPPING(bias),                                                          \
                           STRIDE(output),                                                         \
                           STRIDE(residual),                                                       \
                           residual_columns,                                                       \
                           factors SCALES_FIELD SLOPES_FIELD}

HELPER void add_residual(const epilogue *e, floatv sums[EPILOGUE_ROWS], int row, int rows,
                         int column, int columns) {
    if (column >= e->residual_columns)
        return;
    const float2 residual_mapping = e->residual_mapping;
    (void)residual_mapping;
    const global ELEMENT(residual) *from = e->residual + (row * e->residual_stride + column);
    int count = min(columns, e->residual_columns - column);
#pragma unroll
    for (int i = 0; i < EPILOGUE_ROWS; i++, from += i < rows ? e->residual_stride : 0)
        sums[i] += e->factors.y * LOAD_PRESENT(residual, from, count);
}

HELPER void store_results(const epilogue *e, floatv sums[EPILOGUE_ROWS], int row, int rows,
                          int column, int columns) {
    const float2 output_mapping = e->output_mapping, bias_mapping = e->bias_mapping;
    global int *output_faults = e->faults;
    (void)output_mapping, (void)bias_mapping, (void)output_faults;
    floatv bias = LOAD_LANES(bias, e->bias + column, columns);
    floatv alpha = SCALES ? read_lanes_float(e->scales + column, columns) : (floatv)(e->factors.x);
#pragma unroll
    for (int i = 0; i < EPILOGUE_ROWS; i++)
        sums[i] = sums[i] * alpha + bias;
#if !LATE_RESIDUAL
    add_residual(e, sums, row, rows, column, columns);
#endif
#if SLOPES
    const float2 slopes_mapping = e->slopes_mapping;
    (void)slopes_mapping;
    floatv slopes = LOAD_LANES(slopes, e->slopes + column, columns);
#define ACTIVATE(value) prelu(value, slopes)
#else
#define ACTIVATE(value) ACTIVATION(value, e->factors.zw)
#endif
#if LATE_RESIDUAL
#pragma unroll
    for (int i = 0; i < EPILOGUE_ROWS; i++)
        sums[i] = ACTIVATE(sums[i]);
    add_residual(e, sums, row, rows, column, columns);
#define FINISH(value) (value)
#else
#define FINISH ACTIVATE
#endif
    global ELEMENT(output) *to = e->output + (row * e->output_stride + column);
#pragma unroll
    for (int i = 0; i < EPILOGUE_ROWS; i++, to += e->output_stride)
        if (i == 0 || i < rows)
            STORE_LANES(output, FINISH(sums[i]), to, columns);
}

#endif
#endif
