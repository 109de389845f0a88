// The sums of register_tile.cl as exact integers, on a CPU. Bytes become shorts, less their zero
// points, and are multiplied and added in pairs, which is one instruction on x86.
//
// A panel holds two steps of each column side by side. Every run is a multiple of 8 steps.
#ifndef PAIR_STEPS_H
#define PAIR_STEPS_H

#include "product.h"

#define STRETCH 256

// These may have 32 lanes, which OpenCL's own types do not.
#define PAIRS_OF(type) type __attribute__((ext_vector_type(2 * VEC)))
typedef PAIRS_OF(weights_TYPE) byte_pairs;
typedef PAIRS_OF(short) short_pairs;
typedef intv tile[TILE_VECTORS][TILE_M];
typedef union staged_row {
    short8 eights[STRETCH / 8];
    short16 sixteens[STRETCH / 16];
    int pairs[STRETCH / 2];
} staged_row;

#define DEFINE_STAGING(N)                                                                          \
    typedef JOIN(input_TYPE, N) __attribute__((aligned(1))) bytes##N;                              \
    HELPER short##N stage##N(left_pointer from, short zero) {                                      \
        return __builtin_convertvector(*(const global bytes##N *)from, short##N) - zero;           \
    }
DEFINE_STAGING(8)
DEFINE_STAGING(16)

HELPER right_pointer start_tile(tile sums, const product *p, right_pointer weights, int panel,
                                int place) {
#pragma unroll
    for (int i = 0; i < TILE_M * TILE_VECTORS; i++)
        sums[i / TILE_M][i % TILE_M] = 0;
    return weights + (panel * p->depth * PANEL_WIDTH + place * TILE_N * 2);
}

// LLVM seldom finds that instruction in the plain form.
#if defined(__AVX2__)
#define MULTIPLY_8(a, b) __builtin_ia32_pmaddwd256(a, b)
#elif defined(__SSE2__)
#define MULTIPLY_8(a, b)                                                                           \
    (int8)(__builtin_ia32_pmaddwd128((a).lo, (b).lo), __builtin_ia32_pmaddwd128((a).hi, (b).hi))
#else
#define MULTIPLY_8(a, b)                                                                           \
    (convert_int8((a).even) * convert_int8((b).even) +                                             \
     convert_int8((a).odd) * convert_int8((b).odd))
#endif
#ifdef __AVX512BW__
#define MULTIPLY_16(a, b) __builtin_ia32_pmaddwd512(a, b)
#else
#define MULTIPLY_16(a, b) (int16)(MULTIPLY_8((a).lo, (b).lo), MULTIPLY_8((a).hi, (b).hi))
#endif

HELPER void add_pair(tile sums, const staged_row *rows, size_t pair, right_pointer b, short zero) {
    short_pairs right[TILE_VECTORS];
#pragma unroll
    for (int j = 0; j < TILE_VECTORS; j++)
        right[j] = __builtin_convertvector(((const global byte_pairs *)b)[j], short_pairs) - zero;
#pragma unroll
    for (int i = 0; i < TILE_M; i++) {
        short_pairs left = __builtin_astype((intv)(rows[i].pairs[pair]), short_pairs);
#pragma unroll
        for (int j = 0; j < TILE_VECTORS; j++)
            sums[j][i] += JOIN(MULTIPLY_, VEC)(left, right[j]);
    }
}

// Adds the products of `length` elements of each row with as many steps of the panel.
HELPER void add_run(tile sums, const product *p, const row_pointers a, right_pointer b,
                    int length) {
    short input_zero = p->input_mapping.y, weights_zero = p->weights_mapping.y;
    staged_row rows[TILE_M];
    for (int first = 0; first < length; first += STRETCH) {
        size_t steps = min(STRETCH, length - first), k = 0;
#pragma unroll 1
        for (; k + 16 <= steps; k += 16)
#pragma unroll
            for (int i = 0; i < TILE_M; i++)
                rows[i].sixteens[k / 16] = stage16(a[i] + first + k, input_zero);
        if (k < steps)
#pragma unroll
            for (int i = 0; i < TILE_M; i++)
                rows[i].eights[k / 8] = stage8(a[i] + first + k, input_zero);
#pragma unroll 1
        for (size_t pair = 0; pair < steps / 2; pair++, b += 2 * PANEL_WIDTH)
            add_pair(sums, rows, pair, b, weights_zero);
    }
}

#endif
