// Writes out the picked boxes, their classes and scores, and their count, as ops/detection.h says.
// A cell is one class of one detection, x and y, and it finds its own rank among the classes.
#include "detection.h"
#include "grid.h"

// How many of the classes precede this one, counting no further than `limit`.
HELPER int rank_of(const global ELEMENT(scores) * row, float2 scores_mapping, int classes,
                   int label, int limit) {
    int2 mine = (int2)(key_of(LOAD_ONE(scores, row + label)), label);
    int rank = 0;
    for (int i = 0; i < classes && rank < limit; i++)
        rank += precedes((int2)(key_of(LOAD_ONE(scores, row + i)), i), mine);
    return rank;
}

// `sizes` holds the first class's column, the classes to rank, the slots for one detection and for
// all, the number of `picks`, and the length of a class's list. That is 0 if picks are anchors.
// Otherwise each is an index into `lists`, the picks of all the classes.
kernel void detection_write_kernel(GRID_PARAMETERS, SOURCE(scores), SOURCE(boxes), SOURCE(lists),
                                   SOURCE(picks), OUTPUT(output), int8 sizes) {
    ENTER_GRID;
    const global int2 *picks = (const global int2 *)DATA(picks);
    int classes = sizes.s1, each = sizes.s2, slots = sizes.s3, rounds = sizes.s4, length = sizes.s5;
    FOR_CELLS (plane, z) {
        FOR_CELLS (detection, y) {
            bool found = detection < rounds && picks[detection].x != OUT;
            bool last = found && (detection + 1 == rounds || picks[detection + 1].x == OUT);
            int index = found ? picks[detection].y : 0;
            int anchor = found && length ? DATA(lists)[2 * index + 1] : index;
            int first = length ? index / length : 0;
            const global ELEMENT(scores) *row =
                DATA(scores) + (anchor * STRIDE(scores) + sizes.s0 + first);
            FOR_CELLS (i, x) {
                if (i == 0 && (last || (detection == 0 && !found)))
                    STORE_ONE(output, found ? detection + 1.0f : 0.0f, DATA(output) + 6 * slots);
                bool real = found && i < classes;
                int rank = real ? rank_of(row, MAPPING(scores), classes, i, each) : i;
                int slot = detection * each + rank;
                if (rank >= each || slot >= slots)
                    continue;
                for (int side = 0; side < 4; side++)
                    STORE_ONE(output, real ? DATA(boxes)[4 * anchor + side] : 0.0f,
                              DATA(output) + (4 * slot + side));
                STORE_ONE(output, real ? (float)(first + i) : 0.0f,
                          DATA(output) + (4 * slots + slot));
                STORE_ONE(output, real ? LOAD_ONE(scores, row + i) : 0.0f,
                          DATA(output) + (5 * slots + slot));
            }
        }
    }
}
