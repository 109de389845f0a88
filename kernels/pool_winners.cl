// Finds the first largest element of each window of a max pool. A cell is VEC channels of one
// window: x is the vector, y the pixel, z the line.
//   SPREAD  0 to write the winner's place in its image. 1, where windows do not overlap, to write
//           the input's gradient from this window's corner up to the next ones'
#include "grid.h"
#include "window.h"

// No element is less than a `border`, so that wins only a tie, in a window that starts with it.
kernel void pool_winners_kernel(GRID_PARAMETERS, SOURCE(input),
#if SPREAD
                                SOURCE(gradient),
#endif
                                OUTPUT(output), WINDOW_PARAMETERS, int channels, int has_border,
                                float border) {
    ENTER_GRID;
    DECLARE_WINDOW(w);
    FOR_CELLS (line, z) {
        pixel at;
        find_line(&at, &w, line);
        const int image = at.image * w.input_height * w.input_width;
        const int corner_y = at.y * w.stride_y - w.pad_top;
        const int top = max(corner_y, 0), bottom = min(corner_y + w.height, w.input_height);
        FOR_CELLS (column, y) {
            const int corner_x = column * w.stride_x - w.pad_left;
            const int left = max(corner_x, 0), right = min(corner_x + w.width, w.input_width);
            const bool bordered = has_border && (corner_y | corner_x) < 0;
            const int pooled = line * w.output_width + column;
            FOR_CELLS (cell, x) {
                const int channel = overlapping_start(cell, channels);
                floatv largest = bordered ? border : -INFINITY;
                intv winner = bordered ? INT_MIN : top * w.input_width + left;
                for (int y = top; y < bottom; y++) {
                    for (int x = left; x < right; x++) {
                        int place = y * w.input_width + x;
                        floatv value = LOAD_VECTOR(
                            input, DATA(input) + ((image + place) * STRIDE(input) + channel));
                        winner = value > largest ? (intv)(place) : winner;
                        largest = value > largest ? value : largest;
                    }
                }
#if SPREAD
                const floatv gradient =
                    LOAD_VECTOR(gradient, DATA(gradient) + (pooled * STRIDE(gradient) + channel));
                const int end_y =
                    at.y + 1 < w.output_height ? corner_y + w.stride_y : w.input_height;
                const int end_x =
                    column + 1 < w.output_width ? corner_x + w.stride_x : w.input_width;
                for (int y = top; y < end_y; y++) {
                    for (int x = left; x < end_x; x++) {
                        int place = y * w.input_width + x;
                        STORE_VECTOR(output, winner == place ? gradient : (floatv)(0.0f),
                                     DATA(output) + ((image + place) * STRIDE(output) + channel));
                    }
                }
#else
                write_vector_int(winner, DATA(output) + (pooled * STRIDE(output) + channel));
#endif
            }
        }
    }
}
