// A product of outer.h in registers, with no local memory. A work-item makes a block of four rows
// by one vector. With ALIGNED those rows are one vector of a tap.
#define BLOCK_M 4
#define BLOCK_N VEC
#include "outer.h"

#define TAPS (ALIGNED ? 1 : BLOCK_M)

// Adds `count` neighbouring steps of one line.
HELPER void add_line(floatv sums[BLOCK_M], const product *p, const window *w, const tap *taps,
                     corner c, int count, left_pointer input, int pixel_stride, right_pointer b,
                     int step_stride, int columns) {
    USE_FACTORS(p);
    for (; count > 0; count--) {
        float left[BLOCK_M] = {0.0f, 0.0f, 0.0f, 0.0f};
#pragma unroll
        for (int i = 0; i < TAPS; i++) {
            if (!tap_is_inside(w, c, taps[i].down, taps[i].right))
                continue;
            left_pointer from = input + (int)(c.offset + taps[i].offset);
#if ALIGNED
            floatv four = LOAD_VECTOR(input, from);
            left[0] = four.x, left[1] = four.y, left[2] = four.z, left[3] = four.w;
#else
            left[i] = LOAD_ONE(input, from);
#endif
        }
        floatv right = LOAD_LANES(weights, b, columns);
#pragma unroll
        for (int i = 0; i < BLOCK_M; i++)
            sums[i] += left[i] * right;
        c.x += w->stride_x;
        c.offset += (uint)w->stride_x * pixel_stride;
        b += step_stride;
    }
}

kernel void outer_register_kernel(OUTER_PARAMETERS) {
    DECLARE_PRODUCT(p);
    DECLARE_WINDOW(w);
    block b;
    find_block(&b, get_global_id(0), blocks, splits);
    if (b.part >= parts)
        return;
    tap taps[TAPS];
#pragma unroll
    for (int i = 0; i < TAPS; i++)
        find_tap(&taps[i], &p, &w, b.batch, min(b.first_row + i, p.rows - 1), STRIDE(input));
    int column = b.panel * BLOCK_N;
    right_pointer right = DATA(weights) + (b.batch * p.weights_step + column);

    floatv sums[BLOCK_M] = {0.0f, 0.0f, 0.0f, 0.0f};
    int end = min((b.first_slice + b.slices) * SLICE, p.depth);
    for (int k = b.first_slice * SLICE, count; k < end; k += count) {
        pixel at;
        corner c;
        find_step(&at, &w, reciprocals, k);
        find_corner(&c, &w, at, STRIDE(input));
        count = min(w.output_width - at.x, end - k);
        add_line(sums, &p, &w, taps, c, count, DATA(input), STRIDE(input),
                 right + k * STRIDE(weights), STRIDE(weights), p.columns - column);
    }
    DECLARE_RESULTS(e, b);
    store_sums(sums, &p, &e, &b, b.first_row, column, p.columns - column);
}
