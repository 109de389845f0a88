// Reduces some axes and keeps the others; up to four of each, the fastest first. A cell is one
// result, or VEC neighbouring ones, and its LANES work-items share the terms. The terms may be cut
// into pieces, each of which has cells and results of its own.
//   COMBINATION  SUM, LARGEST, SMALLEST or PRODUCT
//   ALONG        1 if vectors run along the first reduced axis, 0 if along the first kept one
#include "grid.h"
#include "lanes.h"

// Combines into `result` this lane's terms, in a piece of `length`. It divides only once for each
// run along the first axis.
#define COMBINE_PIECE(type, result, LOAD, length, sizes, strides)                                  \
    for (int i = piece * length + lane_index(),                                                    \
             end = min((piece + 1) * length, sizes.x * counts.z);                                  \
         i < end;) {                                                                               \
        int4 first = split_index(i, sizes);                                                        \
        const global ELEMENT(input) *run = from + dot_product(first, strides);                     \
        int count = min(sizes.x - first.x, end - i), x = 0;                                        \
        for (; x < count; x += LANES) {                                                            \
            type value = LOAD(input, run + x * strides.x);                                         \
            result = COMBINE(COMBINATION, result, value);                                          \
        }                                                                                          \
        i += x;                                                                                    \
    }

// The first kept size counts cells. `counts` holds that axis's length, the cells in the launch, and
// the product of the reduced sizes but the first. `pieces` holds a piece's cells, its results, its
// vectors of terms, and the terms that it takes of those left over from vectors.
SHARING_KERNEL void reduce_kernel(SOURCE(input), OUTPUT(output), int4 kept_sizes, int4 kept_strides,
                                  int4 output_strides, int4 reduced_sizes, int4 reduced_strides,
                                  int4 counts, int4 pieces, number of_nothing, float divisor) {
    DECLARE_SHARED(shared);
    // Work-items past the end repeat the last cell, so that all reach the barriers.
    int cell = min(cell_index(), counts.y - 1), piece = cell < pieces.x ? 0 : cell / pieces.x;
    int4 at = split_index(cell - piece * pieces.x, kept_sizes);
    if (!ALONG)
        at.x = overlapping_start(at.x, counts.x);
    const global ELEMENT(input) *from = DATA(input) + dot_product(at, kept_strides);
    global ELEMENT(output) *to =
        DATA(output) + (piece * pieces.y + dot_product(at, output_strides));

    int4 sizes = reduced_sizes, strides = reduced_strides;
    if (ALONG)
        sizes.x /= VEC, strides.x = VEC;
    numberv result = of_nothing;
    COMBINE_PIECE(numberv, result, LOAD_VECTOR, pieces.z, sizes, strides)
#if ALONG
    number total = combine_vector(result, COMBINATION);
    from += sizes.x * VEC;
    sizes.x = reduced_sizes.x % VEC;
    COMBINE_PIECE(number, total, LOAD_ONE, pieces.w, sizes, reduced_strides)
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
