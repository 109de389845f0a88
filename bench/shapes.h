// The shapes that cleat-bench times.
#ifndef BENCH_SHAPES_H
#define BENCH_SHAPES_H

#include <cleat/cleat.h>

// Each of the `batch` products is [m, k] times [k, n], and has operands of its own.
typedef struct gemm_shape {
    int m, n, k;
    int batch;
    bool transpose_a, transpose_b;
} gemm_shape;

typedef struct image_shape {
    int batch, height, width, channels;
} image_shape;

// The window is square, and the padding is SAME.
typedef struct conv_shape {
    image_shape input;
    int output_channels, window, stride, groups;
} conv_shape;

// Likewise. A window of 0 is the whole image. An average leaves the padding out.
typedef struct pool_shape {
    image_shape input;
    int window, stride;
    cleat_pooling pooling;
} pool_shape;

typedef enum elementwise_kind {
    ELEMENTWISE_ACTIVATION,
    ELEMENTWISE_SOFTMAX, // Along each row.
    ELEMENTWISE_ADD_ROW, // One run-time row, added to every row.
} elementwise_kind;

typedef struct elementwise_shape {
    int rows, columns;
    elementwise_kind kind;
    cleat_activation activation;
} elementwise_shape;

// A row of a suite's table. The row after the last has no name.
typedef struct workload {
    const char *name;
    union {
        gemm_shape gemm;
        conv_shape conv;
        pool_shape pool;
        elementwise_shape elementwise;
    };
    bool quick; // --quick runs it.
} workload;

extern const workload gemm_workloads[];
extern const workload conv_workloads[];
extern const workload pool_workloads[];
extern const workload activation_workloads[];

#endif
