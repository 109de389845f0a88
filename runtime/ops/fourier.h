// Fourier transforms. A complex tensor is float32, with a last axis of 2.
#ifndef CT_OPS_FOURIER_H
#define CT_OPS_FOURIER_H

#include "ops/operator.h"

enum { CT_MAX_FOURIER_LENGTH = 1 << 24 };

// Serves both operators.
typedef struct ct_fourier_desc {
    size_t struct_size;
    const char *name;
} ct_fourier_desc;
#define CT_FOURIER(...) CLEAT_DESCRIPTOR(ct_fourier_desc, __VA_ARGS__)

// From real [batch, height, width] to complex [batch, height, width / 2 + 1, 2]. The height and
// width are powers of two, and the width is at least 2.
extern const ct_operator ct_rfft2d_op;

// The absolute values of complex numbers, without their last axis.
extern const ct_operator ct_magnitude_op;

#endif
