// The part of CLBlast's C interface that the benchmark calls, declared here so that neither its
// headers nor its library are needed to build. OpenCL handles are plain pointers, and every
// routine returns 0 or an error code.
#ifndef BENCH_CLBLAST_H
#define BENCH_CLBLAST_H

#include <stdbool.h>
#include <stddef.h>

enum {
    CLBLAST_ROW_MAJOR = 101,
    CLBLAST_COLUMN_MAJOR = 102,
    CLBLAST_AS_STORED = 111,
    CLBLAST_TRANSPOSED = 112,
    CLBLAST_CROSS_CORRELATION = 151,
};

typedef int clblast_gemv(int layout, int transpose, size_t rows, size_t columns, float alpha,
                         void *a, size_t a_offset, size_t a_leading, void *x, size_t x_offset,
                         size_t x_step, float beta, void *y, size_t y_offset, size_t y_step,
                         void **queue, void **event);

// With a NULL `scratch`, it allocates what it needs on each call.
typedef int clblast_gemm(int layout, int transpose_a, int transpose_b, size_t m, size_t n, size_t k,
                         float alpha, void *a, size_t a_offset, size_t a_leading, void *b,
                         size_t b_offset, size_t b_leading, float beta, void *c, size_t c_offset,
                         size_t c_leading, void **queue, void **event, void *scratch);

typedef int clblast_gemm_scratch(int layout, int transpose_a, int transpose_b, size_t m, size_t n,
                                 size_t k, size_t a_offset, size_t a_leading, size_t b_offset,
                                 size_t b_leading, size_t c_offset, size_t c_leading, void **queue,
                                 size_t *bytes);

typedef int clblast_gemm_batched(int layout, int transpose_a, int transpose_b, size_t m, size_t n,
                                 size_t k, float alpha, void *a, size_t a_offset, size_t a_leading,
                                 size_t a_stride, void *b, size_t b_offset, size_t b_leading,
                                 size_t b_stride, float beta, void *c, size_t c_offset,
                                 size_t c_leading, size_t c_stride, size_t batch, void **queue,
                                 void **event);

// How im2col and Convgemm describe an image, in NCHW, and the windows over it.
#define CLBLAST_WINDOWS                                                                            \
    int mode, size_t channels, size_t height, size_t width, size_t window_height,                  \
        size_t window_width, size_t pad_height, size_t pad_width, size_t stride_height,            \
        size_t stride_width, size_t dilation_height, size_t dilation_width

typedef int clblast_im2col(CLBLAST_WINDOWS, void *image, size_t image_offset, void *patches,
                           size_t patches_offset, void **queue, void **event);

typedef int clblast_convgemm(CLBLAST_WINDOWS, size_t output_channels, size_t batch, void *image,
                             size_t image_offset, void *filter, size_t filter_offset, void *output,
                             size_t output_offset, void **queue, void **event);

// Replaces a kernel's tuning parameters on a device, all of them at once.
enum { CLBLAST_SINGLE_PRECISION = 32 };
typedef int clblast_override(void *device, const char *kernel, int precision, size_t count,
                             const char **names, const size_t *values);

typedef struct clblast {
    clblast_gemv *gemv;
    clblast_gemm *gemm;
    clblast_gemm_scratch *gemm_scratch;
    clblast_gemm_batched *gemm_batched;
    clblast_im2col *im2col;
    clblast_convgemm *convgemm;
    clblast_override *override; // NULL if the library lacks it.
} clblast;

// Opens the library that CLEAT_CLBLAST_LIBRARY names, or else the installed one. If there is none,
// it says so on stderr.
bool clblast_open(clblast *routines);

#endif
