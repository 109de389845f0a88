// A filter's gradient, from the planes of Winograd's sums. A cell is VEC output channels of one
// input channel: x is the vector and y that channel.
#include "winograd_taps.h"

kernel void winograd_gradient_kernel(GRID_PARAMETERS, FLAT_SOURCE(planes), OUTPUT(output),
                                     int channels) {
    ENTER_GRID;
    int plane = grid_cells.y * channels;
    FOR_CELLS (z, z) {
        FOR_CELLS (row, y) {
            FOR_CELLS (cell, x) {
                int channel = overlapping_start(cell, channels);
                const global float *from = DATA(planes) + (row * channels + channel);
                floatv lines[SPAN * 3];
#pragma unroll
                for (int x = 0; x < SPAN; x++) {
                    floatv column[SPAN];
#pragma unroll
                    for (int y = 0; y < SPAN; y++, from += plane)
                        column[y] = read_vector_float(from);
                    gather_taps(column, 1, lines + x * 3);
                }
#pragma unroll
                for (int y = 0; y < 3; y++) {
                    floatv taps[3];
                    gather_taps(lines + y, 3, taps);
#pragma unroll
                    for (int x = 0; x < 3; x++)
                        write_vector_float(
                            taps[x],
                            DATA(output) +
                                (((y * 3 + x) * grid_cells.y + row) * STRIDE(output) + channel));
                }
            }
        }
    }
}
