// The harness for gradients. It takes a network of the forward operators, gives its output a random
// gradient, and makes its outputs the gradients of its float32 operands. Those are held against
// finite differences, as any other network is held against the reference.
#ifndef TESTS_TRAIN_HARNESS_H
#define TESTS_TRAIN_HARNESS_H

#include "support/check.h"

typedef struct gradient_row {
    const char *name;
    network_generator *generate; // Of a network with one output. It is asked for tiny shapes.
    int cases;
    int small;           // How many of the first also run under Oclgrind and the sanitizers.
    bool large;          // The cases are not tiny, except in that set.
    bool candidates;     // Each candidate of each layer runs, as it does anyway in that set.
    int probes;          // The most elements of an operand with a difference each. Default: 256.
    const char *variant; // One that the plans must offer, or NULL.
} gradient_row;

// Each case runs in one family, or with CLEAT_TEST_CROSS set in all, and with every candidate.
void check_gradients(const gradient_row *row);
void check_small_gradients(const gradient_row *row);

// These define the test gradient/NAME, and the second small/NAME_gradient too.
#define GRADIENT_ROW(row_name, ...)                                                                \
    static const gradient_row row_name##_row = {.name = #row_name, __VA_ARGS__};                   \
    Test(gradient, row_name) {                                                                     \
        check_gradients(&row_name##_row);                                                          \
    }
#define SMALL_GRADIENT_ROW(row_name, ...)                                                          \
    GRADIENT_ROW(row_name, __VA_ARGS__)                                                            \
    Test(small, row_name##_gradient) {                                                             \
        check_small_gradients(&row_name##_row);                                                    \
    }

// What a network's output gradient is, and the values that its outputs are the gradients of.
typedef struct differentiated {
    cleat_value output_gradient;
    operand_list operands;
} differentiated;

// Turns one network round, with a difference for every element.
differentiated network_differentiate(network *net);

#endif
