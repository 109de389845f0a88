// The gradient of an activation's input. Its inputs, of one shape, are the gradient of the
// activation's result, and that result if it tells the slope, or else the activation's input.
#ifndef CT_OPS_ACTIVATION_GRADIENT_H
#define CT_OPS_ACTIVATION_GRADIENT_H

#include "ops/operator.h"

typedef struct ct_activation_gradient_desc {
    size_t struct_size;
    const char *name;
    ct_activation activation; // The operation keeps it in `as.differentiated`.
} ct_activation_gradient_desc;

extern const ct_operator ct_activation_gradient_op;

bool ct_gradient_reads_result(const ct_activation *activation);
// Its name in kernels/slopes.h.
const char *ct_gradient_function(const ct_activation *activation);

#endif
