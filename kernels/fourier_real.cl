// The spectrum of a real row, from the transform of its pairs taken as complex numbers.
// A cell is one frequency: x is the frequency and y the row.
#include "fourier.h"

// The output's STRIDE leads to the next number, and the input's to the next row.
kernel void fourier_real_kernel(GRID_PARAMETERS, SOURCE(input), OUTPUT(output), SOURCE(roots),
                                int root_step) {
    ENTER_GRID;
    int bins = grid_cells.x, mask = bins - 2;
    FOR_CELLS (plane, z) {
        FOR_CELLS (row, y) {
            const global ELEMENT(input) *from = DATA(input) + row * STRIDE(input);
            FOR_CELLS (k, x) {
                float2 here = 0.5f * LOAD_COMPLEX(input, from + 2 * (k & mask));
                float2 mirror = (float2)(0.5f, -0.5f) * LOAD_COMPLEX(input, from + 2 * (-k & mask));
                float2 odd = turn(times_minus_i(here - mirror), DATA(roots), k * root_step);
                STORE_COMPLEX(output, (here + mirror) + odd,
                              DATA(output) + (row * bins + k) * STRIDE(output));
            }
        }
    }
}
