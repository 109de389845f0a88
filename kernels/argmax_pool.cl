// Where each window's largest value lies, as row * width + column within the window. Of equal
// values, the leftmost wins, then the highest.
// A cell is VEC channels of one output pixel: x is the vector, y the pixel, z the line.
#include "grid.h"
#include "window.h"

// With `edges_repeat`, the padding holds copies of the nearest pixel, and so may win.
kernel void argmax_pool_kernel(GRID_PARAMETERS, SOURCE(input), OUTPUT(output), WINDOW_PARAMETERS,
                               int channels, int edges_repeat) {
    ENTER_GRID;
    DECLARE_WINDOW(w);
    FOR_CELLS (line, z) {
        pixel at;
        find_line(&at, &w, line);
        FOR_CELLS (column, y) {
            at.x = column;
            corner c;
            find_corner(&c, &w, at, STRIDE(input));
            int top = max(-c.y, 0), bottom = min(w.height, w.input_height - c.y);
            int left = max(-c.x, 0), right = min(w.width, w.input_width - c.x);
            int top_place = edges_repeat ? 0 : top, left_place = edges_repeat ? 0 : left;
            FOR_CELLS (cell, x) {
                int channel = overlapping_start(cell, channels);
                floatv largest = -FLT_MAX, place = (float)(top_place * w.width + left_place);
                for (int x = left; x < right; x++) {
                    for (int y = top; y < bottom; y++) {
                        int offset = tap_offset(&w, c, y, x, STRIDE(input)) + channel;
                        floatv value = LOAD_VECTOR(input, DATA(input) + offset);
                        int here =
                            (y > top ? y : top_place) * w.width + (x > left ? x : left_place);
                        place = value > largest ? (floatv)((float)here) : place;
                        largest = LARGER(largest, value);
                    }
                }
                int row = line * w.output_width + column;
                STORE_VECTOR(output, place, DATA(output) + (row * STRIDE(output) + channel));
            }
        }
    }
}
