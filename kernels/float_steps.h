// The sums of register_tile.cl, as floats.
//   UNROLL       steps along the depth for each pass of the inner loop
//   ROW_VECTORS  1 to load those steps of a row as one vector; UNROLL is then VEC
//   STAGE        1 to convert stretches of the rows to floats, as vectors, before they are used
#ifndef FLOAT_STEPS_H
#define FLOAT_STEPS_H

#include "product.h"

// The steps that are staged, or that add up as halves, at once.
#if HALF_MATH
#define STRETCH 16
#else
#define STRETCH 128
#endif

typedef floatv tile[TILE_VECTORS][TILE_M];
typedef factorv factor_tile[TILE_VECTORS][TILE_M];

HELPER void add_step(factor_tile sums, const product *p, const factor *left, right_pointer b) {
    USE_FACTORS(p);
    factorv right[TILE_VECTORS];
#pragma unroll
    for (int j = 0; j < TILE_VECTORS; j++)
        right[j] = READY(weights, FETCH(packed, weights)(b + j * VEC));
#pragma unroll
    for (int i = 0; i < TILE_M; i++)
#pragma unroll
        for (int j = 0; j < TILE_VECTORS; j++)
            sums[j][i] += left[i] * right[j];
}

HELPER void add_scalar_step(factor_tile sums, const product *p, const row_pointers a, size_t k,
                            right_pointer b) {
    USE_FACTORS(p);
    factor left[TILE_M];
#pragma unroll
    for (int i = 0; i < TILE_M; i++)
        left[i] = READY_ONE(input, FETCH(one, input)(a[i] + k));
    add_step(sums, p, left, b + k * PANEL_WIDTH);
}

// Adds the products of each row's elements from `k` up to `end` with those rows of the panel.
HELPER void add_steps(factor_tile sums, const product *p, const row_pointers a, right_pointer b,
                      int k, int end) {
    USE_FACTORS(p);
    for (; !STAGE && k + UNROLL <= end; k += UNROLL) {
#if ROW_VECTORS
        factor left[VEC][TILE_M];
#pragma unroll
        for (int i = 0; i < TILE_M; i++) {
            factorv run = READY(input, FETCH(vector, input)(a[i] + k));
            left[0][i] = run.s0, left[1][i] = run.s1, left[2][i] = run.s2, left[3][i] = run.s3;
#if VEC == 8
            left[4][i] = run.s4, left[5][i] = run.s5, left[6][i] = run.s6, left[7][i] = run.s7;
#endif
        }
#pragma unroll
        for (int step = 0; step < VEC; step++)
            add_step(sums, p, left[step], b + (k + step) * PANEL_WIDTH);
#else
#pragma unroll
        for (int step = 0; step < UNROLL; step++)
            add_scalar_step(sums, p, a, (size_t)k + step, b);
#endif
    }
#if STAGE || (UNROLL > 1 && !ALIGNED)
    for (; k < end; k++)
        add_scalar_step(sums, p, a, k, b);
#endif
}

#if STAGE
// `length` is a multiple of VEC, and at most STRETCH.
HELPER void add_staged(tile sums, const product *p, const row_pointers a, right_pointer b,
                       int first, int length) {
    USE_FACTORS(p);
    floatv staged[TILE_M][STRETCH / VEC];
    for (int k = 0; k < length; k += VEC)
#pragma unroll
        for (int i = 0; i < TILE_M; i++)
            staged[i][(uint)k / VEC] = LOAD_VECTOR(input, a[i] + (first + k));
    b += first * PANEL_WIDTH;
    for (size_t k = 0; k < length; k += 2) {
#pragma unroll
        for (int step = 0; step < 2; step++, b += PANEL_WIDTH) {
            float left[TILE_M];
#pragma unroll
            for (int i = 0; i < TILE_M; i++)
                left[i] = ((const float *)staged[i])[k + step];
            add_step(sums, p, left, b);
        }
    }
}
#endif

// Adds the products of `length` elements of each row with as many rows of the panel.
HELPER void add_run(tile sums, const product *p, const row_pointers a, right_pointer b,
                    int length) {
#if HALF_MATH
    for (int k = 0; k < length; k += STRETCH) {
        factor_tile part;
#pragma unroll
        for (int i = 0; i < TILE_M * TILE_VECTORS; i++)
            part[i / TILE_M][i % TILE_M] = 0;
        add_steps(part, p, a, b, k, min(k + STRETCH, length));
#pragma unroll
        for (int i = 0; i < TILE_M * TILE_VECTORS; i++)
            sums[i / TILE_M][i % TILE_M] += CONVERT(float, part[i / TILE_M][i % TILE_M]);
    }
#elif STAGE
    int whole = length & -VEC;
    for (int k = 0; k < whole; k += STRETCH)
        add_staged(sums, p, a, b, k, min(STRETCH, whole - k));
    add_steps(sums, p, a, b, whole, length);
#else
    add_steps(sums, p, a, b, 0, length);
#endif
}

// Clears the sums, and finds the first weights of the tile at that place in that panel.
HELPER right_pointer start_tile(tile sums, const product *p, right_pointer weights, int panel,
                                int place) {
#pragma unroll
    for (int i = 0; i < TILE_M * TILE_VECTORS; i++)
        sums[i / TILE_M][i % TILE_M] = 0.0f;
    return weights + (panel * p->depth * PANEL_WIDTH + place * TILE_N);
}

#endif
