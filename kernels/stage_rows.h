// How local_tile.cl stages a slice from rows of the left matrix and from packed weights.
//
// No store has a conflict among 32 banks of a float each, if BLOCK_M is a multiple of 32:
// - The right block is stored as it comes, in adjacent vectors.
// - The left block is stored transposed. 32 work-items write one float each, from ROW_PIECES pieces
//   of 32 / ROW_PIECES adjacent rows, and each piece lies that many banks on from the last.
#ifndef STAGE_ROWS_H
#define STAGE_ROWS_H

#define TEAM_ROWS BLOCK_M
#include "block_rows.h"

#define LEFT_PITCH (LEFT_LOADS * PASS_ROWS)
// In vectors: where a step of the left block starts, and the sizes of the blocks and of both.
#define LEFT_STEP(k) ((k) * (LEFT_PITCH / 4) + (k) / PIECE * (8 / ROW_PIECES))
#define LEFT_VECTORS ((LEFT_STEP(SLICE) + 7) / 8 * 8)
#define RIGHT_VECTORS (SLICE * BLOCK_N / 4)
#define BUFFER_VECTORS (LEFT_VECTORS + RIGHT_LOADS * TEAM)
#define RIGHT_LOADS ((RIGHT_VECTORS + TEAM - 1) / TEAM)

#define READER_PARAMETERS BLOCK_PARAMETERS
#define START_READER(from, p, b, item)                                                             \
    START_CURSOR(from.left, &p, &b, b.first_row, item);                                            \
    from.slices = b.slices;                                                                        \
    from.right = DATA(weights) + (first_weight(&b, &p, blocks) + item % RIGHT_VECTORS * 4)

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

HELPER void aim_reader(reader *from, const product *p) {
    aim_at_slice(&from->next, &from->left, p);
}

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

#endif
