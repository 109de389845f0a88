// Softmax along the last axis. A cell is one row, whose vectors its LANES work-items share.
//   LOGARITHM  1 to give the logarithm of the softmax
//   KEEP       1 to keep the exponentials in the output, which is float, and not compute them twice
#include "exponential.h"
#include "lanes.h"

// `scale` is the factor's sign and its magnitude.
SHARING_KERNEL void softmax_rows_kernel(SOURCE(input), OUTPUT(output), int rows, int length,
                                        float2 scale) {
    DECLARE_SHARED(shared);
    // Only groups without barriers have spare cells.
    if (LANES == 1 && cell_index() >= rows)
        return;
    const global ELEMENT(input) *from = DATA(input) + cell_index() * STRIDE(input);
    global ELEMENT(output) *to = DATA(output) + cell_index() * STRIDE(output);
    int first = lane_index() * VEC, whole = length / VEC * VEC;
    int first_left_over = whole + lane_index();

    floatv largests = -FLT_MAX;
    for (int i = first; i < whole; i += LANES * VEC) {
        floatv value = scale.x * LOAD_VECTOR(input, from + i);
        largests = LARGER(largests, value);
    }
    for (int i = first_left_over; i < length; i += LANES)
        largests = LARGER(largests, (floatv)(scale.x * LOAD_ONE(input, from + i)));
    float largest = combine_vector(combine_lanes(shared, largests, LARGEST), LARGEST);

#define POWER(load, i) ((scale.x * load(input, from + (i)) - largest) * scale.y)
    floatv totals = 0.0f;
    for (int i = first; i < whole; i += LANES * VEC) {
        floatv value = exponential(POWER(LOAD_VECTOR, i));
        if (KEEP)
            STORE_VECTOR(output, value, to + i);
        totals += value;
    }
    float total = combine_vector(totals, SUM);
    for (int i = first_left_over; i < length; i += LANES)
        total += exp(POWER(LOAD_ONE, i));
    // Every lane of the combined vector is the row's total.
    total = FIRST_LANE(combine_lanes(shared, (floatv)(total), SUM));
    float factor = 1.0f / total, shift = LOGARITHM ? log(total) : 0.0f;

    for (int i = first; i < whole; i += LANES * VEC) {
#if KEEP
        // Each work-item reads back only what it wrote.
        floatv value = read_vector_float(to + i) * factor;
#else
        floatv power = POWER(LOAD_VECTOR, i);
        floatv value = LOGARITHM ? power - shift : exponential(power) * factor;
#endif
        STORE_VECTOR(output, value, to + i);
    }
    for (int i = first_left_over; i < length; i += LANES) {
        float power = POWER(LOAD_ONE, i);
        STORE_ONE(output, LOGARITHM ? power - shift : exp(power) * factor, to + i);
    }
}
