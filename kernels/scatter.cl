// The gradient of a gather: each slice sums the gradients of the picks that chose it, which lie
// together once they are sorted. A cell is VEC elements: x goes through a slice, y through the
// slices, and z through the axes before them.
//
// A slice that many picks chose would keep a few work-items busy for long. So an earlier launch,
// with `makes_parts`, sums each part of the sorted picks that has only one key. There y goes
// through the parts, and z through one member of the batch.
//   PART_LENGTH  the picks in a part
#include "grid.h"
#include "sorted.h"

// `counts` holds the keys, the elements in a slice, and a batch member's picks and z.
kernel void scatter_kernel(GRID_PARAMETERS, FLAT_SOURCE(gradient), FLAT_SOURCE(keys),
                           FLAT_SOURCE(sources), FLAT_INPUT(parts), FLAT_OUTPUT(output),
                           int4 counts, int makes_parts) {
    ENTER_GRID;
    const global int *keys = DATA(keys), *sources = DATA(sources);
    const int slice = counts.y;
    FOR_CELLS (z, z) {
        int member = z / counts.w, within = z - member * counts.w;
        const global float *gradient = DATA(gradient) + within * counts.z * slice;
        const global float *parts = DATA(parts) + within * (counts.x / PART_LENGTH) * slice;
        FOR_CELLS (y, y) {
            int first, end;
            if (makes_parts) {
                first = y * PART_LENGTH;
                end = keys[first] == keys[first + PART_LENGTH - 1] ? first + PART_LENGTH : first;
            } else {
                int key = member * grid_cells.y + y;
                first = count_below(keys, counts.x, key);
                bool chosen = first < counts.x && keys[first] == key;
                end = first + (chosen ? count_below(keys + first, counts.x - first, key + 1) : 0);
            }
            global float *to = DATA(output) + (z * grid_cells.y + y) * slice;
            FOR_CELLS (cell, x) {
                int x = overlapping_start(cell, slice);
                floatv sum = 0.0f;
                for (int i = first; i < end;) {
                    bool whole = !makes_parts && i % PART_LENGTH == 0 && end - i >= PART_LENGTH;
                    const global float *from =
                        whole ? parts + i / PART_LENGTH * slice : gradient + sources[i] * slice;
                    sum += LOAD_VECTOR(gradient, from + x);
                    i += whole ? PART_LENGTH : 1;
                }
                STORE_VECTOR(output, sum, to + x);
            }
        }
    }
}
