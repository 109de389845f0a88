// Operators that work element by element.
#ifndef CT_OPS_ELEMENTWISE_H
#define CT_OPS_ELEMENTWISE_H

#include "ops/operator.h"

// The function of a unary or a binary operation, as "add". NULL for any other.
const char *ct_elementwise_function(const ct_operation *operation);
// The same as kernels name it, or "identity".
const char *ct_kernel_function(const ct_operation *operation);

#endif
