// Quantisation to a grid that is chosen at run time.
#include "reference/reference.h"

#include "ops/dynamic_range.h"

#include <math.h>

typedef struct grid {
    double scale, zero_point, least;
} grid;

// `slack` moves the zero point before it is rounded.
static grid choose_grid(const reference_cell *member, const ct_dynamic_range_desc *desc,
                        double slack) {
    double low = 0, high = 0;
    for (int i = 0; i < desc->length; i++) {
        low = fmin(low, member[i].value);
        high = fmax(high, member[i].value);
    }
    if (low == high)
        return (grid){1, 0, -127};
    if (!desc->asymmetric)
        return (grid){fmax(-low, high) / 127, 0, -127};
    double scale = (high - low) / 255;
    return (grid){scale, round(-128 - low / scale + slack), -128};
}

static double on_grid(grid levels, double value, double slack) {
    double level = round(levels.zero_point + value / levels.scale + slack);
    return (fmin(fmax(level, levels.least), 127) - levels.zero_point) * levels.scale;
}

// The operand must be exact.
reference_tensor reference_dynamic_range(ct_arena *arena, const void *descriptor,
                                         const reference_tensor *const *operands) {
    // In levels: a few roundings of numbers up to 255.
    static const double slack = 8 * 255 * FLT_EPSILON;
    const ct_dynamic_range_desc *desc = descriptor;
    reference_tensor output = reference_zeros(arena, operands[0]->shape);
    for (int first = 0; first < output.count; first += desc->length) {
        const reference_cell *member = &operands[0]->cells[first];
        grid usual = choose_grid(member, desc, 0);
        grid lower = choose_grid(member, desc, slack), higher = choose_grid(member, desc, -slack);
        for (int i = 0; i < desc->length; i++) {
            double value = on_grid(usual, member[i].value, 0);
            double doubt = fmax(value - on_grid(lower, member[i].value, -slack),
                                on_grid(higher, member[i].value, slack) - value);
            output.cells[first + i] =
                reference_near(value, doubt + 8 * FLT_EPSILON * (fabs(value) + doubt));
        }
    }
    return output;
}
