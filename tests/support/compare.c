#include "support/compare.h"

#include <math.h>

bool cell_matches(reference_cell expected, double actual) {
    if (isnan(expected.value))
        return isnan(actual);
    if (isinf(expected.value))
        return actual == expected.value;
    return fabs(actual - expected.value) <= expected.error;
}

bool element_matches(const reference_tensor *expected, int position, reference_cell actual) {
    reference_cell wanted = expected->cells[position];
    if (reference_is_whole(expected->type) && wanted.error == 0)
        return actual.integer == wanted.integer;
    // Both lie on the grid, so this only absorbs the rounding of doubles.
    if (reference_is_quantised(expected->type))
        wanted.error += reference_scale(expected, position) / 4;
    return cell_matches(wanted, actual.value);
}

bool constant_would_match(const reference_tensor *expected) {
    double at_least = -INFINITY, at_most = INFINITY;
    for (int i = 0; i < expected->count; i++) {
        at_least = fmax(at_least, expected->cells[i].value - expected->cells[i].error);
        at_most = fmin(at_most, expected->cells[i].value + expected->cells[i].error);
    }
    return expected->count > 1 && at_least <= at_most;
}
