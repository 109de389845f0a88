// GEMM and convolution in vector registers, with no local memory.
//
// A cell is a tile of TILE_M rows by TILE_VECTORS vectors. The weights are packed in panels of
// PANEL_ITEMS tiles' width, [panel][depth][column], with zeros past the last column. Cells along x
// cover one panel for one block of rows, y is the panel, and z the block and the batch. So a
// work-group on a GPU, or a thread on a CPU, reuses a panel while its block of rows is in cache.
//   TILE_M, TILE_VECTORS, PANEL_ITEMS
//   DOT         defined for exact sums of 8-bit factors, as dot_steps.h says
//   CLEAR_PATH  1 to give tiles that touch no padding a path of their own
#define EPILOGUE_ROWS TILE_M
#include "grid.h"
#include "product.h"

#define TILE_N (TILE_VECTORS * VEC)
#define PANEL_WIDTH (PANEL_ITEMS * TILE_N)

typedef left_pointer row_pointers[TILE_M];

// Each gives the type `tile`, start_tile and add_run.
#if !defined(DOT)
#include "float_steps.h"
#elif CPU
#include "pair_steps.h"
#else
#include "dot_steps.h"
#endif

#if !defined(DOT)
#define store_sums store_results
#elif REQUANTISE
#define store_sums store_integer_results
#else
HELPER void store_sums(const epilogue *e, intv sums[TILE_M], int row, int rows, int column,
                       int columns) {
    floatv reals[TILE_M];
#pragma unroll
    for (int i = 0; i < TILE_M; i++)
        reals[i] = CONVERT(float, sums[i]);
    store_results(e, reals, row, rows, column, columns);
}
#endif

#if WINDOWED
// Rows past the end repeat the last.
HELPER void find_corners(corner corners[TILE_M], const window *w, pixel at, int rows,
                         int pixel_stride) {
#pragma unroll
    for (int i = 0; i < TILE_M; i++) {
        find_corner(&corners[i], w, at, pixel_stride);
        if (i + 1 < rows && ++at.x == w->output_width) {
            at.x = 0;
            if (++at.y == w->output_height)
                at.y = 0, at.image++;
        }
    }
}

// Taps in the padding read from `zeros`, which holds the input's zero. Most tiles lie in one line
// and clear of the padding, and need no checks. With `joinable`, the taps of a window's row follow
// each other in memory, and those tiles take them as one run.
HELPER void add_windows(tile sums, const product *p, const window *w, int row, left_pointer input,
                        int pixel_stride, right_pointer b, left_pointer zeros, bool joinable) {
    pixel at;
    corner first, corners[TILE_M];
    find_pixel(&at, w, row);
    find_corner(&first, w, at, pixel_stride);
    bool clear = CLEAR_PATH && at.x + TILE_M <= w->output_width && tap_is_inside(w, first, 0, 0) &&
                 tap_is_inside(w, first, (w->height - 1) * w->dilation_y,
                               (TILE_M - 1) * w->stride_x + (w->width - 1) * w->dilation_x);
    if (!clear)
        find_corners(corners, w, at, p->rows - row, pixel_stride);
    int runs = clear && joinable ? 1 : w->width;
    int length = clear && joinable ? w->width * p->tap_channels : p->tap_channels;
    for (int y = 0; y < w->height; y++) {
        for (int x = 0; x < runs; x++) {
            int down = y * w->dilation_y, right = x * w->dilation_x;
            row_pointers a;
            if (clear) {
                a[0] = input + tap_offset(w, first, down, right, pixel_stride);
#pragma unroll
                for (int i = 1; i < TILE_M; i++)
                    a[i] = a[i - 1] + w->stride_x * pixel_stride;
            } else {
#pragma unroll
                for (int i = 0; i < TILE_M; i++)
                    a[i] = tap_is_inside(w, corners[i], down, right)
                               ? input + tap_offset(w, corners[i], down, right, pixel_stride)
                               : zeros;
            }
            add_run(sums, p, a, b, length);
            b += length * PANEL_WIDTH;
        }
    }
}
#endif

HELPER void store_tile(tile sums, const product *p, const epilogue *e, int batch, int row,
                       int column) {
#pragma unroll
    for (int j = 0; j < TILE_VECTORS; j++) {
        int first = column + j * VEC;
        if (j == 0 || first < p->columns)
            store_sums(e, sums[j], batch * p->row_step + row, p->rows - row,
                       batch * p->column_step + first, p->columns - first);
    }
}

// `blocking` holds the rows in a block, the blocks in one member of the batch, and `joinable`.
kernel void register_tile_kernel(GRID_PARAMETERS, PRODUCT_PARAMETERS, int4 blocking
#if WINDOWED
                                 ,
                                 FLAT_SOURCE(zeros)
#endif
) {
    ENTER_GRID;
    DECLARE_PRODUCT(p);
    DECLARE_EPILOGUE(e);
    FOR_CELLS (block, z) {
        int batch = block < blocking.y ? 0 : block / blocking.y;
        int first_row = (block - batch * blocking.y) * blocking.x;
        left_pointer matrix = DATA(input) + batch * p.input_step;
        FOR_CELLS (panel, y) {
            FOR_CELLS (cell, x) {
                int row = first_row + (uint)cell / PANEL_ITEMS * TILE_M;
                int place = (uint)cell % PANEL_ITEMS;
                int column = (panel * PANEL_ITEMS + place) * TILE_N;
                if (row >= p.rows || column >= p.columns)
                    break;
                tile sums;
                right_pointer b =
                    start_tile(sums, &p, DATA(weights) + batch * p.weights_step, panel, place);
#if WINDOWED
                DECLARE_WINDOW(w);
                add_windows(sums, &p, &w, row, matrix, STRIDE(input), b, DATA(zeros), blocking.z);
#else
                row_pointers a;
#pragma unroll
                for (int i = 0; i < TILE_M; i++)
                    a[i] = matrix + min(row + i, p.rows - 1) * STRIDE(input);
                add_run(sums, &p, a, b, p.depth);
#endif
                check_sums(sums[0], TILE_M * TILE_VECTORS, faults);
                store_tile(sums, &p, &e, batch, row, column);
            }
        }
    }
}
