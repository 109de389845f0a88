// Comparing results with the reference.
#ifndef TESTS_SUPPORT_COMPARE_H
#define TESTS_SUPPORT_COMPARE_H

#include "reference/reference.h"

// NaN matches only NaN, and an infinity only itself.
bool cell_matches(reference_cell expected, double actual);
// For a cell of any type. Integers that have no error match to the last digit.
bool element_matches(const reference_tensor *expected, int position, reference_cell actual);

// Whether one number, written everywhere, would pass for the tensor. For fewer than two elements
// the question does not arise, and the answer is false.
bool constant_would_match(const reference_tensor *expected);

#endif
