// The gradient of a pool's input. A cell is VEC channels of a square of four pixels: x is the
// vector, y the square, z the line of squares. It gathers from the windows that cover any of them,
// and starts where those of stride 2 do.
//   LARGEST  1 for the maximum, with the places from pool_winners.cl; 0 for the average
#include "covering.h"
#include "grid.h"

HELPER int2 covering_pair(int position, int size, int stride, int windows) {
    return (int2)(covering(position, size, stride, windows).s0,
                  covering(position + 1, size, stride, windows).s1);
}

// How many pixels along one side count in a window's average.
HELPER float counted(int corner, int size, int length, int count_padding) {
    return count_padding ? size : min(corner + size, length) - max(corner, 0);
}

kernel void pool_gradient_kernel(GRID_PARAMETERS, SOURCE(gradient),
#if LARGEST
                                 SOURCE(winners),
#else
                                 int count_padding,
#endif
                                 OUTPUT(output), WINDOW_PARAMETERS, int channels) {
    ENTER_GRID;
    DECLARE_WINDOW(w);
    const int lines = (w.input_height + (w.pad_top & 1) + 1) / 2;
    FOR_CELLS (line, z) {
        const int image = line / lines, top = (line - image * lines) * 2 - (w.pad_top & 1);
        const int2 ys = covering_pair(top + w.pad_top, w.height, w.stride_y, w.output_height);
        FOR_CELLS (square, y) {
            const int left = square * 2 - (w.pad_left & 1);
            const int2 xs = covering_pair(left + w.pad_left, w.width, w.stride_x, w.output_width);
            FOR_CELLS (cell, x) {
                const int channel = overlapping_start(cell, channels);
                floatv totals[4] = {0.0f, 0.0f, 0.0f, 0.0f};
                for (int y = ys.s0; y <= ys.s1; y++) {
                    for (int x = xs.s0; x <= xs.s1; x++) {
                        int pooled = (image * w.output_height + y) * w.output_width + x;
                        floatv value = LOAD_VECTOR(
                            gradient, DATA(gradient) + (pooled * STRIDE(gradient) + channel));
#if LARGEST
                        intv winner =
                            read_vector_int(DATA(winners) + (pooled * STRIDE(winners) + channel));
#define GAINS(down, right) (winner == (down)*w.input_width + (right))
#else
                        int corner_y = y * w.stride_y - w.pad_top,
                            corner_x = x * w.stride_x - w.pad_left;
                        value *=
                            1.0f / (counted(corner_y, w.height, w.input_height, count_padding) *
                                    counted(corner_x, w.width, w.input_width, count_padding));
#define GAINS(down, right)                                                                         \
    (((uint)((down)-corner_y) < (uint)w.height) & ((uint)((right)-corner_x) < (uint)w.width))
#endif
#pragma unroll
                        for (int i = 0; i < 4; i++)
                            totals[i] += GAINS(top + i / 2, left + i % 2) ? value : (floatv)(0.0f);
                    }
                }
#pragma unroll
                for (int i = 0; i < 4; i++) {
                    int y = top + i / 2, x = left + i % 2;
                    if ((uint)y < (uint)w.input_height && (uint)x < (uint)w.input_width) {
                        int row = (image * w.input_height + y) * w.input_width + x;
                        STORE_VECTOR(output, totals[i],
                                     DATA(output) + (row * STRIDE(output) + channel));
                    }
                }
            }
        }
    }
}
