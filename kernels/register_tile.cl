// GEMM and convolution in vector registers, with no local memory.
//
// A cell is a tile of TILE_M rows by TILE_VECTORS vectors. The weights are packed in panels of
// PANEL_ITEMS tiles' width, [panel][depth][column], with zeros past the last column. Cells along x
// cover one panel for one block of rows, y is the panel, and z the block and the batch. So a
// work-group on a GPU, or a thread on a CPU, reuses a panel while its block of rows is in cache.
//   TILE_M, TILE_VECTORS, PANEL_ITEMS
//   UNROLL  steps along the depth for each pass of the inner loop
//   ROW_VECTORS  1 to load those steps of a row as one vector; UNROLL is then VEC
//   STAGE   1 to convert stretches of the rows to floats, as vectors, before they are used
//   CLEAR_PATH  1 to give tiles that touch no padding a path of their own
#define EPILOGUE_ROWS TILE_M
#include "grid.h"
#include "product.h"

#define TILE_N (TILE_VECTORS * VEC)
#define PANEL_WIDTH (PANEL_ITEMS * TILE_N)
// The steps that are staged, or that add up as halves, at once.
#if HALF_MATH
#define STRETCH 16
#else
#define STRETCH 128
#endif

typedef floatv tile[TILE_VECTORS][TILE_M];
typedef factorv factor_tile[TILE_VECTORS][TILE_M];
typedef left_pointer row_pointers[TILE_M];

HELPER void add_step(factor_tile sums, const product *p, const factor *left, right_pointer b) {
    USE_FACTORS(p);
    factorv right[TILE_VECTORS];
#pragma unroll
    for (int j = 0; j < TILE_VECTORS; j++)
        right[j] = READY(weights, FETCH(packed, weights)(b + j * VEC));
#pragma unroll
    for (int i = 0; i < TILE_M; i++)
#pragma unroll
        for (int j = 0; j < TILE_VECTORS; j++)
            sums[j][i] += left[i] * right[j];
}

HELPER void add_scalar_step(factor_tile sums, const product *p, const row_pointers a, size_t k,
                            right_pointer b) {
    USE_FACTORS(p);
    factor left[TILE_M];
#pragma unroll
    for (int i = 0; i < TILE_M; i++)
        left[i] = READY_ONE(input, FETCH(one, input)(a[i] + k));
    add_step(sums, p, left, b + k * PANEL_WIDTH);
}

// Adds the products of each row's elements from `k` up to `end` with those rows of the panel.
HELPER void add_steps(factor_tile sums, const product *p, const row_pointers a, right_pointer b,
                      int k, int end) {
    USE_FACTORS(p);
    for (; !STAGE && k + UNROLL <= end; k += UNROLL) {
#if ROW_VECTORS
        factor left[VEC][TILE_M];
#pragma unroll
        for (int i = 0; i < TILE_M; i++) {
            factorv run = READY(input, FETCH(vector, input)(a[i] + k));
            left[0][i] = run.s0, left[1][i] = run.s1, left[2][i] = run.s2, left[3][i] = run.s3;
#if VEC == 8
            left[4][i] = run.s4, left[5][i] = run.s5, left[6][i] = run.s6, left[7][i] = run.s7;
#endif
        }
#pragma unroll
        for (int step = 0; step < VEC; step++)
            add_step(sums, p, left[step], b + (k + step) * PANEL_WIDTH);
#else
#pragma unroll
        for (int step = 0; step < UNROLL; step++)
            add_scalar_step(sums, p, a, (size_t)k + step, b);
#endif
    }
#if STAGE || (UNROLL > 1 && !ALIGNED)
    for (; k < end; k++)
        add_scalar_step(sums, p, a, k, b);
#endif
}

#if STAGE
// `length` is a multiple of VEC, and at most STRETCH.
HELPER void add_staged(tile sums, const product *p, const row_pointers a, right_pointer b,
                       int first, int length) {
    USE_FACTORS(p);
    floatv staged[TILE_M][STRETCH / VEC];
    for (int k = 0; k < length; k += VEC)
#pragma unroll
        for (int i = 0; i < TILE_M; i++)
            staged[i][(uint)k / VEC] = LOAD_VECTOR(input, a[i] + (first + k));
    b += first * PANEL_WIDTH;
    for (size_t k = 0; k < length; k += 2) {
#pragma unroll
        for (int step = 0; step < 2; step++, b += PANEL_WIDTH) {
            float left[TILE_M];
#pragma unroll
            for (int i = 0; i < TILE_M; i++)
                left[i] = ((const float *)staged[i])[k + step];
            add_step(sums, p, left, b);
        }
    }
}
#endif

// Adds the products of `length` elements of each row with as many rows of the panel.
HELPER void add_run(tile sums, const product *p, const row_pointers a, right_pointer b,
                    int length) {
#if HALF_MATH
    for (int k = 0; k < length; k += STRETCH) {
        factor_tile part;
#pragma unroll
        for (int i = 0; i < TILE_M * TILE_VECTORS; i++)
            part[i / TILE_M][i % TILE_M] = 0;
        add_steps(part, p, a, b, k, min(k + STRETCH, length));
#pragma unroll
        for (int i = 0; i < TILE_M * TILE_VECTORS; i++)
            sums[i / TILE_M][i % TILE_M] += CONVERT(float, part[i / TILE_M][i % TILE_M]);
    }
#elif STAGE
    int whole = length & -VEC;
    for (int k = 0; k < whole; k += STRETCH)
        add_staged(sums, p, a, b, k, min(STRETCH, whole - k));
    add_steps(sums, p, a, b, whole, length);
#else
    add_steps(sums, p, a, b, 0, length);
#endif
}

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
            store_results(e, sums[j], batch * p->row_step + row, p->rows - row,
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
                right_pointer b = DATA(weights) + (batch * p.weights_step +
                                                   panel * p.depth * PANEL_WIDTH + place * TILE_N);
                tile sums;
#pragma unroll
                for (int i = 0; i < TILE_M * TILE_VECTORS; i++)
                    sums[i / TILE_M][i % TILE_M] = 0.0f;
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
