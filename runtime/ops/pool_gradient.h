// The gradient of a pool's input.
#ifndef CT_OPS_POOL_GRADIENT_H
#define CT_OPS_POOL_GRADIENT_H

#include "ops/operator.h"

typedef struct ct_pool_gradient_desc {
    size_t struct_size;
    const char *name;
    const ct_operation *pool;
    cleat_shape shape; // Of its input.
} ct_pool_gradient_desc;

// Its operands are the result's gradient and, for a maximum, the pool's input.
enum { CT_POOLED_GRADIENT, CT_POOLED_INPUT };
extern const ct_operator ct_pool_gradient_op;

#endif
