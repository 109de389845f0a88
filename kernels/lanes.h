// Reductions that several work-items share through local memory.
//   LANES        work-items for one result: a power of two, and 1 for no sharing
//   GROUP_CELLS  results in a work-group; neighbouring work-items serve neighbouring results
#ifndef LANES_H
#define LANES_H

#include "tensor.h"

#define GROUP_SIZE (LANES * GROUP_CELLS)
#define SHARING_KERNEL kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1)))

#if LANES > 1
#define DECLARE_SHARED(name) local floatv name[GROUP_SIZE]
#else
#define DECLARE_SHARED(name) local floatv *name = 0
#endif

HELPER int lane_index(void) {
    return (uint)get_global_id(0) % GROUP_SIZE / GROUP_CELLS;
}

HELPER int cell_index(void) {
    uint item = get_global_id(0);
    return item / GROUP_SIZE * GROUP_CELLS + item % GROUP_CELLS;
}

// Gives each lane the sum, or the largest, of all the lanes' values. The whole group must call it.
HELPER floatv combine_lanes(local floatv *shared, floatv value, bool largest) {
#if LANES > 1
    int item = get_local_id(0);
    shared[item] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = GROUP_SIZE / 2; step >= GROUP_CELLS; step /= 2) {
        if (item < step) {
            floatv mine = shared[item], other = shared[item + step];
            shared[item] = largest ? maximum(mine, other) : mine + other;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    value = shared[item % GROUP_CELLS];
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    return value;
}

// The sum, or the largest, of one vector's floats.
HELPER float combine_floats(floatv value, bool largest) {
#if VEC == 1
    return value;
#else
#if VEC == 16
    float8 eight = largest ? LARGER(value.lo, value.hi) : value.lo + value.hi;
#elif VEC == 8
    float8 eight = value;
#endif
#if VEC == 4
    float4 four = value;
#else
    float4 four = largest ? LARGER(eight.lo, eight.hi) : eight.lo + eight.hi;
#endif
    float2 two = largest ? LARGER(four.lo, four.hi) : four.lo + four.hi;
    return largest ? LARGER(two.x, two.y) : two.x + two.y;
#endif
}

#endif
