// The gradient of a depthwise convolution's filter, in parts for finish.cl. `weights` is the
// gradient of the output. A cell is VEC channels of one row of the window, over some lines of the
// output: x is the vector, y that row and z the part.
#include "depthwise.h"
#include "grid.h"

// `c` is the corner of the line's first pixel, moved down to the window's row. The columns of a
// window that the next one shares stay in registers.
#define KEPT (DILATION_X == 1 && STRIDE_X < WINDOW_WIDTH ? WINDOW_WIDTH - STRIDE_X : 0)
HELPER void add_line(floatv sums[WINDOW_WIDTH], const window *w, corner c, int channel,
                     const global ELEMENT(input) * input, float2 input_mapping, int pixel_stride,
                     const global float *gradient, int gradient_stride) {
    floatv columns[WINDOW_WIDTH];
#define LOAD_COLUMN(x)                                                                             \
    ((uint)(c.x + (x)*DILATION_X) < (uint)w->input_width                                           \
         ? load_input(input + tap_offset(w, c, 0, (x)*DILATION_X, pixel_stride), channel,          \
                      input_mapping)                                                               \
         : (floatv)(0.0f))
#pragma unroll
    for (int x = 0; x < KEPT; x++)
        columns[WINDOW_WIDTH - KEPT + x] = LOAD_COLUMN(x);
    for (int i = 0; i < w->output_width; i++, gradient += gradient_stride) {
        floatv factor = read_vector_float(gradient);
#pragma unroll
        for (int x = 0; x < WINDOW_WIDTH; x++) {
            columns[x] = x < KEPT ? columns[(x + STRIDE_X) % WINDOW_WIDTH] : LOAD_COLUMN(x);
            sums[x] += columns[x] * factor;
        }
        c.x += STRIDE_X;
        c.offset += STRIDE_X * (uint)pixel_stride;
    }
}

// `sizes` holds the channels, the lines in a part, and those in all.
kernel void depthwise_filter_kernel(GRID_PARAMETERS, SOURCE(input), SOURCE(weights),
                                    OUTPUT(partials), WINDOW_PARAMETERS, int4 sizes) {
    ENTER_GRID;
    DECLARE_WINDOW(w);
    FOR_CELLS (part, z) {
        FOR_CELLS (row, y) {
            FOR_CELLS (cell, x) {
                int channel = overlapping_start(cell, sizes.x), down = row * w.dilation_y;
                floatv sums[WINDOW_WIDTH];
#pragma unroll
                for (int x = 0; x < WINDOW_WIDTH; x++)
                    sums[x] = 0.0f;
                for (int line = part * sizes.y; line < min((part + 1) * sizes.y, sizes.z); line++) {
                    pixel at;
                    corner c;
                    find_line(&at, &w, line);
                    find_corner(&c, &w, at, STRIDE(input));
                    // Not through tap_offset, which Mesa 22's rusticl miscompiles here.
                    c.offset += (uint)down * w.input_width * STRIDE(input);
                    if ((uint)(c.y + down) < (uint)w.input_height)
                        add_line(sums, &w, c, channel, DATA(input), MAPPING(input), STRIDE(input),
                                 DATA(weights) +
                                     (line * w.output_width * STRIDE(weights) + channel),
                                 STRIDE(weights));
                }
                int first = (part * w.height + row) * WINDOW_WIDTH;
#pragma unroll
                for (int x = 0; x < WINDOW_WIDTH; x++)
                    write_vector_float(sums[x],
                                       DATA(partials) + ((first + x) * STRIDE(partials) + channel));
            }
        }
    }
}
