// The elementwise kernel as other operators use it: to copy.
#ifndef CT_OPS_ELEMENTWISE_H
#define CT_OPS_ELEMENTWISE_H

#include "ops/operator.h"

// The function of a unary or a binary operation, as "add". NULL for any other.
const char *ct_elementwise_function(const ct_operation *operation);

// Copies between views of one shape, in vectors of at most `vector` floats.
void ct_emit_copy(ct_schedule *schedule, const ct_view *from, const ct_view *to, int vector);
// The same, where the axes of either side have the given strides in place of its view's, unless
// NULL.
void ct_emit_strided_copy(ct_schedule *schedule, const ct_view *from, const int *from_strides,
                          const ct_view *to, const int *to_strides, int vector);
// The length of the runs that vectors can cover in such a copy.
int ct_copy_run(const ct_view *from, const int *from_strides, const ct_view *to);

// The view itself if it is dense, else a dense copy of it.
ct_view ct_make_dense(ct_schedule *schedule, const ct_view *view, int vector);

#endif
