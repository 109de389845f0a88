// The operators that batch norm, layer norm and their gradients are made of. They trust their
// operands' shapes, which graph/norm.c checks. All work on rows of channels, at any rank.
#ifndef CT_OPS_NORM_H
#define CT_OPS_NORM_H

#include "ops/operator.h"

// Every one has these operands, and leaves out those that it does not need.
enum {
    CT_NORM_INPUT,
    CT_NORM_SCALE,
    CT_NORM_SHIFT,
    CT_NORM_MEAN,
    CT_NORM_INVERSE, // Of the standard deviation.
    CT_NORM_OTHER,   // The result's gradient; or forwards, a residual from fusion.
    CT_NORM_SUMS,    // The result of ct_batch_norm_sums_op, or of ct_row_moments_op.
    CT_NORM_OPERANDS
};

// Their descriptor.
typedef struct ct_norm_desc {
    size_t struct_size;
    const char *name;
    float epsilon;
    bool training;            // The mean and the inverse are the input's own.
    ct_activation activation; // That a gradient passes back through first. Zeroed, there is none.
} ct_norm_desc;

// The rows of ct_moments_op's result, and those of the two operators that give sums.
enum { CT_MEANS, CT_VARIANCES, CT_INVERSES, CT_MOMENT_ROWS };
enum { CT_SHIFT_GRADIENT, CT_SCALE_GRADIENT, CT_SUM_ROWS };

// channel_sums.c
extern const ct_operator ct_moments_op, ct_batch_norm_sums_op, ct_layer_norm_sums_op;
// batch_norm.c
extern const ct_operator ct_batch_norm_op, ct_batch_norm_gradient_op;
// layer_norm.c. The moments are [rows, 2]: a mean and an inverse deviation.
extern const ct_operator ct_layer_norm_op, ct_row_moments_op, ct_layer_norm_gradient_op;

// ---- What those files share, in batch_norm.c ----

extern const char *const ct_norm_required[];
// An operator's `prepare` that gives the input's shape.
cleat_status ct_prepare_norm(const void *desc, const cleat_shape *const *inputs, int input_count,
                             ct_operation *operation, cleat_shape *output);
// The operand, or the constant that stands for a scale or a shift that is left out.
ct_view ct_norm_operand(ct_schedule *schedule, const ct_problem *problem, int operand);
// Whether all rows hold whole vectors of four, on such boundaries.
bool ct_norm_is_aligned(const ct_problem *problem);
// NORM_PARAMETERS in kernels/batch_norm.h.
void ct_pass_norm(ct_schedule *schedule, ct_step *step, const ct_problem *problem);

#endif
