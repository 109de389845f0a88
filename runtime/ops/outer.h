// The host's side of kernels/outer.h: the variants for a convolution's filter gradient, and for a
// GEMM with only `a` transposed.
#ifndef CT_OPS_OUTER_H
#define CT_OPS_OUTER_H

#include "ops/product.h"

typedef struct ct_outer {
    ct_product product; // Its weights' view has the stride between steps. It has no window.
    ct_window window;
    ct_view image, steps; // The shapes of the convolution's input and output.
} ct_outer;

// Whether the problem is such a product, with float32 factors and some depth.
bool ct_is_float_outer(const ct_problem *problem);
ct_outer ct_outer_of(const ct_problem *problem);

// As ct_emit_blocks, for a kernel that takes OUTER_PARAMETERS.
ct_step *ct_emit_outer(ct_schedule *schedule, const ct_source *source, const ct_outer *outer,
                       const ct_tile *tile);

CT_DECLARE_VARIANT(outer_local);
CT_DECLARE_VARIANT(outer_staged);
CT_DECLARE_VARIANT(outer_register);
void ct_emit_generic_outer(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile);

#endif
