// What a gather and its gradient share.
#ifndef CT_OPS_GATHER_H
#define CT_OPS_GATHER_H

#include "ops/operator.h"

// The input is [outer][slices][slice], and the result [outer][picks][slice]. Each member of the
// batch has picks of its own, and `member_outer` of the outer axis.
typedef struct ct_picking {
    int outer, member_outer, slices, picks, slice;
    int depth;        // The coordinates in a pick.
    int32_t sizes[8]; // Of the axes that they lie along.
} ct_picking;

ct_picking ct_picking_of(const ct_operation *gather, const cleat_shape *input,
                         const cleat_shape *indices);

#endif
