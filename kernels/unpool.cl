// Puts each input value at the place in its window that argmax_pool.cl names, with zeros elsewhere.
// A cell is VEC channels of one output pixel: x is the vector, y the pixel, z the line. It looks
// through the windows that cover it, so no place is ever used as an address. The last one wins.
#include "covering.h"
#include "grid.h"

kernel void unpool_kernel(GRID_PARAMETERS, SOURCE(input), SOURCE(places), OUTPUT(output),
                          WINDOW_PARAMETERS, int channels) {
    ENTER_GRID;
    DECLARE_WINDOW(w);
    FOR_CELLS (line, z) {
        pixel at;
        find_line(&at, &w, line);
        int down = at.y + w.pad_top;
        int2 ys = covering(down, w.height, w.stride_y, w.input_height);
        FOR_CELLS (column, y) {
            int right = column + w.pad_left;
            int2 xs = covering(right, w.width, w.stride_x, w.input_width);
            FOR_CELLS (cell, x) {
                int channel = overlapping_start(cell, channels);
                floatv result = 0.0f;
                for (int y = ys.s0; y <= ys.s1; y++) {
                    for (int x = xs.s0; x <= xs.s1; x++) {
                        int row = (at.image * w.input_height + y) * w.input_width + x;
                        float here = (down - y * w.stride_y) * w.width + (right - x * w.stride_x);
                        floatv place =
                            LOAD_VECTOR(places, DATA(places) + (row * STRIDE(places) + channel));
                        floatv value =
                            LOAD_VECTOR(input, DATA(input) + (row * STRIDE(input) + channel));
                        result = place >= here && place < here + 1.0f ? value : result;
                    }
                }
                int row = line * w.output_width + column;
                STORE_VECTOR(output, result, DATA(output) + (row * STRIDE(output) + channel));
            }
        }
    }
}
