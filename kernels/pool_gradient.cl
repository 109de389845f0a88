// The gradient of a pool's input. A cell is VEC channels of one of its pixels: x is the vector, y
// the pixel, z the line. It gathers from the windows that cover it.
//   LARGEST  1 for the maximum, with the places from pool_winners.cl; 0 for the average
#include "covering.h"
#include "grid.h"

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
    FOR_CELLS (line, z) {
        const int image = line / w.input_height, down = line - image * w.input_height;
        const int2 ys = covering(down + w.pad_top, w.height, w.stride_y, w.output_height);
        FOR_CELLS (column, y) {
            const int2 xs = covering(column + w.pad_left, w.width, w.stride_x, w.output_width);
            global ELEMENT(output) *to =
                DATA(output) + (line * w.input_width + column) * STRIDE(output);
            FOR_CELLS (cell, x) {
                const int channel = overlapping_start(cell, channels);
                floatv total = 0.0f;
                for (int y = ys.s0; y <= ys.s1; y++) {
                    for (int x = xs.s0; x <= xs.s1; x++) {
                        int pooled = (image * w.output_height + y) * w.output_width + x;
                        floatv value = LOAD_VECTOR(
                            gradient, DATA(gradient) + (pooled * STRIDE(gradient) + channel));
#if LARGEST
                        intv winner =
                            read_vector_int(DATA(winners) + (pooled * STRIDE(winners) + channel));
                        total += winner == down * w.input_width + column ? value : (floatv)(0.0f);
#else
                        float area = counted(y * w.stride_y - w.pad_top, w.height, w.input_height, count_padding) *
                                     counted(x * w.stride_x - w.pad_left, w.width, w.input_width, count_padding);
                        total += value * (1.0f / area);
#endif
                    }
                }
                STORE_VECTOR(output, total, to + channel);
            }
        }
    }
}
