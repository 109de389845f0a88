// The index of the largest or the smallest element of each line. A cell's LANES work-items share
// its elements. As in TFLite, a NaN wins only if it comes first.
#include "lines.h"
#include "places.h"

#define BEATS(a, b) (smallest ? (a) < (b) : (a) > (b))

SHARING_KERNEL void arg_reduce_kernel(LINE_PARAMETERS, FLAT_SOURCE(input), int4 strides,
                                      OUTPUT(output), int output_row_length, int smallest) {
    int4 line = find_line(lines);
    const global ELEMENT(input) *from = DATA(input) + line_start(line, strides);
    numberv best = LOAD_VECTOR(input, from);
    intv index = 0;
    for (int i = 1 + lane_index(); i < length; i += LANES) {
        numberv value = LOAD_VECTOR(input, from + i * strides.w);
        index = CONVERT(int, BEATS(value, best)) ? (intv)(i) : index;
        best = BEATS(value, best) ? value : best;
    }
#if LANES > 1
    // Work-items that share have one line each.
    local number bests[GROUP_SIZE];
    local int indices[GROUP_SIZE];
    int item = get_local_id(0);
    for (int step = GROUP_SIZE / 2; step >= GROUP_CELLS; step /= 2) {
        if (item >= step && item < 2 * step)
            bests[item] = best, indices[item] = index;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < step) {
            number other = bests[item + step];
            int other_index = indices[item + step];
            if (BEATS(other, best) || (other == best && other_index < index))
                best = other, index = other_index;
        }
    }
#endif
    if (lane_index() != 0 || cell_index() >= lines.w)
        return;
    int result = (line.z * lines.z + line.y) * lines.x + line.x;
    write_vector_int(index, DATA(output) + place_of(result, output_row_length, STRIDE(output)));
}
