// How local_tile.cl stages a slice of a float32 product of outer.h. Both factors lie in memory as
// they do in the buffer. Neighbouring work-items share a step, so each finds one pixel in a slice.
#ifndef STAGE_STEPS_H
#define STAGE_STEPS_H

#include "outer.h"

#define SHARERS (TEAM / SLICE)
#define LEFT_STEP(k) ((k) * (BLOCK_M / 4))
#define LEFT_VECTORS LEFT_STEP(SLICE)
#define BUFFER_VECTORS (LEFT_VECTORS + SLICE * BLOCK_N / 4)

// A load fetches a piece of a step.
#if ALIGNED
#define LEFT_PIECE 4
typedef float4 left_piece;
#else
#define LEFT_PIECE 1
typedef float left_piece;
#endif
#if WHOLE
#define RIGHT_PIECE 4
typedef float4 right_piece;
#else
#define RIGHT_PIECE 1
typedef float right_piece;
#endif
#define LEFT_PIECES (BLOCK_M / LEFT_PIECE)
#define RIGHT_PIECES (BLOCK_N / RIGHT_PIECE)
#define LEFT_LOADS ((LEFT_PIECES + SHARERS - 1) / SHARERS)
#define RIGHT_LOADS ((RIGHT_PIECES + SHARERS - 1) / SHARERS)

// Padding, and steps past the end, lack their bit in `present`. They are read from the start of the
// input and replaced later, because a compiler moves multiplications past a branch round a load.
typedef struct reader {
    left_pointer input;
    right_pointer weights;
    window w;
    uint4 reciprocals;
    int pixel_stride, step_stride, k, column, last_column, slices;
    tap taps[LEFT_LOADS];
    int offsets[LEFT_LOADS], step_offset;
    uint present;
} reader;

typedef struct staging {
    left_piece left[LEFT_LOADS];
    right_piece right[RIGHT_LOADS];
    uint present;
} staging;

#define READER_PARAMETERS OUTER_PARAMETERS
#define START_READER(from, p, b, item)                                                             \
    DECLARE_WINDOW(given_window);                                                                  \
    from.w = given_window, from.reciprocals = reciprocals;                                         \
    from.input = DATA(input), from.pixel_stride = STRIDE(input);                                   \
    from.weights = DATA(weights) + b.batch * p.weights_step, from.step_stride = STRIDE(weights);   \
    start_reader(&from, &p, &b, item)

// Rows and columns past the end repeat the last.
HELPER void start_reader(reader *from, const product *p, const block *b, uint item) {
    int place = item % SHARERS;
    from->k = b->first_slice * SLICE + item / SHARERS;
    from->slices = b->slices;
    from->column = b->panel * BLOCK_N + place * RIGHT_PIECE;
    from->last_column = p->columns - RIGHT_PIECE;
#pragma unroll
    for (int i = 0; i < LEFT_LOADS; i++)
        find_tap(&from->taps[i], p, &from->w, b->batch,
                 min(b->first_row + (place + i * SHARERS) * LEFT_PIECE, p->rows - LEFT_PIECE),
                 from->pixel_stride);
}

HELPER void aim_reader(reader *from, const product *p) {
    int k = min(from->k, p->depth - 1);
    pixel at;
    corner c;
    find_step(&at, &from->w, from->reciprocals, k);
    find_corner(&c, &from->w, at, from->pixel_stride);
    from->present = 0;
#pragma unroll
    for (int i = 0; i < LEFT_LOADS; i++) {
        const tap *t = &from->taps[i];
        bool present = (from->k == k) & tap_is_inside(&from->w, c, t->down, t->right);
        from->offsets[i] = present ? c.offset + t->offset : 0;
        from->present |= (uint)present << i;
    }
    from->step_offset = k * from->step_stride;
    from->k += SLICE;
}

HELPER void fetch(staging *next, reader *from) {
#pragma unroll
    for (int i = 0; i < LEFT_LOADS; i++)
        next->left[i] = *(const global left_piece *)(from->input + from->offsets[i]);
#pragma unroll
    for (int i = 0; i < RIGHT_LOADS; i++) {
        int column = min(from->column + i * SHARERS * RIGHT_PIECE, from->last_column);
        next->right[i] =
            *(const global right_piece *)(from->weights + (from->step_offset + column));
    }
    next->present = from->present;
}

HELPER void stage(const staging *next, const product *p, local factorv *buffer, uint item) {
    uint k = item / SHARERS, place = item % SHARERS;
    local left_piece *left = (local left_piece *)buffer + (k * LEFT_PIECES + place);
    local right_piece *right =
        (local right_piece *)(buffer + LEFT_VECTORS) + (k * RIGHT_PIECES + place);
#pragma unroll
    for (int i = 0; i < LEFT_LOADS; i++)
        if (LEFT_PIECES >= SHARERS || place < LEFT_PIECES)
            left[i * SHARERS] = next->present >> i & 1 ? next->left[i] : (left_piece)(0.0f);
#pragma unroll
    for (int i = 0; i < RIGHT_LOADS; i++)
        if (RIGHT_PIECES >= SHARERS || place < RIGHT_PIECES)
            right[i * SHARERS] = next->right[i];
}

#endif
