// The sums of register_tile.cl as exact integers, from instructions that multiply and add four
// pairs of bytes. Every run of the left matrix is whole, aligned words, and VEC is 4.
//
// A word of a panel is four steps of one column, and a row of the columns' totals comes first. The
// bytes are multiplied as they are stored, with the zero points taken off afterwards:
//   sum (a - A)(w - W) = sum a w - W sum a - A sum (w - W)
//   DOT         arm, arm_accumulate, khronos or ptx
//   WIDE_RUNS   1 if every run is also whole, aligned vectors of four words
#ifndef DOT_STEPS_H
#define DOT_STEPS_H

#include "product.h"

#define IS_SIGNED_char 1
#define HAS_ZERO_shifted 1
#define SIGNED BY_TYPE(IS_SIGNED_, weights)
// Arm's instructions take no mixed signs. Flipping an input's top bit gives it the weights' type.
#if BY_TYPE(IS_SIGNED_, input) == SIGNED
#define FLIP 0u
#define FLIPPED_ZERO 0
#elif SIGNED
#define FLIP 0x80808080u
#define FLIPPED_ZERO -128
#else
#define FLIP 0x80808080u
#define FLIPPED_ZERO 128
#endif

#define DOT_arm 1
#define DOT_arm_accumulate 2
#define DOT_khronos 3
#define DOT_ptx 4
#define DOT_IS(name) (JOIN(DOT_, DOT) == DOT_##name)
#if DOT_IS(arm)
#pragma OPENCL EXTENSION cl_arm_integer_dot_product_int8 : enable
#elif DOT_IS(arm_accumulate)
#pragma OPENCL EXTENSION cl_arm_integer_dot_product_accumulate_int8 : enable
#elif DOT_IS(ptx) && !defined(__NV_CL_C_VERSION) && !defined(__NVPTX__)
// Another back end would reject the instruction late, and might end the process.
#error "this compiler does not make PTX"
#endif

typedef JOIN(weights_TYPE, 4) word;
typedef JOIN(weights_TYPE, 16) four_words;
#define AS_WORD JOIN(as_, JOIN(weights_TYPE, 4))
#define AS_WORDS JOIN(as_, JOIN(weights_TYPE, 16))

HELPER int add_dot(int sum, word a, word b) {
#if DOT_IS(arm)
    sum += (int)arm_dot(a, b);
#elif DOT_IS(arm_accumulate) && SIGNED
    sum = arm_dot_acc(a, b, sum);
#elif DOT_IS(arm_accumulate)
    sum = as_int(arm_dot_acc(a, b, as_uint(sum)));
#elif DOT_IS(khronos) && SIGNED
    sum += dot_4x8packed_ss_int(as_uint(a), as_uint(b));
#elif DOT_IS(khronos)
    sum += (int)dot_4x8packed_uu_uint(as_uint(a), as_uint(b));
#elif SIGNED
    __asm__("dp4a.s32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(as_uint(a)), "r"(as_uint(b)));
#else
    __asm__("dp4a.u32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(as_uint(a)), "r"(as_uint(b)));
#endif
    return sum;
}

// NVIDIA's first-level cache serves only loads that are known to be read-only.
#if DOT_IS(ptx)
HELPER uint4 load_aligned(const global void *from) {
    uint x, y, z, w;
    __asm__("ld.global.nc.v4.u32 {%0, %1, %2, %3}, [%4];"
            : "=r"(x), "=r"(y), "=r"(z), "=r"(w)
            : "l"((ulong)from));
    return (uint4)(x, y, z, w);
}
#else
#define load_aligned(from) (*(const global uint4 *)(from))
#endif

typedef int4 tile[TILE_VECTORS][TILE_M];

HELPER right_pointer start_tile(tile sums, const product *p, right_pointer weights, int panel,
                                int place) {
    right_pointer b = weights + (panel * (p->depth + 4) * PANEL_WIDTH + place * TILE_N * 4);
    int input_zero = (int)p->input_mapping.y + FLIPPED_ZERO;
#pragma unroll
    for (int j = 0; j < TILE_VECTORS; j++) {
        int4 totals = ((const global int4 *)b)[j] - p->depth * (int)p->weights_mapping.y;
#pragma unroll
        for (int i = 0; i < TILE_M; i++)
            sums[j][i] = -input_zero * totals;
    }
    return b + 4 * PANEL_WIDTH;
}

HELPER void add_word(tile sums, int *row_totals, const word *left, right_pointer b) {
#pragma unroll
    for (int j = 0; j < TILE_VECTORS; j++) {
        four_words right = AS_WORDS(load_aligned(b + 16 * j));
#pragma unroll
        for (int i = 0; i < TILE_M; i++) {
            word a = left[i];
            int4 sum = sums[j][i];
            sums[j][i] = (int4)(add_dot(sum.x, a, right.s0123), add_dot(sum.y, a, right.s4567),
                                add_dot(sum.z, a, right.s89ab), add_dot(sum.w, a, right.scdef));
#if BY_FORM(HAS_ZERO_, weights)
            if (j == 0)
                row_totals[i] = add_dot(row_totals[i], a, (word)(1));
#endif
        }
    }
}

// Adds the products of `length` elements of each row with as many steps of the panel.
HELPER void add_run(tile sums, const product *p, const row_pointers a, right_pointer b,
                    int length) {
    int row_totals[TILE_M], k = 0;
    word left[4][TILE_M];
#pragma unroll
    for (int i = 0; i < TILE_M; i++)
        row_totals[i] = 0;
    for (; k + 16 <= length; k += 16) {
#pragma unroll
        for (int i = 0; i < TILE_M; i++) {
            const global uint *from = (const global uint *)(a[i] + k);
            four_words run = AS_WORDS((WIDE_RUNS ? load_aligned(from) : vload4(0, from)) ^ FLIP);
            left[0][i] = run.s0123, left[1][i] = run.s4567, left[2][i] = run.s89ab,
            left[3][i] = run.scdef;
        }
#pragma unroll
        for (int step = 0; step < 4; step++)
            add_word(sums, row_totals, left[step], b + (k + 4 * step) * PANEL_WIDTH);
    }
    for (; !WIDE_RUNS && k < length; k += 4) {
#pragma unroll
        for (int i = 0; i < TILE_M; i++)
            left[0][i] = AS_WORD(*(const global uint *)(a[i] + k) ^ FLIP);
        add_word(sums, row_totals, left[0], b + k * PANEL_WIDTH);
    }
#pragma unroll
    for (int i = 0; i < TILE_M * TILE_VECTORS; i++)
        sums[i / TILE_M][i % TILE_M] -= (int)p->weights_mapping.y * row_totals[i % TILE_M];
}

#endif
