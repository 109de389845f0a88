// Joins the sums of parts.h in a fixed order. The output's rows are the two totals, or for
// `moments` the mean, the variance and the inverse deviation. A cell is VEC channels, and its LANES
// work-items share the parts.
#include "parts.h"

#define PART_SUM(which)                                                                            \
    read_vector_float(DATA(sums) + place_of_sums(parts, part, vector) + (which)*VEC)

SHARING_KERNEL void join_parts_kernel(FLAT_SOURCE(sums), FLAT_SOURCE(input), OUTPUT(output),
                                      PART_PARAMETERS, int moments, float epsilon) {
    DECLARE_SHARED(shared);
    const int vector = min(cell_index(), parts.w - 1),
              channel = overlapping_start(vector, channels);
    const float rows = parts.x * parts.y + parts.z;
    floatv first = 0.0f, second = 0.0f;
    for (int part = lane_index(); part < parts.x; part += LANES)
        first += PART_SUM(0) * (moments ? rows_in_part(parts, part) / rows : 1.0f);
    first = combine_lanes(shared, first, SUM);
    for (int part = lane_index(); part < parts.x; part += LANES) {
        floatv distance = moments ? PART_SUM(0) - first : (floatv)(0.0f);
        second += PART_SUM(1) + distance * distance * (float)rows_in_part(parts, part);
    }
    second = combine_lanes(shared, second, SUM);
    if (lane_index() != 0 || vector != cell_index())
        return;
    global float *to = DATA(output) + channel;
    if (moments) {
        first += LOAD_VECTOR(input, DATA(input) + channel);
        second = LARGER(second / rows, (floatv)(0.0f));
        write_vector_float(1.0f / sqrt(second + epsilon), to + 2 * STRIDE(output));
    }
    write_vector_float(first, to);
    write_vector_float(second, to + STRIDE(output));
}
