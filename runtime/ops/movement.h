// Concatenation, reshaping and conversion, which cost nothing where their tensors already lie in
// place with the right type.
#ifndef CT_OPS_MOVEMENT_H
#define CT_OPS_MOVEMENT_H

#include "ops/operator.h"

// Whether two views of one shape are the same elements.
bool ct_same_place(const ct_view *a, const ct_view *b);

// Each of those that set `result` returns true if a view can say what is asked.

// The part of `whole` that has the shape `part` and begins at `start` along `axis`.
bool ct_view_of_part(const ct_view *whole, const cleat_shape *part, int axis, int start,
                     ct_view *result);

// Whether the operation's result can be its input's memory, as it stands.
bool ct_can_alias(const ct_operation *operation, ct_type input, ct_type output);

// The elements of `view` under another shape.
bool ct_view_reshaped(const ct_view *view, const cleat_shape *shape, ct_view *result);

// In rearrange.c: whether the operation is a slice, a transpose or a broadcast, and its result of
// `shape`, which is not empty, as a view of its input.
bool ct_rearranges(const ct_operation *operation);
bool ct_view_rearranged(const ct_operation *operation, const ct_view *input,
                        const cleat_shape *shape, ct_view *result);

#endif
