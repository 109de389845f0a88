// One pass of a merge sort of keys, each with a source. Equal keys keep their order. A cell is one
// key, which finds its new place by searching the other runs: x goes through a run, y through the
// runs that merge, and z through the merged runs.
#include "grid.h"
#include "sorted.h"

kernel void merge_kernel(GRID_PARAMETERS, FLAT_SOURCE(keys), FLAT_SOURCE(sources),
                         FLAT_OUTPUT(new_keys), FLAT_OUTPUT(new_sources), int count) {
    ENTER_GRID;
    const int length = grid_cells.x;
    FOR_CELLS (z, z) {
        int first = z * grid_cells.y * length, left = count - first;
        int runs = min(grid_cells.y, (left - 1) / length + 1);
        FOR_CELLS (own, y) {
            FOR_CELLS (x, x) {
                if (own >= runs || x >= left - own * length)
                    continue;
                int from = first + own * length + x, key = DATA(keys)[from], to = first + x;
                for (int run = 0; run < runs; run++)
                    if (run != own)
                        to += count_below(DATA(keys) + (first + run * length),
                                          min(length, left - run * length), key + (run < own));
                DATA(new_keys)[to] = key;
                DATA(new_sources)[to] = DATA(sources)[from];
            }
        }
    }
}
