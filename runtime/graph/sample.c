#include "graph/sample.h"

#include <math.h>

void ct_draw_values(ct_type type, uint32_t *seed, int count, float *values) {
    float reach = ct_is_quantised(type) ? 64 * ct_scale_of(type, 0) : 1;
    for (int i = 0; i < count; i++) {
        *seed = *seed * 1664525 + 1013904223;
        float value = (float)(*seed >> 8) / (1 << 23) - 1;
        values[i] = ct_is_exact(type) ? (float)(value > 0) : reach * value;
    }
}

double ct_tolerance_of(ct_type type, const float *expected, int count, double share) {
    if (!ct_is_float(type))
        return 1.5 * type.quantisation.scale;
    double largest = 0;
    for (int i = 0; i < count; i++)
        if (isfinite(expected[i]) && fabsf(expected[i]) > largest)
            largest = fabsf(expected[i]);
    return largest * share;
}

bool ct_agrees(float actual, float expected, double tolerance) {
    return actual == expected || fabsf(actual - expected) <= tolerance ||
           (isnan(actual) && isnan(expected));
}
