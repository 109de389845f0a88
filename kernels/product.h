// The arguments that GEMM and convolution kernels share. Both are a batch of matrix products.
//
// In a convolution a row is an output pixel, the depth runs over the window's taps with each tap's
// channels, and the batch is the groups. The rows of the left matrix are read from the image as
// they are needed.
//   WINDOWED  1 for a convolution, 0 where the left matrix is the input as it stands
#ifndef PRODUCT_H
#define PRODUCT_H

#include "epilogue.h"
#include "window.h"

#if WINDOWED
#define PRODUCT_WINDOW , WINDOW_PARAMETERS
#else
#define PRODUCT_WINDOW
#endif
#define PRODUCT_PARAMETERS                                                                         \
    int4 product_sizes, int4 product_steps, SOURCE(input), SOURCE(weights),                        \
        EPILOGUE_PARAMETERS PRODUCT_WINDOW

typedef struct product {
    int rows, columns, depth, tap_channels;
    // From one member of the batch to the next: in floats, then in the output's rows and columns.
    int input_step, weights_step, row_step, column_step;
} product;

#define DECLARE_PRODUCT(name)                                                                      \
    const product name = {product_sizes.x, product_sizes.y, product_sizes.z, product_sizes.w,      \
                          product_steps.x, product_steps.y, product_steps.z, product_steps.w}

#endif
