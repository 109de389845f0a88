// Rounds of greedy selection. A cell is one list, whose candidates its LANES work-items share.
// Each round strikes out the last pick and the boxes that overlap it, and picks the best left.
#include "detection.h"
#include "lanes.h"

HELPER float area_of(float4 box) {
    return (box.z - box.x) * (box.w - box.y);
}

HELPER bool overlaps(float4 a, float4 b, float limit) {
    float2 low = LARGER(a.lo, b.lo), high = SMALLER(a.hi, b.hi);
    if (!(low.x < high.x && low.y < high.y))
        return false;
    float common = area_of((float4)(low, high));
    return common / (area_of(a) + area_of(b) - common) > limit;
}

// `task` holds the lists, the candidates in each, the first round and the end. Keys lie `spacing`
// apart. With a `limit` of 1 nothing overlaps, and the candidates need no boxes.
SHARING_KERNEL void detection_pick_kernel(SOURCE(boxes), OUTPUT(keys), OUTPUT(picks), int4 task,
                                          int spacing, float limit) {
    DECLARE_SHARED(shared);
    if (LANES == 1 && cell_index() >= task.x)
        return;
    const global float4 *boxes = (const global float4 *)DATA(boxes);
    global int *keys = DATA(keys) + cell_index() * STRIDE(keys);
    global int2 *picks = (global int2 *)(DATA(picks) + cell_index() * STRIDE(picks));
    int2 last = task.z > 0 ? picks[task.z - 1] : (int2)(INT_MAX, -1);
    for (int round = task.z; round < task.w; round++) {
        bool boxed = limit < 1.0f && round > 0 && last.x != OUT;
        float4 box = boxed ? boxes[last.y] : (float4)(0.0f);
        int2 best = (int2)(OUT, INT_MAX);
        for (int i = lane_index(); i < task.y && last.x != OUT; i += LANES) {
            int key = keys[i * spacing];
            if (key == OUT)
                continue;
            if (i == last.y || (boxed && overlaps(box, boxes[i], limit)))
                keys[i * spacing] = OUT;
            else if (key > best.x)
                best = (int2)(key, i);
        }
        last.x = combine_lanes(shared, best.x, LARGEST);
        last.y = combine_lanes(shared, best.x == last.x ? best.y : INT_MAX, SMALLEST);
        if (lane_index() == 0)
            picks[round] = last;
    }
}
