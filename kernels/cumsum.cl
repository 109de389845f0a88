// Running sums along each line. A cell's LANES work-items take that many neighbouring elements at a
// time, and add them up by doubling.
#include "lines.h"

// The sum of this lane's value and of those before it. The whole group must call it.
HELPER numberv scan_lanes(local numberv *shared, numberv value, numberv *total) {
#if LANES > 1
    int item = get_local_id(0);
    for (int step = GROUP_CELLS; step < GROUP_SIZE; step *= 2) {
        shared[item] = value;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item >= step)
            value += shared[item - step];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    shared[item] = value += *total;
    barrier(CLK_LOCAL_MEM_FENCE);
    *total = shared[GROUP_SIZE - GROUP_CELLS + item % GROUP_CELLS];
    barrier(CLK_LOCAL_MEM_FENCE);
    return value;
#else
    return *total += value;
#endif
}

// `lag` is 1 if a sum leaves out the element at its own place.
SHARING_KERNEL void cumsum_kernel(LINE_PARAMETERS, FLAT_SOURCE(input), int4 input_strides,
                                  FLAT_OUTPUT(output), int4 output_strides, int reverse, int lag) {
    DECLARE_SHARED(shared);
    int4 line = find_line(lines);
    const global ELEMENT(input) *from = DATA(input) + line_start(line, input_strides);
    global ELEMENT(output) *to = DATA(output) + line_start(line, output_strides);
    int first = reverse ? length - 1 : 0, direction = reverse ? -1 : 1;

    numberv total = 0;
    for (int start = 0; start < length; start += LANES) {
        int i = start + lane_index();
        bool present = i < length && cell_index() < lines.w;
        numberv value = 0;
        if (present && i >= lag)
            value = LOAD_VECTOR(input, from + (first + (i - lag) * direction) * input_strides.w);
        value = scan_lanes(shared, value, &total);
        if (present)
            STORE_VECTOR(output, value, to + (first + i * direction) * output_strides.w);
    }
}
