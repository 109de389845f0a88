// Gradients by central differences of the reference loops.
#ifndef TESTS_TRAIN_DIFFERENCES_H
#define TESTS_TRAIN_DIFFERENCES_H

#include "support/network.h"

// The slope of sum(weights * output) along one direction in one operand.
typedef struct slope {
    double value;
    double doubt;     // How far the two one-sided slopes lie apart, as they do at a corner.
    double magnitude; // The sum of its terms' absolute values.
    int terms;
} slope;

typedef struct slope_question {
    const network *net;
    cleat_value output, weights, operand;
} slope_question;

slope slope_along_element(const slope_question *question, int position);
// `signs` holds 1 or -1 for each element of the operand.
slope slope_along_signs(const slope_question *question, const int *signs);

#endif
