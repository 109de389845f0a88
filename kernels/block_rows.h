// How several work-items, a team, read a block's factors where the left matrix is contiguous along
// the depth. The weights are packed as [panel][depth][BLOCK_N], with zeros past the last column and
// up to a whole slice. The kernel's file defines:
//   TEAM, TEAM_ROWS   work-items that fetch rows together, and those rows
#ifndef BLOCK_ROWS_H
#define BLOCK_ROWS_H

#include "blocks.h"

HELPER int first_weight(const block *b, const product *p, int4 blocks) {
    return b->batch * p->weights_step + (b->panel * blocks.z + b->first_slice) * (SLICE * BLOCK_N);
}

// ---- Factors ----

// A factor is HELD as it lies in memory until it is used, since widening a half waits for its load.
#define IS_HALF_half 1
#if BY_TYPE(IS_HALF_, input) && !HALF_MATH
typedef ushort4 held_input;
#define WIDEN_input widen_halves
#else
typedef FETCHED_VECTOR(input) held_input;
#define WIDEN_input
#endif
#if BY_TYPE(IS_HALF_, weights) && !HALF_MATH
typedef ushort4 held_weights;
#define WIDEN_weights widen_halves
#else
typedef FETCHED_VECTOR(weights) held_weights;
#define WIDEN_weights
#endif
#define HOLD(name, from) (*(const global held_##name *)(from))
#define USE(name, held) READY(name, WIDEN_##name(held))

// ---- The left matrix ----

// A load fetches a PIECE of a row, and ROW_PIECES neighbouring work-items a RUN of it. Without
// ALIGNED a run is short where a long one would leave each work-item too many rows to keep track
// of.
#if ALIGNED
#define PIECE 4
#define RUN (SLICE < 32 ? SLICE : 32)
typedef held_input piece;
typedef factorv ready_piece;
#define HOLD_PIECE(from) HOLD(input, from)
#define USE_PIECE(held) USE(input, held)
#else
#define PIECE 1
#define RUN (SLICE < 8 || 2 * TEAM_ROWS > TEAM ? 4 : 8)
typedef factor ready_piece;
#if BY_TYPE(IS_HALF_, input) && !HALF_MATH
typedef ushort piece;
#define HOLD_PIECE(from) (*(from))
#define USE_PIECE(held) USE(input, (ushort4)(held)).x
#else
typedef FETCHED(input) piece;
#define HOLD_PIECE FETCH(one, input)
#define USE_PIECE(held) READY_ONE(input, held)
#endif
#endif
#define ROW_PIECES (RUN / PIECE)
// A work-item fetches the same steps of LEFT_LOADS rows, which lie PASS_ROWS apart.
#define PASS_ROWS (TEAM / ROW_PIECES)
#define LEFT_LOADS ((TEAM_ROWS + PASS_ROWS - 1) / PASS_ROWS)
#define PIECES (SLICE / RUN * LEFT_LOADS) // At most 32.
// Without a window, one bit serves all the rows of a run.
#define HAS_BIT(bits, n) ((bits) >> (WINDOWED ? (n) : (n) / LEFT_LOADS * LEFT_LOADS) & 1)

// Where a work-item reads next.
typedef struct cursor {
    left_pointer input;
    int k;
#if WINDOWED
    window w;
    int pixel_stride;
    int tap_y, tap_x; // With these, `k` counts within the tap.
    uint tap_start;   // From a corner.
    uint present;     // A bit for each row whose tap is inside the image.
    corner corners[LEFT_LOADS];
#else
    uint offsets[LEFT_LOADS];
#endif
} cursor;

#if WINDOWED
#define GIVE_WINDOW(at)                                                                            \
    DECLARE_WINDOW(given_window);                                                                  \
    at.w = given_window
#else
#define GIVE_WINDOW(at)
#endif
// `first_row` is the team's, and `member` the work-item's place in it.
#define START_CURSOR(at, p, b, first_row, member)                                                  \
    GIVE_WINDOW(at);                                                                               \
    start_cursor(&at, p, b, DATA(input), STRIDE(input), first_row, member)

