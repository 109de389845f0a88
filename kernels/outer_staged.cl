// A float32 product of outer.h on a CPU. A work-item makes a whole block. It copies a slice of both
// factors into memory of its own, which stays in a core's cache whatever their strides are, and
// multiplies that in register tiles.
//   TILE_M, TILE_N    outputs of a tile; TILE_N is a multiple of VEC
//   GROUP_M, GROUP_N  tiles along the block's rows, which are a multiple of 4, and its columns
#define BLOCK_M (GROUP_M * TILE_M)
#define BLOCK_N (GROUP_N * TILE_N)
#include "outer.h"

#define TILE_VECTORS (TILE_N / VEC)
// The spare places take a vector that runs past the block, and spread the steps over a cache's
// sets.
#define LEFT_PITCH (BLOCK_M + 16)
typedef float left_slice[SLICE][LEFT_PITCH];
typedef floatv right_panel[SLICE + 1][TILE_VECTORS];
typedef floatv sums_panel[BLOCK_M][TILE_VECTORS];
typedef floatv __attribute__((aligned(sizeof(float)))) loose_vector;

// A run is rows that lie together in the image. Its elements from `low` up to `high` are inside the
// image. It may write past its end.
HELPER void stage_run(float *to, left_pointer input, uint offset, int length, int low, int high,
                      int readable) {
    if (low <= 0 && high >= length && (int)offset + length + VEC <= readable) {
        for (int i = 0; i < length; i += VEC)
            *(loose_vector *)(to + i) = read_vector_float(input + ((int)offset + i));
        return;
    }
    for (int i = 0; i < length; i += VEC)
        *(loose_vector *)(to + i) = 0.0f;
    for (int i = max(low, 0); i < min(high, length); i++)
        to[i] = input[(int)(offset + i)];
}

// With few channels, a run is all the taps of a window's row, if those follow each other in memory.
HELPER void stage_left(left_slice left, const product *p, const window *w, const block *b,
                       const corner *corners, int steps, left_pointer input, int pixel_stride,
                       int readable) {
    int channels = p->tap_channels, rows = min(BLOCK_M, p->rows - b->first_row);
    int taps = channels < 2 * VEC && w->dilation_x == 1 && pixel_stride == channels ? w->width : 1;
    for (int row = 0, length; row < rows; row += length) {
        int first = (b->first_row + row) % (taps * channels);
        length = min(taps * channels - first, rows - row);
        tap t;
        find_tap(&t, p, w, b->batch, b->first_row + row - first, pixel_stride);
        for (int k = 0; k < steps; k++) {
            int x = corners[k].x + t.right;
            int low = clamp(-x, 0, taps), high = clamp(w->input_width - x, 0, taps);
            if ((uint)(corners[k].y + t.down) >= (uint)w->input_height)
                high = 0;
            stage_run(left[k] + row, input, corners[k].offset + t.offset + first, length,
                      low * channels - first, high * channels - first, readable);
        }
    }
    for (int k = 0; k < steps; k++)
        for (int i = 0; i < TILE_M; i += VEC)
            *(loose_vector *)(left[k] + rows + i) = 0.0f;
}

HELPER void stage_right(right_panel *right, right_pointer from, int step_stride, int steps,
                        int columns) {
    for (int k = 0; k < steps; k++, from += step_stride) {
        for (int panel = 0; panel * TILE_N < columns; panel++) {
#pragma unroll
            for (int j = 0; j < TILE_VECTORS; j++) {
                int column = panel * TILE_N + j * VEC;
                right[panel][k][j] = column < columns
                                         ? read_lanes_float(from + column, columns - column)
                                         : (floatv)(0.0f);
            }
        }
    }
}

HELPER void add_tile(floatv sums[TILE_M][TILE_VECTORS], const float *left, const floatv *right,
                     int steps) {
    floatv tile[TILE_M * TILE_VECTORS];
#pragma unroll
    for (int n = 0; n < TILE_M * TILE_VECTORS; n++)
        tile[n] = 0.0f;
#pragma unroll 2
    for (int k = 0; k < steps; k++, left += LEFT_PITCH, right += TILE_VECTORS) {
#pragma unroll
        for (int n = 0; n < TILE_M * TILE_VECTORS; n++)
            tile[n] += left[n / TILE_VECTORS] * right[n % TILE_VECTORS];
    }
#pragma unroll
    for (int n = 0; n < TILE_M * TILE_VECTORS; n++)
        sums[n / TILE_VECTORS][n % TILE_VECTORS] += tile[n];
}

HELPER void store_block(sums_panel *sums, const product *p, const epilogue *e, const block *b,
                        int rows, int columns) {
    for (int row = 0; row < rows; row += EPILOGUE_ROWS) {
        for (uint vector = 0; vector * VEC < columns; vector++) {
            floatv values[EPILOGUE_ROWS];
#pragma unroll
            for (int i = 0; i < EPILOGUE_ROWS; i++)
                values[i] = sums[vector / TILE_VECTORS][row + i][vector % TILE_VECTORS];
            int column = b->panel * BLOCK_N + vector * VEC;
            store_sums(values, p, e, b, b->first_row + row, column, p->columns - column);
        }
    }
}

// `readable` counts the elements from the input's first to its last.
kernel void outer_staged_kernel(OUTER_PARAMETERS, int readable) {
    DECLARE_PRODUCT(p);
    DECLARE_WINDOW(w);
    block b;
    find_block(&b, get_global_id(0), blocks, splits);
    if (b.part >= parts)
        return;
    int rows = min(BLOCK_M, p.rows - b.first_row);
    int columns = min(BLOCK_N, p.columns - b.panel * BLOCK_N);
    left_slice left __attribute__((aligned(64)));
    right_panel right[GROUP_N] __attribute__((aligned(64)));
    sums_panel sums[GROUP_N];
    corner corners[SLICE];
    for (int panel = 0; panel * TILE_N < columns; panel++)
        for (int n = 0; n < min(rows + 16, BLOCK_M) * TILE_VECTORS; n++)
            sums[panel][n / TILE_VECTORS][n % TILE_VECTORS] = 0.0f;

    for (int slice = b.first_slice; slice < b.first_slice + b.slices; slice++) {
        int steps = min(SLICE, p.depth - slice * SLICE);
        for (int k = 0; k < steps; k++) {
            pixel at;
            find_step(&at, &w, reciprocals, slice * SLICE + k);
            find_corner(&corners[k], &w, at, STRIDE(input));
        }
        stage_left(left, &p, &w, &b, corners, steps, DATA(input), STRIDE(input), readable);
        stage_right(right,
                    DATA(weights) + (b.batch * p.weights_step + slice * SLICE * STRIDE(weights) +
                                     b.panel * BLOCK_N),
                    STRIDE(weights), steps, columns);
        for (int panel = 0; panel * TILE_N < columns; panel++)
            for (int row = 0; row < rows; row += TILE_M)
                add_tile(sums[panel] + row, left[0] + row, right[panel][0], steps);
    }
    DECLARE_RESULTS(e, b);
    store_block(sums, &p, &e, &b, rows, columns);
}
