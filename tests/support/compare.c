#include "support/compare.h"

#include <math.h>

bool cell_matches(reference_cell expected, float actual) {
    if (isnan(expected.value))
        return isnan(actual);
    if (isinf(expected.value))
        return actual == expected.value;
    return fabs(actual - expected.value) <= expected.error;
}

bool constant_would_match(const reference_tensor *expected) {
    double at_least = -INFINITY, at_most = INFINITY;
    for (int i = 0; i < expected->count; i++) {
        at_least = fmax(at_least, expected->cells[i].value - expected->cells[i].error);
        at_most = fmin(at_most, expected->cells[i].value + expected->cells[i].error);
    }
    return expected->count > 1 && at_least <= at_most;
}
