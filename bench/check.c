#include "check.h"

#include "random.h"

#include <float.h>
#include <math.h>

enum { SAMPLE_COUNT = 4096, CHEAP_TERMS = 20000000, EDGE_WIDTH = 3 };

void sum_add(exact_sum *sum, double term) {
    sum->value += term;
    sum->magnitude += fabs(term);
    sum->length++;
}

// Roundings of random terms add up like a random walk. The worst-case bound, which grows with the
// length and not with its root, is so wide for a long sum that a dropped term could pass.
expectation sum_expectation(exact_sum sum) {
    return (expectation){sum.value, 2 * sqrt(sum.length + 1.0) * FLT_EPSILON * sum.magnitude};
}

typedef struct tally {
    double largest_error, largest_value;
    bool wrong;
} tally;

static void compare(tally *seen, expectation expected, float value) {
    double error = fabs(value - expected.value);
    seen->wrong |= !(error <= expected.tolerance);
    seen->largest_error = fmax(seen->largest_error, isnan(error) ? INFINITY : error);
    seen->largest_value = fmax(seen->largest_value, fabs(expected.value));
}

static verdict verdict_of(tally seen) {
    double scale = seen.largest_value > 0 ? seen.largest_value : 1;
    return (verdict){!seen.wrong, seen.largest_error / scale};
}

// Bit i of `corner` picks the end of axis i.
static int corner_index(const cleat_shape *shape, int corner) {
    int index = 0;
    for (int axis = 0; axis < shape->rank; axis++)
        index = index * shape->dims[axis] + (corner >> axis & 1) * (shape->dims[axis] - 1);
    return index;
}

// Half the coordinates lie near an end of their axis, where padding and partial tiles are.
static int sample_index(const cleat_shape *shape, uint64_t *state) {
    int index = 0;
    for (int axis = 0; axis < shape->rank; axis++) {
        int size = shape->dims[axis];
        bool near_edge = size > EDGE_WIDTH && random_below(state, 2);
        int position = random_below(state, near_edge ? EDGE_WIDTH : size);
        index = index * size + (random_below(state, 2) ? position : size - 1 - position);
    }
    return index;
}

verdict check_values(const reference *truth, const float *values) {
    int count = (int)cleat_shape_elements(&truth->shape);
    for (int i = 0; i < count; i++)
        if (!(fabsf(values[i]) < FLT_MAX))
            return (verdict){false, INFINITY};

    bool all = count <= SAMPLE_COUNT || count * truth->cost <= CHEAP_TERMS;
    int corners = 1 << truth->shape.rank;
    uint64_t state = 1;
    tally seen = {0};
    for (int i = 0; i < (all ? count : SAMPLE_COUNT); i++) {
        int index = i;
        if (!all)
            index =
                i < corners ? corner_index(&truth->shape, i) : sample_index(&truth->shape, &state);
        compare(&seen, truth->expect(truth->work, truth->operands, index), values[index]);
    }
    return verdict_of(seen);
}

verdict check_against(const float *expected, const float *values, size_t count, double share) {
    tally seen = {0};
    for (size_t i = 0; i < count; i++)
        compare(&seen, (expectation){expected[i], INFINITY}, values[i]);
    verdict outcome = verdict_of(seen);
    outcome.correct &= outcome.max_error <= share;
    return outcome;
}
