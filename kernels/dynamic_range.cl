// Rounds each member of a dense batch to an int8 grid that spans it. A cell is one part of a
// member, whose vectors its LANES work-items share.
//
// A member of several parts takes two launches: the first writes each part's extremes, and the
// second combines them and rounds. A member of one part takes one launch that does both.
#include "dynamic_range.h"
#include "lanes.h"

// `sizes` holds the elements in a member, its parts, the vectors in a part, and the cells.
// `options` holds whether to search the input, whether to round it, and whether asymmetrically.
SHARING_KERNEL void dynamic_range_kernel(FLAT_SOURCE(input), FLAT_OUTPUT(output),
                                         FLAT_OUTPUT(extremes), int4 sizes, int4 options) {
    DECLARE_SHARED(shared);
    // Only groups without barriers have spare cells.
    if (LANES == 1 && cell_index() >= sizes.w)
        return;
    int member = cell_index() / sizes.y, part = cell_index() - member * sizes.y;
    const global ELEMENT(input) *from = DATA(input) + member * sizes.x;
    global ELEMENT(output) *to = DATA(output) + member * sizes.x;
    global float *pairs = DATA(extremes) + (sizes.y > 1 ? 2 * member * sizes.y : 0);
    int first = part * sizes.z + lane_index();
    int end = min((part + 1) * sizes.z, (sizes.x + VEC - 1) / VEC);

    floatv lows = 0.0f, highs = 0.0f;
    for (int i = first; options.x && i < end; i += LANES) {
        floatv value = LOAD_VECTOR(input, from + overlapping_start(i, sizes.x));
        lows = SMALLER(lows, value);
        highs = LARGER(highs, value);
    }
    for (int i = lane_index(); !options.x && i < sizes.y; i += LANES) {
        lows = SMALLER(lows, (floatv)(pairs[2 * i]));
        highs = LARGER(highs, (floatv)(pairs[2 * i + 1]));
    }
    float least = combine_vector(combine_lanes(shared, lows, SMALLEST), SMALLEST);
    float greatest = combine_vector(combine_lanes(shared, highs, LARGEST), LARGEST);
    if (!options.y) {
        if (lane_index() == 0)
            vstore2((float2)(least, greatest), part, pairs);
        return;
    }

    float4 grid = choose_grid(least, greatest, options.z);
    for (int i = first; i < end; i += LANES) {
        int x = overlapping_start(i, sizes.x);
        floatv value = steps_on_grid(LOAD_VECTOR(input, from + x), grid) * grid.x;
        STORE_VECTOR(output, value, to + x);
    }
}
