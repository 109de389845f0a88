// Softmax along the last axis. A cell is one row, whose vectors its LANES work-items share.
#include "exponential.h"
#include "lanes.h"

// `scale` is the factor's sign and its magnitude.
SHARING_KERNEL void softmax_rows_kernel(SOURCE(input), OUTPUT(output), int rows, int length,
                                        float2 scale) {
    DECLARE_SHARED(shared);
    // Only groups without barriers have spare cells.
    if (LANES == 1 && cell_index() >= rows)
        return;
    const global float *from = DATA(input) + cell_index() * STRIDE(input);
    global float *to = DATA(output) + cell_index() * STRIDE(output);
    int first = lane_index() * VEC, whole = length / VEC * VEC;
    int first_left_over = whole + lane_index();

    floatv largests = -FLT_MAX;
    for (int i = first; i < whole; i += LANES * VEC) {
        floatv value = scale.x * load_vector(from + i);
        largests = LARGER(largests, value);
    }
    for (int i = first_left_over; i < length; i += LANES)
        largests = LARGER(largests, (floatv)(scale.x * from[i]));
    float largest = combine_floats(combine_lanes(shared, largests, LARGEST), LARGEST);

    // Each work-item reads back only what it wrote.
    floatv totals = 0.0f;
    for (int i = first; i < whole; i += LANES * VEC) {
        floatv value = exponential((scale.x * load_vector(from + i) - largest) * scale.y);
        store_vector(value, to + i);
        totals += value;
    }
    float total = combine_floats(totals, SUM);
    for (int i = first_left_over; i < length; i += LANES)
        total += to[i] = exp((scale.x * from[i] - largest) * scale.y);
    // Every float of the combined vector is the row's total.
    floatv factor = 1.0f / combine_lanes(shared, (floatv)(total), SUM);

    for (int i = first; i < whole; i += LANES * VEC)
        store_vector(load_vector(to + i) * factor, to + i);
    for (int i = first_left_over; i < length; i += LANES)
        to[i] *= combine_floats(factor, LARGEST);
}
