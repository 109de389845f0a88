// A depthwise convolution and the pointwise one after it, for CPUs. A cell is a run of depthwise
// tiles, through the lines of the output. Their results stay in the thread's cache, where register
// tiles multiply them by the `panels` of the pointwise weights.
//   TILE_M, TILE_VECTORS  the register tile
//   STAGED                floats that a cell may keep
#define EPILOGUE_ROWS TILE_M
#include "depthwise.h"
#include "epilogue.h"
#include "grid.h"

#define TILE_N (TILE_VECTORS * VEC)
#ifdef __clang__
#define KEEP(value, to) (*(loose_float *)(to) = (value))
#else
#define KEEP(value, to) JOIN(vstore, VEC)(value, 0, to)
#endif

HELPER void multiply(const epilogue *e, const float *left, const global floatv *right, int depth,
                     int row, int rows, int column, int columns) {
    floatv sums[TILE_VECTORS][TILE_M];
    const float *a[TILE_M];
#pragma unroll
    for (int i = 0; i < TILE_M; i++) {
        a[i] = left + min(i, rows - 1) * depth;
#pragma unroll
        for (int j = 0; j < TILE_VECTORS; j++)
            sums[j][i] = 0.0f;
    }
#pragma unroll 4
    for (size_t k = 0; k < depth; k++, right += TILE_VECTORS)
#pragma unroll
        for (int i = 0; i < TILE_M; i++)
#pragma unroll
            for (int j = 0; j < TILE_VECTORS; j++)
                sums[j][i] += a[i][k] * right[j];
#pragma unroll
    for (int j = 0; j < TILE_VECTORS; j++)
        if (j == 0 || j * VEC < columns)
            store_results(e, sums[j], row, rows, column + j * VEC, columns - j * VEC);
}

// `sizes` holds the depthwise channels, the output's, and the tiles in a cell and in all.
kernel void separable_kernel(GRID_PARAMETERS, SOURCE(input), SOURCE(weights), FLAT_SOURCE(shifts),
                             float2 limits, FLAT_SOURCE(panels), EPILOGUE_PARAMETERS,
                             WINDOW_PARAMETERS, int4 sizes) {
    ENTER_GRID;
    DECLARE_EPILOGUE(e);
    DECLARE_WINDOW(w);
    float staged[STAGED];
    int channels = sizes.x, line_tiles = (w.output_width + TILE_W - 1) / TILE_W;
    FOR_CELLS (cell, x) {
        int tile = cell * sizes.z, end = min(tile + sizes.z, sizes.w), line = tile / line_tiles;
        pixel at;
        find_line(&at, &w, line);
        at.x = (tile - line * line_tiles) * TILE_W;
        int first_row = line * w.output_width + at.x, rows = 0;
        for (; tile < end; tile++) {
            corner c;
            find_corner(&c, &w, at, STRIDE(input));
            for (int vector = 0; vector * VEC < channels; vector++) {
                int channel = overlapping_start(vector, channels);
                floatv sums[TILE_W], shift = LOAD_VECTOR(shifts, DATA(shifts) + channel);
                FIND_SUMS(sums, &w, c, channel);
#pragma unroll
                for (int i = 0; i < TILE_W; i++)
                    KEEP(clamped(sums[i] + shift, limits),
                         staged + ((rows + i) * channels + channel));
            }
            rows += min(TILE_W, w.output_width - at.x);
            if ((at.x += TILE_W) >= w.output_width)
                find_line(&at, &w, ++line);
        }
        for (int column = 0; column < sizes.y; column += TILE_N)
            for (int row = 0; row < rows; row += TILE_M)
                multiply(&e, staged + row * channels,
                         (const global floatv *)(DATA(panels) + column * channels), channels,
                         first_row + row, rows - row, column, sizes.y - column);
    }
}
