// Comparing a result with what it should be.
#ifndef BENCH_CHECK_H
#define BENCH_CHECK_H

#include "shapes.h"

typedef struct expectation {
    double value;
    double tolerance;
} expectation;

// A sum in double precision, which starts as {0}.
typedef struct exact_sum {
    double value;
    double magnitude; // The sum of the terms' absolute values.
    int length;
} exact_sum;

void sum_add(exact_sum *sum, double term);
// What the same sum should come to in fp32, added in any order.
expectation sum_expectation(exact_sum sum);

// Works out one output element, by its row-major index, from the operands on the host.
typedef expectation reference_function(const workload *work, float *const *operands, int index);

typedef struct reference {
    reference_function *expect;
    const workload *work;
    float *const *operands;
    cleat_shape shape;
    double cost; // The terms in one element.
} reference;

typedef struct verdict {
    bool correct;
    // The largest difference, as a share of the largest expected magnitude. It is infinite if an
    // element is not a number or was never written.
    double max_error;
} verdict;

// Every element must be smaller than FLT_MAX. Their values are all compared if that is cheap, and
// else the corners and a seeded sample that favours the edges.
verdict check_values(const reference *truth, const float *values);

// Compares all of `values` with `expected`, to within `share` of its largest magnitude.
verdict check_against(const float *expected, const float *values, size_t count, double share);

#endif
