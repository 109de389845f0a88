// Operators that undo a slice, a resize or a gather: they add each element of a gradient to the
// places that it was read from. Their inputs are that gradient, and the gather's indices.
#ifndef CT_OPS_REVERSE_H
#define CT_OPS_REVERSE_H

#include "ops/operator.h"

typedef struct ct_reverse_desc {
    size_t struct_size;
    const char *name;
    const ct_operation *forward; // Whose parameters the operation takes over.
    cleat_shape shape;           // Of its input.
} ct_reverse_desc;

extern const ct_operator ct_slice_gradient_op, ct_resize_gradient_op, ct_gather_gradient_op;

static inline cleat_status ct_prepare_reverse(const void *given, const cleat_shape *const *inputs,
                                              int input_count, ct_operation *operation,
                                              cleat_shape *output) {
    (void)inputs, (void)input_count;
    const ct_reverse_desc *desc = given;
    operation->as = desc->forward->as;
    *output = desc->shape;
    return CLEAT_OK;
}

#endif
