// Reduces some axes and keeps the others; up to four of each, the fastest first. A cell is one
// result, or VEC neighbouring ones, and its LANES work-items share the terms.
//   COMBINATION  SUM, LARGEST, SMALLEST or PRODUCT
//   ALONG        1 if vectors run along the first reduced axis, 0 if along the first kept one
#include "grid.h"
#include "lanes.h"

// The first kept size counts cells. `counts` holds that axis's length, the cells in the launch, and
// the product of the reduced sizes but the first. `numbers` holds the result of no terms, and a
// divisor.
SHARING_KERNEL void reduce_kernel(SOURCE(input), OUTPUT(output), int4 kept_sizes, int4 kept_strides,
                                  int4 output_strides, int4 reduced_sizes, int4 reduced_strides,
                                  int4 counts, float2 numbers) {
    DECLARE_SHARED(shared);
    // Work-items past the end repeat the last cell, so that all reach the barriers.
    int4 at = split_index(min(cell_index(), counts.y - 1), kept_sizes);
    if (!ALONG)
        at.x = overlapping_start(at.x, counts.x);
    const global float *from = DATA(input) + dot_product(at, kept_strides);
    global float *to = DATA(output) + dot_product(at, output_strides);

    int4 sizes = reduced_sizes, strides = reduced_strides;
    if (ALONG)
        sizes.x /= VEC, strides.x = VEC;
    floatv result = numbers.x;
    for (int i = lane_index(); i < sizes.x * counts.z; i += LANES) {
        floatv value = load_vector(from + dot_product(split_index(i, sizes), strides));
        result = COMBINE(COMBINATION, result, value);
    }
#if ALONG
    float total = combine_floats(result, COMBINATION);
    from += sizes.x * VEC;
    sizes.x = reduced_sizes.x % VEC;
    for (int i = lane_index(); i < sizes.x * counts.z; i += LANES) {
        float value = from[dot_product(split_index(i, sizes), reduced_strides)];
        total = COMBINE(COMBINATION, total, value);
    }
    result = total;
#endif
    result = combine_lanes(shared, result, COMBINATION);
    if (lane_index() != 0 || cell_index() >= counts.y)
        return;
    if (COMBINATION == SUM)
        result /= numbers.y;
#if ALONG
    *to = result.s0;
#else
    store_vector(result, to);
#endif
}
