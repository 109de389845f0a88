// Reductions that several work-items share through local memory.
//   LANES        work-items for one result: a power of two, and 1 for no sharing
//   GROUP_CELLS  results in a work-group; neighbouring work-items serve neighbouring results
#ifndef LANES_H
#define LANES_H

#include "tensor.h"

#define GROUP_SIZE (LANES * GROUP_CELLS)

// Work-items that share nothing run in groups of any size, with GROUP_CELLS 1.
#if LANES > 1
#define SHARING_KERNEL kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1)))
#define DECLARE_SHARED(name) local numberv name[GROUP_SIZE]
#else
#define SHARING_KERNEL kernel
#define DECLARE_SHARED(name) local numberv *name = 0
#endif

#define SUM 0
#define LARGEST 1
#define SMALLEST 2
#define PRODUCT 3
#define COMBINE(how, a, b)                                                                         \
    ((how) == SUM        ? (a) + (b)                                                               \
     : (how) == LARGEST  ? maximum(a, b)                                                           \
     : (how) == SMALLEST ? minimum(a, b)                                                           \
                         : (a) * (b))

HELPER int lane_index(void) {
    return (uint)get_global_id(0) % GROUP_SIZE / GROUP_CELLS;
}

HELPER int cell_index(void) {
    uint item = get_global_id(0);
    return item / GROUP_SIZE * GROUP_CELLS + item % GROUP_CELLS;
}

// Gives each lane the combination of all the lanes' values. The whole group must call it.
HELPER numberv combine_lanes(local numberv *shared, numberv value, int how) {
#if LANES > 1
    int item = get_local_id(0);
    shared[item] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = GROUP_SIZE / 2; step >= GROUP_CELLS; step /= 2) {
        if (item < step) {
            numberv mine = shared[item], other = shared[item + step];
            shared[item] = COMBINE(how, mine, other);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    value = shared[item % GROUP_CELLS];
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    return value;
}

// The combination of one vector's numbers.
HELPER number combine_vector(numberv value, int how) {
#if VEC == 1
    return value;
#else
#if VEC == 16
    JOIN(NUMBER, 8) eight = COMBINE(how, value.lo, value.hi);
#elif VEC == 8
    JOIN(NUMBER, 8) eight = value;
#endif
#if VEC == 4
    JOIN(NUMBER, 4) four = value;
#else
    JOIN(NUMBER, 4) four = COMBINE(how, eight.lo, eight.hi);
#endif
    JOIN(NUMBER, 2) two = COMBINE(how, four.lo, four.hi);
    return COMBINE(how, two.x, two.y);
#endif
}

#endif
