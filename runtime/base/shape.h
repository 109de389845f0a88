// Shapes and tensor descriptions.
#ifndef CT_BASE_SHAPE_H
#define CT_BASE_SHAPE_H

#include "base/arena.h"

#include <cleat/tensor.h>

// Kernels index with 32-bit integers; the margin lets them round an index up to a tile.
#define CT_MAX_ELEMENTS (INT32_MAX - 0xffff - 1)
#define CT_MAX_TENSOR_GIBIBYTES ((int)(CLEAT_MAX_TENSOR_BYTES >> 30))

// As "[1,224,224,3]". In a call's arguments, use CT_SHAPE_TEXT.
typedef struct ct_shape_text {
    char text[CLEAT_MAX_RANK * 12 + 3];
} ct_shape_text;
const char *ct_format_shape(const cleat_shape *shape, ct_shape_text *text);
#define CT_SHAPE_TEXT(shape) ct_format_shape(shape, &(ct_shape_text){{0}})

// Says why a shape is not allowed.
cleat_status ct_check_shape(const cleat_shape *shape);

// These take allowed shapes.
cleat_status ct_check_bytes(cleat_dtype dtype, const cleat_shape *shape);
bool ct_same_shape(const cleat_shape *a, const cleat_shape *b);
int ct_elements(const cleat_shape *shape);
int ct_product_of_dims(const cleat_shape *shape, int first_axis, int end_axis);
int ct_row_length(const cleat_shape *shape); // The last dimension, or 1 for a scalar.
int ct_row_count(const cleat_shape *shape);

// Copies and checks a caller's description, and fills in its row stride. The name and any
// channel scales are copied into the arena. The name is never NULL.
cleat_status ct_read_tensor_desc(ct_arena *arena, const cleat_tensor_desc *given,
                                 cleat_tensor_desc *desc);

// The bytes of a checked description: as dense data, and from its buffer's start to its end.
uint64_t ct_dense_bytes(const cleat_tensor_desc *desc);
uint64_t ct_buffer_bytes(const cleat_tensor_desc *desc);

#endif
