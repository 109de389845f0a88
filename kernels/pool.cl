// Pooling. A cell is VEC channels of one output pixel: x is the vector, y the pixel, z the line.
//   LARGEST  1 for the maximum, 0 for the average
#include "grid.h"
#include "window.h"

kernel void pool_kernel(GRID_PARAMETERS, SOURCE(input), OUTPUT(output), WINDOW_PARAMETERS,
                        int channels, int count_padding) {
    ENTER_GRID;
    DECLARE_WINDOW(w);
    FOR_CELLS (line, z) {
        pixel at;
        find_line(&at, &w, line);
        FOR_CELLS (column, y) {
            at.x = column;
            corner c;
            find_corner(&c, &w, at, STRIDE(input));
            int top = max(-c.y, 0), height = min(w.height, w.input_height - c.y) - top;
            int left = max(-c.x, 0), width = min(w.width, w.input_width - c.x) - left;
            const global ELEMENT(input) *first =
                DATA(input) + tap_offset(&w, c, top, left, STRIDE(input));
            global ELEMENT(output) *to =
                DATA(output) + (line * w.output_width + column) * STRIDE(output);
            number area = count_padding ? (number)w.height * w.width : (number)height * width;
            FOR_CELLS (cell, x) {
                int channel = overlapping_start(cell, channels);
                numberv result = LARGEST ? LOAD_VECTOR(input, first + channel) : (numberv)(0);
                for (int y = 0; y < height; y++) {
                    const global ELEMENT(input) *from =
                        first + (y * w.input_width * STRIDE(input) + channel);
                    for (int x = 0; x < width; x++) {
                        numberv value = LOAD_VECTOR(input, from + x * STRIDE(input));
                        result = LARGEST ? maximum(result, value) : result + value;
                    }
                }
                STORE_VECTOR(output, LARGEST ? result : result / area, to + channel);
            }
        }
    }
}
