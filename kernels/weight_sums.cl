// Sums over stretches of a weight: of its penalty or, if `gradient` is there, of the squares of its
// gradient with the penalty's. A cell is one stretch, whose vectors its LANES work-items share.
#include "lanes.h"
#include "penalty.h"

// `sizes` holds the weight's elements, those of a stretch, and the stretches.
SHARING_KERNEL void weight_sums_kernel(FLAT_SOURCE(weight),
#ifdef gradient_TYPE
                                       FLAT_SOURCE(gradient),
#endif
                                       FLAT_OUTPUT(sums), int4 sizes, float2 factors) {
    DECLARE_SHARED(shared);
    // Only groups without barriers have spare cells.
    if (LANES == 1 && cell_index() >= sizes.z)
        return;
    int start = cell_index() * sizes.y, end = start + min(sizes.y, sizes.x - start);
    floatv totals = 0.0f;
    for (int i = start + lane_index() * VEC; i < end; i += LANES * VEC) {
        floatv w = LOAD_LANES(weight, DATA(weight) + i, end - i);
#ifdef gradient_TYPE
        floatv g = LOAD_LANES(gradient, DATA(gradient) + i, end - i) + penalty_slope(w, factors);
        totals += g * g;
#else
        totals += penalty(w, factors);
#endif
    }
    float total = combine_vector(combine_lanes(shared, totals, SUM), SUM);
    if (lane_index() == 0)
        DATA(sums)[cell_index()] = total;
}
