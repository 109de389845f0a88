#include "ops/winograd_filter.h"

#include "base/numbers.h"

#include <stddef.h>

enum { TAPS = 3, MOST_SPAN = 6, RUN = 64 };

// A row evaluates a polynomial at one point, and divides by that point's distances to the others.
static void find_factors(int size, float factors[MOST_SPAN][TAPS]) {
    double near = size == 2 ? 1 : CT_WINOGRAD_NEAR;
    const double points[] = {0, near, -near, CT_WINOGRAD_FAR, -CT_WINOGRAD_FAR};
    for (int i = 0; i <= size; i++) {
        double value = 1;
        for (int j = 0; j <= size; j++)
            value /= i == j ? 1 : points[i] - points[j];
        for (int tap = 0; tap < TAPS; tap++, value *= points[i])
            factors[i][tap] = (float)value;
    }
    for (int tap = 0; tap < TAPS; tap++)
        factors[size + 1][tap] = tap == TAPS - 1 ? 1.0f : 0.0f;
}

static void combine(const float factors[TAPS], const float *from, size_t step, int count,
                    float *to) {
    for (int i = 0; i < count; i++)
        to[i] =
            factors[0] * from[i] + factors[1] * from[step + i] + factors[2] * from[2 * step + i];
}

void ct_transform_filter(const ct_matrix *filter, int size, const void *data, void *planes) {
    float factors[MOST_SPAN][TAPS], lines[TAPS][RUN];
    find_factors(size, factors);
    // The inner axis is the contiguous one.
    bool inputs_inner = filter->depth_stride == 1;
    int inputs = filter->depth / (TAPS * TAPS), span = size + 2;
    int inner = inputs_inner ? inputs : filter->columns;
    int outer = inputs_inner ? filter->columns : inputs;
    size_t outer_step = (size_t)(inputs_inner ? filter->column_stride : filter->depth_stride);
    size_t tap_step = (size_t)inputs * (size_t)filter->depth_stride;
    size_t plane = (size_t)inner * (size_t)outer;
    for (size_t i = 0; i < (size_t)outer; i++) {
        for (int first = 0; first < inner; first += RUN) {
            const float *from = (const float *)data + filter->view.offset + i * outer_step + first;
            float *to = (float *)planes + i * (size_t)inner + first;
            int count = CT_MIN(RUN, inner - first);
            for (int x = 0; x < span; x++) {
                for (size_t row = 0; row < TAPS; row++)
                    combine(factors[x], from + row * TAPS * tap_step, tap_step, count, lines[row]);
                for (int y = 0; y < span; y++, to += plane)
                    combine(factors[y], (const float *)lines, RUN, count, to);
            }
        }
    }
}
