// Layer norm along the last axis. A cell is a row, or on a CPU several, whose vectors its LANES
// work-items share. They cross each several times, and all but the first find it in a cache.
//   MOMENTS   1 to give only the row's mean and inverse deviation
//   BACKWARD  1 to give the input's gradient, where `other` is the result's. Otherwise it is the
//   shift
#include "lanes.h"

#define FOR_ROW(i) for (int i = lane_index() * VEC; i < length; i += LANES * VEC)
#define LOAD(name, i) LOAD_LANES(name, name + (i), length - (i))
#define PRESENT(value, i)                                                                          \
    (WHOLE || VEC == 1 ? (value) : LANE_INDICES < length - (i) ? (value) : (floatv)(0.0f))
// Distances from the row's first element do not cancel, however far the data lies from 0.
#define CENTRED(i) PRESENT((LOAD(input, i) - origin) - mean, i)

HELPER float row_mean(local floatv *shared, floatv sums, int length) {
    return combine_vector(combine_lanes(shared, sums, SUM), SUM) * (1.0f / length);
}

#define ROWS (CPU ? rows.y : 1)

// `rows` holds those of the tensor, and those of a cell.
SHARING_KERNEL void layer_norm_kernel(SOURCE(input),
#if !MOMENTS
                                      FLAT_SOURCE(scale), SOURCE(other),
#endif
                                      OUTPUT(output), int2 rows, int length, float epsilon) {
    DECLARE_SHARED(shared);
    for (int turn = 0; turn < ROWS; turn++) {
        const int row = cell_index() * ROWS + turn;
        // Only groups without barriers have spare cells.
        if (LANES == 1 && row >= rows.x)
            return;
        const global ELEMENT(input) *input = DATA(input) + row * STRIDE(input);
        global ELEMENT(output) *output = DATA(output) + row * STRIDE(output);
        const float origin = LOAD_ONE(input, input);
        floatv sums = 0.0f, squares = 0.0f;
        FOR_ROW(i) {
            sums += PRESENT(LOAD(input, i) - origin, i);
        }
        const float mean = row_mean(shared, sums, length);
        FOR_ROW(i) {
            floatv centred = CENTRED(i);
            squares += centred * centred;
        }
        const float inverse = 1.0f / sqrt(row_mean(shared, squares, length) + epsilon);
#if MOMENTS
        if (lane_index() == 0)
            output[0] = origin + mean, output[1] = inverse;
#else
        const global ELEMENT(scale) *scale = DATA(scale);
        const global ELEMENT(other) *other = DATA(other) + row * STRIDE(other);
#if BACKWARD
        floatv levels = 0.0f, tilts = 0.0f;
        FOR_ROW(i) {
            floatv term = PRESENT(LOAD(other, i) * LOAD(scale, i), i);
            levels += term, tilts += term * CENTRED(i);
        }
        const float level = row_mean(shared, levels, length);
        const float tilt = row_mean(shared, tilts, length) * inverse * inverse;
#endif
        FOR_ROW(i) {
#if BACKWARD
            floatv value = (LOAD(other, i) * LOAD(scale, i) - level - CENTRED(i) * tilt) * inverse;
#else
            floatv value = CENTRED(i) * inverse * LOAD(scale, i) + LOAD(other, i);
#endif
            STORE_LANES(output, value, output + i, length - i);
        }
#endif
    }
}
