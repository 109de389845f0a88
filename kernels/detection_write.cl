// Writes out the picked boxes, their classes and scores, and their count, as ops/detection.h says.
// A cell is one detection, along x.
#include "detection.h"
#include "grid.h"

// TFLite ranks a box's classes with C++'s partial sort, which is not stable. Quantised scores often
// tie, so this heap, with the worst class on top, moves as that of GCC's library does.
typedef struct ranking {
    const global ELEMENT(scores) * scores;
    float2 mapping;
    global int *heap;
} ranking;

HELPER float score_of(const ranking *r, int label) {
    return (READ(one, scores)(r->scores + label) - r->mapping.y) * r->mapping.x;
}

// Moves the gap at `top` down to a leaf, and lets `label` rise from there.
HELPER void settle(const ranking *r, int top, int count, int label) {
    int gap = top;
    for (int child = 2 * gap + 1; child < count; gap = child, child = 2 * gap + 1) {
        if (child + 1 < count && !(score_of(r, r->heap[child + 1]) > score_of(r, r->heap[child])))
            child++;
        r->heap[gap] = r->heap[child];
    }
    for (; gap > top && score_of(r, r->heap[(gap - 1) / 2]) > score_of(r, label);
         gap = (gap - 1) / 2)
        r->heap[gap] = r->heap[(gap - 1) / 2];
    r->heap[gap] = label;
}

// Leaves the best `count` classes in the heap's place, the best first.
HELPER void rank_classes(const ranking *r, int classes, int count) {
    for (int i = 0; i < count; i++)
        r->heap[i] = i;
    for (int top = count / 2 - 1; top >= 0; top--)
        settle(r, top, count, r->heap[top]);
    for (int label = count; label < classes; label++)
        if (score_of(r, label) > score_of(r, r->heap[0]))
            settle(r, 0, count, label);
    for (int left = count - 1; left > 0; left--) {
        int label = r->heap[left];
        r->heap[left] = r->heap[0];
        settle(r, 0, left, label);
    }
}

// `sizes` holds the first class's column, the classes to rank, the slots for one detection and for
// all, the number of `picks`, and the length of a class's list. That is 0 if picks are anchors.
// Otherwise each is an index into `lists`, the picks of all the classes.
kernel void detection_write_kernel(GRID_PARAMETERS, SOURCE(scores), SOURCE(boxes), SOURCE(lists),
                                   SOURCE(picks), OUTPUT(heaps), OUTPUT(output), int8 sizes) {
    ENTER_GRID;
    const global int2 *picks = (const global int2 *)DATA(picks);
    global float *output = DATA(output);
    int classes = sizes.s1, each = sizes.s2, slots = sizes.s3, rounds = sizes.s4, length = sizes.s5;
    FOR_CELLS (plane, z) {
        FOR_CELLS (line, y) {
            FOR_CELLS (detection, x) {
                bool found = detection < rounds && picks[detection].x != OUT;
                if (found ? detection + 1 == rounds || picks[detection + 1].x == OUT
                          : detection == 0)
                    output[6 * slots] = detection + found;
                int index = found ? picks[detection].y : 0, count = found ? min(each, classes) : 0;
                int anchor = found && length ? DATA(lists)[2 * index + 1] : index;
                int first = length ? index / length : 0, slot = detection * each;
                ranking r = {DATA(scores) + (anchor * STRIDE(scores) + sizes.s0 + first),
                             MAPPING(scores), DATA(heaps) + slot};
                if (found)
                    rank_classes(&r, classes, count);
                for (int i = 0; i < each && slot < slots; i++, slot++) {
                    for (int side = 0; side < 4; side++)
                        output[4 * slot + side] = i < count ? DATA(boxes)[4 * anchor + side] : 0.0f;
                    output[4 * slots + slot] = i < count ? first + r.heap[i] : 0;
                    output[5 * slots + slot] = i < count ? score_of(&r, r.heap[i]) : 0.0f;
                }
            }
        }
    }
}
