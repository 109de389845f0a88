// The operators as plain double-precision loops, written from their definitions in cleat/ops.h.
//
// Beside each value goes a bound on how far a correct fp32 implementation may lie from it, in
// whatever order it adds. Bounds carry from operands to results, so they hold for whole graphs.
#ifndef TESTS_REFERENCE_H
#define TESTS_REFERENCE_H

#include "base/arena.h"

#include <cleat/ops.h>

typedef struct reference_cell {
    double value;
    double error;
} reference_cell;

typedef struct reference_tensor {
    cleat_shape shape;
    int count;
    reference_cell *cells; // Dense and row-major.
} reference_tensor;

// `descriptor` is the operator's cleat_*_desc, and must be valid. `operands` are in the order of
// its primitive's arguments, with NULL for one that is left out, and NULL after the last.
typedef reference_tensor reference_operator(ct_arena *arena, const void *descriptor,
                                            const reference_tensor *const *operands);

reference_operator reference_activation, reference_softmax, reference_binary;
reference_operator reference_unary, reference_reduce;
reference_operator reference_transpose, reference_slice, reference_broadcast;
reference_operator reference_gemm, reference_conv2d, reference_pool2d;
reference_operator reference_pad, reference_concat, reference_reshape, reference_resize;

// ---- What the loops are made of ----

// A tensor of exact zeros.
reference_tensor reference_zeros(ct_arena *arena, cleat_shape shape);

typedef struct reference_index {
    int at[CLEAT_MAX_RANK];
} reference_index;

// The index of the cell at `position` in row-major order.
reference_index reference_unravel(const cleat_shape *shape, int position);
reference_cell *reference_at(const reference_tensor *tensor, reference_index index);
#define REFERENCE_AT(tensor, ...) (*reference_at(tensor, (reference_index){{__VA_ARGS__}}))

reference_cell reference_exact(double value);

// A sum of products. A zeroed one is empty.
typedef struct reference_sum {
    double total;
    double magnitude; // The sum of the terms' absolute values.
    double inherited; // What the errors of the factors can add up to.
    int terms;
} reference_sum;

void reference_add_product(reference_sum *sum, reference_cell a, reference_cell b);
reference_cell reference_total(const reference_sum *sum);

reference_cell reference_activate(cleat_activation activation, cleat_activation_params params,
                                  reference_cell input);

#endif
