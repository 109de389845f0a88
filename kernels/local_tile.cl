// GEMM and convolution with blocks of both operands staged in local memory.
//
// A work-group makes BLOCK_M x BLOCK_N outputs, and each of its work-items TILE_M x TILE_N of them,
// in 4 x 4 squares spread so that neighbours read neighbouring vectors of local memory. While one
// slice of the depth is multiplied, the next is on its way into registers.
//   TILE_M, TILE_N    outputs of a work-item, multiples of 4
//   GROUP_M, GROUP_N  work-items along the rows and the columns, powers of two from 4
//   GROUP_K           layers of those work-items, which each multiply a share of every slice
//   SLICE             steps of the depth staged at once: a power of two, from 4 for each layer
//   BUFFERS           2 stages a slice beside the one in use, which saves one of its two barriers
//   OUTER             1 for a product of outer.h
//
// No load has a conflict among 32 banks of a float each. 32 neighbouring work-items are 4 rows of
// 8, or 8 of 4, so they read at most 8 adjacent vectors. Items 2i and 2i + 1 share their right
// vector, and i and i ^ 2 their left one. NVIDIA needs such pairs to serve a warp's vectors in two
// cycles rather than four.
#define BLOCK_M (GROUP_M * TILE_M)
#define BLOCK_N (GROUP_N * TILE_N)
#define LAYER (GROUP_M * GROUP_N)
#define TEAM (LAYER * GROUP_K)
#include "blocks.h"

// Each gives the types `reader` and `staging`, with what fills them and the layout of a buffer.
#if OUTER
#include "stage_steps.h"
#else
#include "stage_rows.h"
#endif

#define SHARE (SLICE / GROUP_K)
#define STRIP_N (GROUP_N < 8 ? GROUP_N : 8)
#define TILE_VECTORS (TILE_M * TILE_N / 4)
// In float vectors, as the layers' sums take the buffers' place at the end.
#define SPACE                                                                                      \
    LARGER(sizeof(factor) * BUFFERS * BUFFER_VECTORS / sizeof(float), (TEAM - LAYER) * TILE_VECTORS)

HELPER void multiply(floatv sums[TILE_VECTORS], const local factorv *left,
                     const local factorv *right) {
#if HALF_MATH
    factorv part[TILE_VECTORS];
#pragma unroll
    for (int i = 0; i < TILE_VECTORS; i++)
        part[i] = 0;
#else
    floatv *part = sums;
#endif
#pragma unroll
    for (int k = 0; k < SHARE; k++) {
#pragma unroll
        for (int n = 0; n < TILE_VECTORS / 4; n++) {
            factorv a = left[LEFT_STEP(k) + n % (TILE_M / 4) * GROUP_M];
            factorv b = right[k * (BLOCK_N / 4) + n / (TILE_M / 4) * GROUP_N];
            part[4 * n] += a.x * b;
            part[4 * n + 1] += a.y * b;
            part[4 * n + 2] += a.z * b;
            part[4 * n + 3] += a.w * b;
        }
    }
#if HALF_MATH
#pragma unroll
    for (int i = 0; i < TILE_VECTORS; i++)
        sums[i] += CONVERT(float, part[i]);
#endif
}

// The order keeps each fetch a whole slice's multiplications ahead of its use, whatever the
// compilers do. ptxas moves a fetch down, so it comes last and serves the next turn. LLVM would
// merge it with the one before the loop, and so move it up, if that had no test. For AMD, LLVM
// moves the multiplications past any branch that follows them, so the only branches come first.
HELPER void add_slices(floatv sums[TILE_VECTORS], reader *from, const product *p,
                       local factorv *buffers, uint item, uint2 place) {
    uint first = item / LAYER * SHARE;
    place += (uint2)(LEFT_VECTORS + first * (BLOCK_N / 4), LEFT_STEP(first));
    staging next;
    uint turns = from->slices;
    aim_reader(from, p);
    fetch(&next, from);
    stage(&next, p, buffers + turns % BUFFERS * BUFFER_VECTORS, item);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (turns > 1) {
        aim_reader(from, p);
        fetch(&next, from);
    }
    do {
        aim_reader(from, p);
        const local factorv *staged = buffers + turns-- % BUFFERS * BUFFER_VECTORS;
        multiply(sums, staged + place.y, staged + place.x);
#if BUFFERS == 1
        barrier(CLK_LOCAL_MEM_FENCE);
#endif
        stage(&next, p, buffers + turns % BUFFERS * BUFFER_VECTORS, item);
        barrier(CLK_LOCAL_MEM_FENCE);
        fetch(&next, from);
    } while (turns > 0);
}

// Gives the first layer the sums of all, added in order.
HELPER void join_layers(floatv sums[TILE_VECTORS], local floatv *space, uint item) {
#if GROUP_K > 1
    if (item >= LAYER) {
#pragma unroll
        for (int i = 0; i < TILE_VECTORS; i++)
            space[i * (TEAM - LAYER) + item - LAYER] = sums[i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < LAYER) {
#pragma unroll
        for (int n = 0; n < TILE_VECTORS * (GROUP_K - 1); n++)
            sums[n / (GROUP_K - 1)] += space[n * LAYER + item];
    }
#endif
}

kernel __attribute__((reqd_work_group_size(TEAM, 1, 1))) void local_tile_kernel(READER_PARAMETERS) {
    local floatv space[SPACE];
    DECLARE_PRODUCT(p);
    DECLARE_BLOCK(b, TEAM);
    uint item = (uint)get_local_id(0) % TEAM;
    uint2 place = (uint2)(item % LAYER / (GROUP_M * STRIP_N) * STRIP_N + item / 2 % STRIP_N,
                          item / (2 * STRIP_N) * 2 % GROUP_M + item % 2);
    reader from;
    START_READER(from, p, b, item);

    floatv sums[TILE_VECTORS];
#pragma unroll
    for (int i = 0; i < TILE_VECTORS; i++)
        sums[i] = 0.0f;
    add_slices(sums, &from, &p, (local factorv *)space, item, place);
    join_layers(sums, space, item);
    if (item >= LAYER)
        return;
    check_sums(sums, TILE_VECTORS, faults);

    DECLARE_RESULTS(e, b);
#pragma unroll
    for (int n = 0; n < TILE_VECTORS / 4; n++) {
        int row = b.first_row + (place.y + n % (TILE_M / 4) * GROUP_M) * 4;
        int column = b.panel * BLOCK_N + (place.x + n / (TILE_M / 4) * GROUP_N) * 4;
        store_sums(sums + 4 * n, &p, &e, &b, row, column, p.columns - column);
    }
}
