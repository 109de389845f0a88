// The elementwise kernel as other operators use it: to copy.
#ifndef CT_OPS_ELEMENTWISE_H
#define CT_OPS_ELEMENTWISE_H

#include "ops/operator.h"

// As "add".
const char *ct_binary_name(cleat_binary_op op);

// Copies between views of one shape, in vectors of at most `vector` floats.
void ct_emit_copy(ct_schedule *schedule, const ct_view *from, const ct_view *to, int vector);
// The same, where the axes of `to` have the given strides.
void ct_emit_strided_copy(ct_schedule *schedule, const ct_view *from, const ct_view *to,
                          const int to_strides[CLEAT_MAX_RANK], int vector);

// The view itself if it is dense, else a dense copy of it.
ct_view ct_make_dense(ct_schedule *schedule, const ct_view *view, int vector);

#endif
