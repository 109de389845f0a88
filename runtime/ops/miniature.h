// Smaller shapes for a problem, on which a variant can be checked cheaply.
#ifndef CT_OPS_MINIATURE_H
#define CT_OPS_MINIATURE_H

#include "ops/operator.h"

// A problem that may be changed.
typedef struct ct_miniature {
    ct_operation operation;
    ct_view *inputs;
    int input_count;
    ct_view output;
} ct_miniature;

static inline ct_problem ct_problem_of(const ct_miniature *miniature) {
    return (ct_problem){&miniature->operation, miniature->inputs, miniature->input_count,
                        miniature->output};
}

// From the smallest, which is the likeliest to need other programs than the problem itself.
typedef enum ct_shrinking { CT_SHRINK_ALL, CT_SHRINK_ROWS, CT_SHRINK_NOTHING } ct_shrinking;

// Shortens axes, but leaves whole and ragged tiles along them, and the remainders that decide
// alignment. No tensor grows. An operator that has no rule here keeps its shapes.
void ct_shrink(ct_miniature *miniature, ct_shrinking how);

// Gives a pointwise convolution other shapes with the same result, for which the generic variant
// takes the program that it has for all other windows.
void ct_keep_window(ct_miniature *miniature);

#endif
