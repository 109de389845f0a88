// The transform of Winograd's sums into squares of the output, and the epilogue. Here the window's
// input is the convolution's output.
#define EPILOGUE_ROWS SIZE
#include "epilogue.h"
#include "winograd.h"

// From SPAN values to SIZE, which are written `step` apart.
HELPER void transform(const floatv *m, floatv *to, int step) {
    floatv near_even = m[1] + m[2], near_odd = m[1] - m[2];
#if SIZE == 2
    to[0] = m[0] + near_even;
    to[step] = m[3] + near_odd;
#else
    floatv far_even = m[3] + m[4], far_odd = m[3] - m[4];
    to[0] = m[0] + near_even + far_even;
    to[step] = NEAR * near_odd + FAR * far_odd;
    to[2 * step] = NEAR * NEAR * near_even + FAR * FAR * far_even;
    to[3 * step] = m[5] + NEAR * NEAR * NEAR * near_odd + FAR * FAR * FAR * far_odd;
#endif
}

kernel void winograd_out_kernel(GRID_PARAMETERS, FLAT_SOURCE(planes), EPILOGUE_PARAMETERS,
                                WINDOW_PARAMETERS, int4 part) {
    ENTER_GRID;
    DECLARE_EPILOGUE(e);
    DECLARE_WINDOW(w);
    FOR_CELLS (z, z) {
        FOR_CELLS (patch, y) {
            corner c;
            find_patch(&c, &w, part.x + patch, 1);
            FOR_CELLS (cell, x) {
                int channel = overlapping_start(cell, part.z);
                const global float *from = DATA(planes) + (patch * part.z + channel);
                floatv lines[SIZE * SPAN];
#pragma unroll
                for (int x = 0; x < SPAN; x++) {
                    floatv column[SPAN];
#pragma unroll
                    for (int y = 0; y < SPAN; y++, from += part.y)
                        column[y] = read_vector_float(from);
                    transform(column, lines + x, SPAN);
                }
                // One epilogue serves all the lines. A GPU cannot index its registers, so there the
                // lines move up.
#pragma unroll 1
                for (int y = 0; y < SIZE; y++) {
                    floatv sums[SIZE];
                    transform(lines + (CPU ? y * SPAN : 0), sums, 1);
#pragma unroll
                    for (int i = 0; !CPU && i < (SIZE - 1) * SPAN; i++)
                        lines[i] = lines[i + SPAN];
                    if (c.y + y < w.input_height)
                        store_results(&e, sums, tap_offset(&w, c, y, 0, 1), w.input_width - c.x,
                                      channel, VEC);
                }
            }
        }
    }
}
