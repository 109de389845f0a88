// Lists the picks of a gather, for sorting. A pick's key is the slice that it chose, counted
// through all members of the batch, and its source is where the result has it first. A cell is a
// pick: x goes through those of one member, and y through the members.
#include "grid.h"
#include "picks.h"
#include "places.h"

// `counts` holds the coordinates in a pick, a member's picks, the slices to choose from, and a
// member's slices in the result.
kernel void scatter_keys_kernel(GRID_PARAMETERS, SOURCE(indices), FLAT_OUTPUT(new_keys),
                                FLAT_OUTPUT(new_sources), FAULTS, int8 axis_sizes, int4 counts,
                                int row_length) {
    ENTER_GRID;
    FOR_CELLS (z, z) {
        FOR_CELLS (member, y) {
            FOR_CELLS (x, x) {
                int pick = member * counts.y + x;
                int place = place_of(pick * counts.x, row_length, STRIDE(indices));
                int chosen = chosen_slice(DATA(indices) + place, counts.x, axis_sizes, faults);
                DATA(new_keys)[pick] = chosen < 0 ? -1 : member * counts.z + chosen;
                DATA(new_sources)[pick] = member * counts.w + x;
            }
        }
    }
}
