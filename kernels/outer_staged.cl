// A float32 product of outer.h on a CPU. A work-item makes a whole block. It copies a slice of both
// factors into memory of its own, which stays in a core's cache whatever their strides are, and
// multiplies that in register tiles.
//   TILE_M, TILE_N    outputs of a tile; TILE_N is a multiple of VEC
//   GROUP_M, GROUP_N  tiles along the block's rows and its columns
#define BLOCK_M (GROUP_M * TILE_M)
#define BLOCK_N (GROUP_N * TILE_N)
#define EPILOGUE_ROWS TILE_M
#include "outer.h"

#define TILE_VECTORS (TILE_N / VEC)
// The spare places take a vector that runs past the block, and spread the steps over a cache's
// sets.
#define LEFT_PITCH (BLOCK_M + 16)
typedef float left_slice[SLICE][LEFT_PITCH];
typedef floatv right_panel[SLICE + 1][TILE_VECTORS];
typedef floatv tile[TILE_VECTORS][TILE_M];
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

#define SUMS (TILE_M * TILE_VECTORS)
#define SUM(sums) (sums)[n % TILE_VECTORS][n / TILE_VECTORS]

HELPER void multiply(tile sums, const float *left, const floatv *right, int steps) {
#pragma unroll
    for (int n = 0; n < SUMS; n++)
        SUM(sums) = 0.0f;
#pragma unroll 2
    for (int k = 0; k < steps; k++, left += LEFT_PITCH, right += TILE_VECTORS) {
#pragma unroll
        for (int n = 0; n < SUMS; n++)
            SUM(sums) += left[n / TILE_VECTORS] * right[n % TILE_VECTORS];
    }
}

// The sums wait in `kept` for the next slice. After the last they are stored tile by tile, so that
// the memory works while the next one is multiplied.
HELPER void add_tile(tile kept, tile sums, bool first, bool last, const product *p,
                     const epilogue *e, const block *b, int row, int column) {
    if (!first) {
#pragma unroll
        for (int n = 0; n < SUMS; n++)
            SUM(sums) += SUM(kept);
    }
    if (!last) {
#pragma unroll
        for (int n = 0; n < SUMS; n++)
            SUM(kept) = SUM(sums);
        return;
    }
#pragma unroll
    for (int j = 0; j < TILE_VECTORS; j++, column += VEC)
        store_sums(sums[j], p, e, b, row, column, p->columns - column);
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
    tile kept[GROUP_N][GROUP_M];
    corner corners[SLICE];
    DECLARE_RESULTS(e, b);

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
        for (int panel = 0; panel * TILE_N < columns; panel++) {
            for (int i = 0; i * TILE_M < rows; i++) {
                tile sums;
                multiply(sums, left[0] + i * TILE_M, right[panel][0], steps);
                add_tile(kept[panel][i], sums, slice == b.first_slice,
                         slice == b.first_slice + b.slices - 1, &p, &e, &b,
                         b.first_row + i * TILE_M, b.panel * BLOCK_N + panel * TILE_N);
            }
        }
    }
}
