// The gradient of a convolution's filter, as CLEAT_FILTER_HWIO. Its operands are a product's: the
// convolution's input, the float32 gradient of its output, and the rest left out.
#ifndef CT_OPS_FILTER_GRADIENT_H
#define CT_OPS_FILTER_GRADIENT_H

#include "ops/product.h"

// It comes from a convolution that has been checked.
typedef struct ct_filter_gradient_desc {
    size_t struct_size;
    const char *name;
    ct_window window;
    int groups;
} ct_filter_gradient_desc;

extern const ct_operator ct_filter_gradient_op;

CT_DECLARE_VARIANT(winograd_gradient);

#endif
