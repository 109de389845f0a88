// What follows a sum of products, in the kernel that made it:
//   output = activation(alpha * sum + bias + beta * residual)
// The residual may have fewer columns than the output, or none; the rest count as 0.
//   SLOPES         1 if the activation is a PReLU with a slope for each column
//   EPILOGUE_ROWS  the rows that store_results takes at once; the kernel's file defines it
#ifndef EPILOGUE_H
#define EPILOGUE_H

#include "activation.h"

// `factors` is alpha, beta and the activation's two parameters. The residual may be the output.
#define EPILOGUE_PARAMETERS                                                                        \
    OUTPUT(output), INPUT(residual), SOURCE(bias), SOURCE(slopes), int residual_columns,           \
        float4 factors

typedef struct epilogue {
    global float *output;
    const global float *residual, *bias, *slopes;
    int output_stride, residual_stride, residual_columns;
    float4 factors;
} epilogue;

#define DECLARE_EPILOGUE(name)                                                                     \
    const epilogue name = {DATA(output),   DATA(residual),   DATA(bias),       DATA(slopes),       \
                           STRIDE(output), STRIDE(residual), residual_columns, factors}

// Finishes one vector of columns in EPILOGUE_ROWS neighbouring rows. `rows` and `columns` count
// from the first of each to the end of the product, and are at least 1.
HELPER void store_results(const epilogue *e, floatv sums[EPILOGUE_ROWS], int row, int rows,
                          int column, int columns) {
    floatv bias = load_lanes(e->bias + column, columns);
#pragma unroll
    for (int i = 0; i < EPILOGUE_ROWS; i++)
        sums[i] = sums[i] * e->factors.x + bias;
    if (column < e->residual_columns) {
        const global float *from = e->residual + (row * e->residual_stride + column);
        int count = min(columns, e->residual_columns - column);
#pragma unroll
        for (int i = 0; i < EPILOGUE_ROWS; i++, from += i < rows ? e->residual_stride : 0)
            sums[i] += e->factors.y * load_lanes(from, count);
    }
#if SLOPES
    floatv slopes = load_lanes(e->slopes + column, columns);
#define FINISH(value) prelu(value, slopes)
#else
#define FINISH(value) ACTIVATION(value, e->factors.zw)
#endif
    global float *to = e->output + (row * e->output_stride + column);
#pragma unroll
    for (int i = 0; i < EPILOGUE_ROWS; i++, to += e->output_stride)
        if (i == 0 || i < rows)
            store_lanes(FINISH(sums[i]), to, columns);
}

#endif