// Rows past the end repeat the last.
HELPER void start_cursor(cursor *at, const product *p, const block *b, left_pointer input,
                         int stride, int first_row, uint member) {
    at->input = input;
    at->k = b->first_slice * SLICE + member % ROW_PIECES * PIECE;
#if WINDOWED
    // It starts a tap early, so that the first fetch enters its tap as every later one does.
    int tap = (uint)at->k / p->tap_channels;
    at->k -= (tap - 1) * p->tap_channels;
    at->tap_y = (uint)tap / at->w.width;
    at->tap_x = tap - at->tap_y * at->w.width - 1;
    at->tap_start = at->present = 0;
    at->pixel_stride = stride;
#endif
#pragma unroll
    for (int i = 0; i < LEFT_LOADS; i++) {
        int row = min(first_row + (int)(member / ROW_PIECES) + i * PASS_ROWS, p->rows - 1);
#if WINDOWED
        pixel place;
        find_pixel(&place, &at->w, row);
        find_corner(&at->corners[i], &at->w, place, stride);
        at->corners[i].offset += b->batch * p->input_step;
#else
        at->offsets[i] = b->batch * p->input_step + row * stride;
#endif
    }
}

#if WINDOWED
// All the arithmetic of the window is here, and a run that stays within its tap does none of it.
HELPER void enter_tap(cursor *at, const product *p) {
    const window *w = &at->w;
    do {
        at->k -= p->tap_channels;
        if (++at->tap_x == w->width)
            at->tap_x = 0, at->tap_y++;
    } while (at->k >= p->tap_channels);
    int down = min(at->tap_y, w->height - 1) * w->dilation_y, right = at->tap_x * w->dilation_x;
    uint present = 0;
#pragma unroll
    for (int i = 0; i < LEFT_LOADS; i++)
        present |= (uint)tap_is_inside(w, at->corners[i], down, right) << i;
    at->present = at->tap_y < w->height ? present : 0;
    at->tap_start = ((uint)down * w->input_width + right) * at->pixel_stride;
}
#endif

// A work-item's share of a slice: piece n is in run n / LEFT_LOADS, and has bit n of `present`.
// Padding, and steps past the end, are not present. They are read from the start of the input and
// replaced later, because a compiler moves multiplications past a branch round a load.
typedef struct aim {
    int offsets[PIECES];
    uint present;
} aim;

typedef struct pieces {
    piece held[PIECES];
    uint present;
} pieces;

HELPER void aim_at_slice(aim *next, cursor *at, const product *p) {
    next->present = 0;
#pragma unroll
    for (int run = 0; run < SLICE / RUN; run++) {
#if WINDOWED
        if (at->k >= p->tap_channels)
            enter_tap(at, p);
        uint present = at->present;
#else
        uint present = at->k < p->depth;
#endif
#pragma unroll
        for (int i = 0; i < LEFT_LOADS; i++) {
#if WINDOWED
            uint offset = at->corners[i].offset + (at->tap_start + at->k);
#else
            uint offset = at->offsets[i] + at->k;
#endif
            next->offsets[run * LEFT_LOADS + i] = HAS_BIT(present, i) ? offset : 0;
        }
        next->present |= present << run * LEFT_LOADS;
        at->k += RUN;
    }
}

HELPER void fetch_pieces(pieces *left, const aim *next, const cursor *at) {
#pragma unroll
    for (int n = 0; n < PIECES; n++)
        left->held[n] = HOLD_PIECE(at->input + next->offsets[n]);
    left->present = next->present;
}

HELPER ready_piece use_piece(const pieces *left, int n, const product *p) {
    USE_FACTORS(p);
    ready_piece value = USE_PIECE(left->held[n]);
    return HAS_BIT(left->present, n) ? value : (ready_piece)(0);
}

#endif
