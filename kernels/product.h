// The arguments that GEMM and convolution kernels share. Both are a batch of matrix products.
//
// In a convolution a row is an output pixel, the depth runs over the window's taps with each tap's
// channels, and the batch is the groups. The rows of the left matrix are read from the image as
// they are needed.
//
// Quantised factors are only shifted as they are read; the epilogue has their scales.
//   WINDOWED   1 for a convolution, 0 where the left matrix is the input as it stands
//   HALF_MATH  1 if both factors are halves, and short runs of their products add up as halves
#ifndef PRODUCT_H
#define PRODUCT_H

#include "epilogue.h"
#include "window.h"

#if WINDOWED
#define PRODUCT_WINDOW , WINDOW_PARAMETERS
#else
#define PRODUCT_WINDOW
#endif
#if HALF_MATH
#define PRODUCT_FAULTS FAULTS,
#else
#define PRODUCT_FAULTS
#endif
#define PRODUCT_PARAMETERS                                                                         \
    int4 product_sizes, int4 product_steps, SOURCE(input), SOURCE(weights),                        \
        PRODUCT_FAULTS EPILOGUE_PARAMETERS PRODUCT_WINDOW

typedef struct product {
    int rows, columns, depth, tap_channels;
    // From one member of the batch to the next: in elements, then in the output's rows and columns.
    int input_step, weights_step, row_step, column_step;
    float2 input_mapping, weights_mapping;
} product;

#define DECLARE_PRODUCT(name)                                                                      \
    const product name = {product_sizes.x, product_sizes.y, product_sizes.z, product_sizes.w,      \
                          product_steps.x, product_steps.y, product_steps.z, product_steps.w,      \
                          MAPPING(input),  MAPPING(weights)}

// Lets a helper load the factors.
#define USE_FACTORS(p)                                                                             \
    const float2 input_mapping = (p)->input_mapping, weights_mapping = (p)->weights_mapping;       \
    (void)input_mapping, (void)weights_mapping

typedef const global ELEMENT(input) * left_pointer;
typedef const global ELEMENT(weights) * right_pointer;

// A tile fetches its factors, and multiplies them once they are ready. A GPU waits for a load only
// where its value is first used.
#if HALF_MATH
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define FACTOR half
#define FETCHED(name) half
#define FETCHED_VECTOR(name) factorv
#define FETCH_one(from) (*(const global half *)(from))
#define FETCH_packed(from) (*(const global factorv *)(from))
#define FETCH_vector(from)                                                                         \
    (ALIGNED ? FETCH_packed(from) : JOIN(vload, VEC)(0, (const global half *)(from)))
#define FETCH(how, name) FETCH_##how
#define READY(name, value) (value)
#define READY_ONE(name, value) (value)

// A run that overflowed leaves its mark here, before an activation can hide it.
HELPER void check_sums(const floatv *sums, int count, FAULTS) {
    floatv marks = 0.0f;
#pragma unroll
    for (int i = 0; i < count; i++)
        marks += sums[i] * 0.0f;
    if (any_lane(marks != 0.0f))
        faults[FAULT_OVERFLOW] = 1;
}
#else
#define FACTOR float
#define FETCHED RAW
#define FETCHED_VECTOR RAW_VECTOR
#define FETCH READ
#define READY DECODE
#define READY_ONE DECODE_ONE
#define check_sums(sums, count, faults)
#endif
typedef FACTOR factor;
typedef VECTOR_OF(FACTOR) factorv;

#endif
