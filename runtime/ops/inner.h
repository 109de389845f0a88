// A GEMM inside another operator's variant, which one of GEMM's own candidates runs.
#ifndef CT_OPS_INNER_H
#define CT_OPS_INNER_H

#include "ops/product.h"

typedef struct ct_inner {
    ct_view a, b, output;
    bool transpose_a, transpose_b;
    bool accumulates; // It adds to the output.
    bool packed_only; // `b` is made as it is packed, so only candidates that pack it will do.
} ct_inner;

// A dense float32 view that has no block yet.
static inline ct_view ct_dense_view(cleat_shape shape) {
    return (ct_view){.shape = shape, .row_stride = ct_row_length(&shape)};
}

// Offers the best candidate, or for the tuner the best few, under `prefix`. Each has that tile,
// with its place among GEMM's as the depth.
void ct_offer_inner(ct_candidates *list, const ct_schedule *schedule, const ct_inner *inner,
                    ct_tile tile, double cost, const char *prefix);

// The candidate of an offered tile. It also serves the same product with fewer rows or less depth.
ct_candidate ct_choose_inner(const ct_schedule *schedule, const ct_inner *inner,
                             const ct_tile *tile);
void ct_emit_inner(ct_schedule *schedule, const ct_inner *inner, const ct_candidate *candidate);

#endif
