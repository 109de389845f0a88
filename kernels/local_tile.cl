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
//
// No access has a conflict among 32 banks of a float each, if BLOCK_M is a multiple of 32:
// - Loads. 32 neighbouring work-items are 4 rows of 8, or 8 of 4, so they read at most 8 adjacent
//   vectors. Items 2i and 2i + 1 share their right vector, and i and i ^ 2 their left one. NVIDIA
//   needs such pairs to serve a warp's vectors in two cycles rather than four.
// - The right block is stored as it comes, in adjacent vectors.
// - The left block is stored transposed. 32 work-items write one float each, from ROW_PIECES pieces
//   of 32 / ROW_PIECES adjacent rows, and each piece lies that many banks on from the last.
#define BLOCK_M (GROUP_M * TILE_M)
#define BLOCK_N (GROUP_N * TILE_N)
#define LAYER (GROUP_M * GROUP_N)
#define TEAM (LAYER * GROUP_K)
#define TEAM_ROWS BLOCK_M
#include "blocks.h"

#define LEFT_PITCH (LEFT_LOADS * PASS_ROWS)
// In vectors: where a step of the left block starts, and the sizes of the blocks and of both.
#define LEFT_STEP(k) ((k) * (LEFT_PITCH / 4) + (k) / PIECE * (8 / ROW_PIECES))
#define LEFT_VECTORS ((LEFT_STEP(SLICE) + 7) / 8 * 8)
#define RIGHT_VECTORS (SLICE * BLOCK_N / 4)
#define BUFFER_VECTORS (LEFT_VECTORS + RIGHT_LOADS * TEAM)
#define RIGHT_LOADS ((RIGHT_VECTORS + TEAM - 1) / TEAM)
#define SHARE (SLICE / GROUP_K)
#define STRIP_N (GROUP_N < 8 ? GROUP_N : 8)
#define TILE_VECTORS (TILE_M * TILE_N / 4)
// In float vectors, as the layers' sums take the buffers' place at the end.
#define SPACE                                                                                      \
    LARGER(sizeof(factor) * BUFFERS * BUFFER_VECTORS / sizeof(float), (TEAM - LAYER) * TILE_VECTORS)

typedef struct reader {
    cursor left;
    aim next;
    right_pointer right;
    int slices; // Those not yet fetched. Past the end, the last one's weights are fetched again.
} reader;

typedef struct staging {
    pieces left;
    held_weights right[RIGHT_LOADS];
} staging;

HELPER void fetch(staging *next, reader *from) {
    fetch_pieces(&next->left, &from->next, &from->left);
#pragma unroll
    for (int i = 0; i < RIGHT_LOADS; i++)
        next->right[i] = HOLD(weights, from->right + i * TEAM * 4);
    from->right += --from->slices > 0 ? RIGHT_VECTORS * 4 : 0;
}

// Where a block has fewer vectors or rows than the work-group needs, the rest go to spare places.
HELPER void stage(const staging *next, const product *p, local factorv *buffer, uint item) {
    USE_FACTORS(p);
#pragma unroll
    for (int i = 0; i < RIGHT_LOADS; i++)
        buffer[LEFT_VECTORS + item + i * TEAM] = USE(weights, next->right[i]);
    local factor *first =
        (local factor *)(buffer + item % ROW_PIECES * LEFT_STEP(PIECE)) + item / ROW_PIECES;
#pragma unroll
    for (int n = 0; n < PIECES; n++) {
        local factor *to =
            first + (LEFT_STEP(n / LEFT_LOADS * RUN) * 4 + n % LEFT_LOADS * PASS_ROWS);
        ready_piece value = use_piece(&next->left, n, p);
#if ALIGNED
        to[0] = value.x;
        to[LEFT_PITCH] = value.y;
        to[2 * LEFT_PITCH] = value.z;
        to[3 * LEFT_PITCH] = value.w;
#else
        *to = value;
#endif
    }
}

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
    aim_at_slice(&from->next, &from->left, p);
    fetch(&next, from);
    stage(&next, p, buffers + turns % BUFFERS * BUFFER_VECTORS, item);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (turns > 1) {
        aim_at_slice(&from->next, &from->left, p);
        fetch(&next, from);
    }
    do {
        aim_at_slice(&from->next, &from->left, p);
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

kernel __attribute__((reqd_work_group_size(TEAM, 1, 1))) void local_tile_kernel(BLOCK_PARAMETERS) {
    local floatv space[SPACE];
    DECLARE_PRODUCT(p);
    DECLARE_BLOCK(b, TEAM);
    uint item = (uint)get_local_id(0) % TEAM;
    uint2 place = (uint2)(item % LAYER / (GROUP_M * STRIP_N) * STRIP_N + item / 2 % STRIP_N,
                          item / (2 * STRIP_N) * 2 % GROUP_M + item % 2);
    reader from;
    START_CURSOR(from.left, &p, &b, b.first_row, item);
    from.slices = b.slices;
    from.right = DATA(weights) + (first_weight(&b, &p, blocks) + item % RIGHT_VECTORS * 4);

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
