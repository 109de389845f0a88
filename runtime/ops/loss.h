// The loss of each row of predictions, and its gradients.
#ifndef CT_OPS_LOSS_H
#define CT_OPS_LOSS_H

#include "ops/operator.h"

#include <cleat/train.h>

// kernels/loss.cl has the same order.
typedef enum ct_loss_result { CT_LOSS_VALUE, CT_BY_PREDICTIONS, CT_BY_TARGETS } ct_loss_result;

// It is the operation's own parameters too.
typedef struct ct_loss_desc {
    size_t struct_size;
    const char *name;
    cleat_loss loss;
    bool logits;
    float smoothing;
    ct_loss_result result;
} ct_loss_desc;

// It takes the predictions, and targets of the same shape or, if sparse, with a last axis of 1. So
// has its result. For a gradient, a third input is the gradient of that result.
extern const ct_operator ct_loss_op;

#endif
