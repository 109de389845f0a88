// Arranging a matrix in the order that a kernel reads it.
#ifndef CT_OPS_PACK_H
#define CT_OPS_PACK_H

#include "ops/schedule.h"

// The elements that one member of the batch takes when packed.
int64_t ct_packed_size(const ct_packing *packing);

// Whether the packed matrix can be addressed, and fits one buffer.
bool ct_packing_fits(const ct_target *target, const ct_packing *packing);

// A constant is packed once, when it is uploaded. Anything else gets a step of its own, in vectors
// of `vector` elements, which divides the width. The result's row stride is the width.
ct_view ct_pack(ct_schedule *schedule, const ct_packing *packing, int vector);

// A new block of that shape, whose values the transform makes. Unless its source is a constant, it
// can only be read through ct_pack.
int ct_add_transformed(ct_schedule *schedule, const ct_transform *transform,
                       const cleat_shape *shape);

// A constant block's values as the device holds them, or NULL when memory runs out.
const void *ct_arrange_constant(ct_arena *scratch, const ct_block *block);

// All that decides which elements a matrix takes from its block, and in what order.
enum { CT_MATRIX_NUMBERS = 7 };
void ct_describe_matrix(const ct_matrix *matrix, int64_t numbers[CT_MATRIX_NUMBERS]);

#endif
