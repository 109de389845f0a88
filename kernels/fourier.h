// Complex numbers, as pairs of floats.
#ifndef FOURIER_H
#define FOURIER_H

#include "grid.h"

#define LOAD_COMPLEX(name, from) (float2)(LOAD_ONE(name, from), LOAD_ONE(name, (from) + 1))
#define STORE_COMPLEX(name, value, to)                                                             \
    (STORE_ONE(name, (value).x, to), STORE_ONE(name, (value).y, (to) + 1))

// `roots` holds exp(-2 pi i k / n) for each k below n, which the host works out exactly.
HELPER float2 turn(float2 value, const global float *roots, int k) {
    float2 root = ((const global float2 *)roots)[k];
    return (float2)(value.x * root.x - value.y * root.y, value.x * root.y + value.y * root.x);
}

HELPER float2 times_minus_i(float2 value) {
    return (float2)(value.y, -value.x);
}

#endif
