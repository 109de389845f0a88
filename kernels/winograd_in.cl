// The transform of an image's patches, for Winograd's convolution.
//   SQUARES  1 for the squares of an output's gradient instead, whose transform is the transpose of
//            winograd_out.cl's
#include "winograd.h"

#if SQUARES
#define SIDE SIZE

// From SIZE values to SPAN, in place, which lie `step` apart.
HELPER void transform(floatv *d, int step) {
    floatv d0 = d[0], d1 = d[step];
#if SIZE == 2
    d[step] = d0 + d1;
    d[2 * step] = d0 - d1;
    d[3 * step] = d1;
#else
    floatv d2 = d[2 * step], d3 = d[3 * step];
    floatv near_even = d0 + NEAR * NEAR * d2, near_odd = d1 + NEAR * NEAR * d3;
    floatv far_even = d0 + FAR * FAR * d2, far_odd = d1 + FAR * FAR * d3;
    d[step] = near_even + NEAR * near_odd;
    d[2 * step] = near_even - NEAR * near_odd;
    d[3 * step] = far_even + FAR * far_odd;
    d[4 * step] = far_even - FAR * far_odd;
    d[5 * step] = d3;
#endif
}
#else
#define SIDE SPAN

// In place, on SPAN values that lie `step` apart.
HELPER void transform(floatv *d, int step) {
    floatv d0 = d[0], d1 = d[step], d2 = d[2 * step], d3 = d[3 * step];
#if SIZE == 2
    d[0] = d2 - d0;
    d[step] = d2 + d1;
    d[2 * step] = d2 - d1;
    d[3 * step] = d3 - d1;
#else
    const float near2 = NEAR * NEAR, far2 = FAR * FAR;
    floatv d4 = d[4 * step], d5 = d[5 * step];
    floatv near_even = d4 - far2 * d2, near_odd = d3 - far2 * d1;
    floatv far_even = d4 - near2 * d2, far_odd = d3 - near2 * d1;
    d[0] = near2 * far2 * d0 + (near_even - near2 * d2);
    d[step] = near_even + NEAR * near_odd;
    d[2 * step] = near_even - NEAR * near_odd;
    d[3 * step] = far_even + FAR * far_odd;
    d[4 * step] = far_even - FAR * far_odd;
    d[5 * step] = near2 * far2 * d1 + (d5 - (near2 + far2) * d3);
#endif
}
#endif

kernel void winograd_in_kernel(GRID_PARAMETERS, SOURCE(input), FLAT_OUTPUT(planes),
                               WINDOW_PARAMETERS, int4 part) {
    ENTER_GRID;
    DECLARE_WINDOW(w);
    FOR_CELLS (z, z) {
        FOR_CELLS (patch, y) {
            corner c;
            find_patch(&c, &w, part.x + patch, STRIDE(input));
            FOR_CELLS (cell, x) {
                int channel = overlapping_start(cell, part.z);
                floatv d[SPAN * SPAN];
#pragma unroll
                for (int y = 0; y < SIDE; y++) {
#pragma unroll
                    for (int x = 0; x < SIDE; x++) {
                        d[y * SPAN + x] = 0.0f;
                        if (tap_is_inside(&w, c, y, x))
                            d[y * SPAN + x] = LOAD_VECTOR(
                                input,
                                DATA(input) + (tap_offset(&w, c, y, x, STRIDE(input)) + channel));
                    }
                    transform(d + y * SPAN, 1);
                }
                global float *to = DATA(planes) + (patch * part.z + channel);
#pragma unroll
                for (int x = 0; x < SPAN; x++) {
                    transform(d + x, SPAN);
#pragma unroll
                    for (int y = 0; y < SPAN; y++, to += part.y)
                        write_vector_float(d[y * SPAN + x], to);
                }
            }
        }
    }
}
