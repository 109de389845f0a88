// Copies the slices of the input that the indices pick. A slice is made of runs of contiguous
// elements. A cell is VEC elements: x goes through a slice, y through the picks of one batch
// member, and z through the input's axes before those that are indexed.
#include "grid.h"
#include "picks.h"
#include "places.h"

// `slice` holds its elements, those in a run, the cells in a run, and the slices to choose from.
// `counts` holds the coordinates in a pick, the picks and the z of a batch member.
// `row_lengths` are those of the input, the indices and the output.
kernel void gather_kernel(GRID_PARAMETERS, SOURCE(input), SOURCE(indices), OUTPUT(output), FAULTS,
                          int8 axis_sizes, int4 slice, int4 counts, int4 row_lengths) {
    ENTER_GRID;
    FOR_CELLS (z, z) {
        int member = z < counts.z ? 0 : z / counts.z;
        FOR_CELLS (y, y) {
            int pick = place_of((member * counts.y + y) * counts.x, row_lengths.y, STRIDE(indices));
            int chosen = chosen_slice(DATA(indices) + pick, counts.x, axis_sizes, faults);
            int from = (z * slice.w + chosen) * slice.x, to = (z * counts.y + y) * slice.x;
            FOR_CELLS (cell, x) {
                int run = cell < slice.z ? 0 : cell / slice.z;
                int x = run * slice.y + overlapping_start(cell - run * slice.z, slice.y);
                numberv value = 0;
                if (chosen >= 0)
                    value = LOAD_VECTOR(
                        input, DATA(input) + place_of(from + x, row_lengths.x, STRIDE(input)));
                STORE_VECTOR(output, value,
                             DATA(output) + place_of(to + x, row_lengths.z, STRIDE(output)));
            }
        }
    }
}
