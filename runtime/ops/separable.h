// A depthwise convolution and the pointwise one after it, as one operator. Only fusion makes it.
#ifndef CT_OPS_SEPARABLE_H
#define CT_OPS_SEPARABLE_H

#include "ops/operator.h"

// Its operands are the pointwise convolution's, but for CT_INPUT, and then these.
enum { CT_DEPTHWISE_WEIGHTS = CT_PRODUCT_OPERANDS, CT_DEPTHWISE_BIAS, CT_SEPARABLE_OPERANDS };

extern const ct_operator ct_separable_op;

// Whether one kernel beats two. Both operations are convolutions of float32 tensors.
bool ct_separable_wins(const ct_target *target, const ct_operation *depthwise,
                       const cleat_shape *between, int outputs);
ct_operation ct_join_separable(const ct_operation *depthwise, const ct_operation *pointwise);
ct_window ct_separable_window(const ct_operation *operation);

#endif
