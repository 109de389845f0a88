// Transposed convolution. Each output gathers from the input pixels whose windows cover it, so the
// window's input is this kernel's output. A cell is VEC channels of a pixel: x is the vector, y the
// pixel and z the line.
//   FORM  DIRECT     multiplies out each tap, for one channel
//         DEPTHWISE  each group is one channel on both sides, and the weights are [tap][channel]
//         COLUMNS    `input` holds each pixel's products already, as [group][tap][channel]
#define EPILOGUE_ROWS 1
#include "epilogue.h"
#include "grid.h"
#include "window.h"

#define DIRECT 0
#define DEPTHWISE 1
#define COLUMNS 2

// Along one side: the first tap that covers a place, the input pixel that it belongs to, and how
// many do. From one to the next, the tap grows by `period.x` and the pixel falls by `period.y`.
HELPER int4 find_taps(int place, int taps, int stride, int dilation, int pixels, int2 period) {
    int tap = 0, pixel = place / stride, rest = place - pixel * stride;
    if (dilation == 1) {
        tap = rest;
    } else {
        while (tap < taps && (place - tap * dilation) % stride != 0)
            tap++;
        pixel = (place - tap * dilation) / stride;
    }
    for (; tap < taps && pixel >= pixels; tap += period.x)
        pixel -= period.y;
    int count = 0;
    while (tap + count * period.x < taps && pixel >= count * period.y)
        count++;
    return (int4)(tap, pixel, count, 0);
}

// `sizes` holds a group's output channels, the cells across them, its input channels and the
// launch's first line. `strides` holds the weights' along the groups, the output and the input
// channels, and the taps.
kernel void transposed_kernel(GRID_PARAMETERS, SOURCE(input), SOURCE(weights), EPILOGUE_PARAMETERS,
                              WINDOW_PARAMETERS, int4 periods, int4 sizes, int4 strides) {
    ENTER_GRID;
    DECLARE_EPILOGUE(e);
    DECLARE_WINDOW(w);
    FOR_CELLS (line, z) {
        int image = line / w.input_height;
        int4 down = find_taps(line - image * w.input_height + w.pad_top, w.height, w.stride_y,
                              w.dilation_y, w.output_height, periods.xy);
        FOR_CELLS (x, y) {
            int4 across = find_taps(x + w.pad_left, w.width, w.stride_x, w.dilation_x,
                                    w.output_width, periods.zw);
            FOR_CELLS (cell, x) {
                int group = cell < sizes.y ? 0 : cell / sizes.y;
                int channel = overlapping_start(cell - group * sizes.y, sizes.x);
                floatv sum = 0.0f;
                for (int i = 0; i < down.z; i++) {
                    for (int j = 0; j < across.z; j++) {
                        int tap = (down.x + i * periods.x) * w.width + across.x + j * periods.z;
                        int y = image * w.output_height + down.y - i * periods.y;
                        const global ELEMENT(input) *from =
                            DATA(input) +
                            (y * w.output_width + across.y - j * periods.w) * STRIDE(input);
                        int place = group * strides.x + tap * strides.w + channel * strides.y;
#if FORM == COLUMNS
                        sum += LOAD_VECTOR(input, from + place);
#elif FORM == DEPTHWISE
                        sum += LOAD_VECTOR(input, from + channel) *
                               LOAD_VECTOR(weights, DATA(weights) + place);
#else
                        for (int k = 0; k < sizes.z; k++)
                            sum += LOAD_ONE(input, from + (group * sizes.z + k)) *
                                   LOAD_ONE(weights, DATA(weights) + (place + k * strides.z));
#endif
                    }
                }
                store_results(&e, &sum, (sizes.w + line) * w.input_width + x, 1,
                              group * sizes.x + channel, VEC);
            }
        }
    }
}
