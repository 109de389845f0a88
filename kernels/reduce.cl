// Reduces some axes and keeps the others; up to four of each, the fastest first. A cell is one
// result, or VEC neighbouring ones, and its LANES work-items share the terms.
//   COMBINATION  SUM, LARGEST, SMALLEST or PRODUCT
//   ALONG        1 if vectors run along the first reduced axis, 0 if along the first kept one
#include "grid.h"
#include "lanes.h"

// The first kept size counts cells. `counts` holds that axis's length, the cells in the launch, and
// the product of the reduced sizes but the first.
SHARING_KERNEL void reduce_kernel(SOURCE(input), OUTPUT(output), int4 kept_sizes, int4 kept_strides,
                                  int4 output_strides, int4 reduced_sizes, int4 reduced_strides,
                                  int4 counts, number of_nothing, float divisor) {
    DECLARE_SHARED(shared);
    // Work-items past the end repeat the last cell, so that all reach the barriers.
    int4 at = split_index(min(cell_index(), counts.y - 1), kept_sizes);
    if (!ALONG)
        at.x = overlapping_start(at.x, counts.x);
    const global ELEMENT(input) *from = DATA(input) + dot_product(at, kept_strides);
    global ELEMENT(output) *to = DATA(output) + dot_product(at, output_strides);

    int4 sizes = reduced_sizes, strides = reduced_strides;
    if (ALONG)
        sizes.x /= VEC, strides.x = VEC;
    numberv result = of_nothing;
    for (int i = lane_index(); i < sizes.x * counts.z; i += LANES) {
        numberv value = LOAD_VECTOR(input, from + dot_product(split_index(i, sizes), strides));
        result = COMBINE(COMBINATION, result, value);
    }
#if ALONG
    number total = combine_vector(result, COMBINATION);
    from += sizes.x * VEC;
    sizes.x = reduced_sizes.x % VEC;
    for (int i = lane_index(); i < sizes.x * counts.z; i += LANES) {
        number value = LOAD_ONE(input, from + dot_product(split_index(i, sizes), reduced_strides));
        total = COMBINE(COMBINATION, total, value);
    }
    result = total;
#endif
    result = combine_lanes(shared, result, COMBINATION);
    if (lane_index() != 0 || cell_index() >= counts.y)
        return;
#if COMBINATION == SUM && !EXACT
    result /= divisor;
#endif
#if ALONG
    STORE_ONE(output, result.s0, to);
#else
    STORE_VECTOR(output, result, to);
#endif
}
