// Resizes images. A cell is VEC channels of one output pixel: x is the vector, y the pixel, z the
// line. An output coordinate i samples the input at (i + shift_in) * scale + shift_out.
//   NEAREST  1 to take the pixel at the floor of that, 0 to interpolate
#include "grid.h"

// The two pixels round a sample, and the second one's share.
typedef struct neighbours {
    int low, high;
    float share;
} neighbours;

HELPER void locate(neighbours *n, int index, float scale, float2 shifts, int size) {
    // Unfused, so that a sample on a pixel's edge falls to the same side on every device.
#pragma OPENCL FP_CONTRACT OFF
    float position = (index + shifts.x) * scale + shifts.y, below = floor(position);
    n->low = clamp((int)below, 0, size - 1);
    n->high = clamp((int)below + 1, 0, size - 1);
    n->share = position - below;
}

HELPER floatv blend(floatv a, floatv b, float share) {
    return a + (b - a) * share;
}

// `sizes` holds the input's height and width, then the output's. `scales` and `shifts` hold
// those of the height, then those of the width.
kernel void resize_kernel(GRID_PARAMETERS, SOURCE(input), OUTPUT(output), int4 sizes, float2 scales,
                          float4 shifts, int channels) {
    ENTER_GRID;
    FOR_CELLS (line, z) {
        int image = line / sizes.z, pitch = sizes.y * STRIDE(input);
        neighbours rows, columns;
        locate(&rows, line - image * sizes.z, scales.x, shifts.xy, sizes.x);
        const global ELEMENT(input) *upper = DATA(input) + (image * sizes.x + rows.low) * pitch;
        FOR_CELLS (column, y) {
            locate(&columns, column, scales.y, shifts.zw, sizes.y);
            global ELEMENT(output) *to = DATA(output) + (line * sizes.w + column) * STRIDE(output);
            FOR_CELLS (cell, x) {
                int channel = overlapping_start(cell, channels);
                int left = columns.low * STRIDE(input) + channel;
                numberv value = LOAD_VECTOR(input, upper + left);
#if !NEAREST
                const global ELEMENT(input) *lower = upper + (rows.high - rows.low) * pitch;
                int right = columns.high * STRIDE(input) + channel;
                value = blend(blend(value, LOAD_VECTOR(input, upper + right), columns.share),
                              blend(LOAD_VECTOR(input, lower + left),
                                    LOAD_VECTOR(input, lower + right), columns.share),
                              rows.share);
#endif
                STORE_VECTOR(output, value, to + channel);
            }
        }
    }
}
