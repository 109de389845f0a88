// Batch norm, or the gradient of its input. A cell is VEC channels of ROWS rows, which share the
// loads of those channels' numbers. They lie far apart, so that each is part of a stream.
//   RESIDUAL  1 to add `other` before the activation
//   BACKWARD  1 if `other` is the gradient after the activation. `sums` are then channel_sums.cl's,
//             and `share` is each row's part in the moments
#include "batch_norm.h"
#include "grid.h"

kernel void batch_norm_kernel(GRID_PARAMETERS, SOURCE(input), NORM_PARAMETERS,
#if RESIDUAL || BACKWARD
                              SOURCE(other),
#endif
#if BACKWARD
                              SOURCE(sums), float share,
#endif
                              OUTPUT(output), int rows, int channels) {
    ENTER_GRID;
    FOR_CELLS (z, z) {
        FOR_CELLS (y, y) {
            FOR_CELLS (cell, x) {
                const int channel = overlapping_start(cell, channels);
                LOAD_NORM(channel);
#if BACKWARD
                const floatv level = LOAD_AT(sums, 0, channel) * share;
                const floatv tilt = LOAD_AT(sums, 1, channel) * share * inverse;
#endif
#pragma unroll
                for (int i = 0; i < ROWS; i++) {
                    const int wanted = y + i * grid_cells.y, row = min(wanted, rows - 1);
                    floatv centred = LOAD_AT(input, row, channel) - mean;
#if BACKWARD
                    floatv value = BEFORE_ACTIVATION(LOAD_AT(other, row, channel), centred);
                    value = (value - level - centred * tilt) * factor;
#else
                    floatv value = NORMALISED(centred);
#if RESIDUAL
                    value += LOAD_AT(other, row, channel);
#endif
                    value = ACTIVATION(value, settings);
#endif
                    if (row == wanted)
                        STORE_VECTOR(output, value,
                                     DATA(output) + (row * STRIDE(output) + channel));
                }
            }
        }
    }
}
