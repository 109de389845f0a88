// The magnitudes of complex numbers. A cell is one: x is its place in a row of the output, y the
// row.
#include "fourier.h"

kernel void magnitude_kernel(GRID_PARAMETERS, SOURCE(input), OUTPUT(output)) {
    ENTER_GRID;
    FOR_CELLS (plane, z) {
        FOR_CELLS (row, y) {
            FOR_CELLS (i, x) {
                float2 z =
                    LOAD_COMPLEX(input, DATA(input) + (row * grid_cells.x + i) * STRIDE(input));
                // hypot is slow, and is needed only where the squares overflow or vanish.
                float square = z.x * z.x + z.y * z.y;
                float size = square > 1e-30f && square < 1e30f ? sqrt(square) : hypot(z.x, z.y);
                STORE_ONE(output, size, DATA(output) + (row * STRIDE(output) + i));
            }
        }
    }
}
