// Softmax along any axis. A cell is VEC softmaxes side by side: x is the vector of channels, y the
// row among those inside the axis, and z the place outside it. Along the last axis, each row is
// a z of its own, with one channel.
//   LOGARITHM  1 to give the logarithm of the softmax
#include "exponential.h"
#include "grid.h"

// `sizes` holds the axis's length, the channels, and the rows in one z. `steps` holds the input's
// and the output's strides along the axis. `scale` is the factor's sign and its magnitude.
kernel void softmax_kernel(GRID_PARAMETERS, SOURCE(input), OUTPUT(output), int4 sizes, int2 steps,
                           float2 scale) {
    ENTER_GRID;
    FOR_CELLS (z, z) {
        FOR_CELLS (y, y) {
            FOR_CELLS (cell, x) {
                int row = z * sizes.z + y, channel = overlapping_start(cell, sizes.y);
                const global ELEMENT(input) *from = DATA(input) + (row * STRIDE(input) + channel);
                global ELEMENT(output) *to = DATA(output) + (row * STRIDE(output) + channel);
                floatv largest = -FLT_MAX, total = 0.0f;
                for (int i = 0; i < sizes.x; i++) {
                    floatv value = scale.x * LOAD_VECTOR(input, from + i * steps.x);
                    largest = LARGER(largest, value);
                }
                for (int i = 0; i < sizes.x; i++)
                    total += exponential(
                        (scale.x * LOAD_VECTOR(input, from + i * steps.x) - largest) * scale.y);
                for (int i = 0; i < sizes.x; i++) {
                    floatv power =
                        (scale.x * LOAD_VECTOR(input, from + i * steps.x) - largest) * scale.y;
                    STORE_VECTOR(output,
                                 LOGARITHM ? power - log(total) : exponential(power) / total,
                                 to + i * steps.y);
                }
            }
        }
    }
}
