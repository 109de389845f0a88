// Dropout. Its operands are the input and the counter, and it is its own gradient.
#ifndef CT_OPS_DROPOUT_H
#define CT_OPS_DROPOUT_H

#include "ops/operator.h"

extern const ct_operator ct_dropout_op;

// The descriptor of such an operation, without its name.
cleat_dropout_desc ct_dropout_desc_of(const ct_operation *operation);

#endif
