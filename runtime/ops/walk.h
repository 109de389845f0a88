// The elementwise kernel: one walk through an output and its inputs together. It also copies.
#ifndef CT_OPS_WALK_H
#define CT_OPS_WALK_H

#include "ops/operator.h"

enum { CT_WALK_OPERANDS = 6 };

// A walk through the output, operand 0, and the inputs together. Its axes run from the fastest,
// and neighbours that every operand steps through evenly are merged.
typedef struct ct_walk {
    ct_view views[CT_WALK_OPERANDS];
    int operand_count;
    int sizes[CLEAT_MAX_RANK];
    int strides[CT_WALK_OPERANDS][CLEAT_MAX_RANK];
} ct_walk;

// The strides of the output and of the first input may be given, or be NULL for their views' own.
ct_walk ct_plan_walk(const ct_view *output, const int *output_strides, const ct_view *inputs,
                     const int *input_strides, int input_count);
// WHOLE in kernels/storage.h.
bool ct_walk_has_whole_vectors(const ct_walk *w, int vector);

// What kernels/elementwise.cl does with up to three inputs.
typedef struct ct_formula {
    const char *function; // In kernels/arithmetic.h.
    ct_activation activation;
    bool exact;   // It computes on integers.
    bool divides; // A second input of 0 is a fault. Only for scalars.
    // RESCALED, or 0. The output and two inputs are then read as plain integers, with these
    // numbers.
    int rescaled;
    int32_t rescalings[3][4];
} ct_formula;

// The length of the runs that vectors can cover.
int ct_walk_run(const ct_problem *problem);
void ct_emit_walk(ct_schedule *schedule, const ct_problem *problem, const ct_formula *formula,
                  int vector);

// Copies between views of one shape, in vectors of at most `vector` elements, and converts if their
// types differ.
void ct_emit_copy(ct_schedule *schedule, const ct_view *from, const ct_view *to, int vector);
// The same, where the axes of either side have the given strides in place of its view's, unless
// NULL.
void ct_emit_strided_copy(ct_schedule *schedule, const ct_view *from, const int *from_strides,
                          const ct_view *to, const int *to_strides, int vector);
// The length of the runs that vectors can cover in such a copy.
int ct_copy_run(const ct_view *from, const int *from_strides, const ct_view *to);

// The view itself if it is dense, else a dense copy of it.
ct_view ct_make_dense(ct_schedule *schedule, const ct_view *view, int vector);

#endif
