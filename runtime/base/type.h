// The type of a tensor's elements, and what they stand for.
#ifndef CT_BASE_TYPE_H
#define CT_BASE_TYPE_H

#include "base/error.h"

#include <cleat/tensor.h>

// A zeroed type is float32.
typedef struct ct_type {
    cleat_dtype dtype;
    cleat_quantisation quantisation;
} ct_type;
#define CT_PLAIN(element_type) ((ct_type){.dtype = (element_type)})

#define CT_LARGEST_HALF 65504.0

static inline ct_type ct_type_of(const cleat_tensor_desc *desc) {
    return (ct_type){desc->dtype, desc->quantisation};
}

static inline bool ct_is_float(ct_type type) {
    return type.dtype == CLEAT_FLOAT32 || type.dtype == CLEAT_FLOAT16;
}

static inline bool ct_is_quantised(ct_type type) {
    return type.quantisation.scale != 0 || type.quantisation.channel_scales;
}

// Plain integers, or booleans.
static inline bool ct_is_exact(ct_type type) {
    return !ct_is_float(type) && !ct_is_quantised(type);
}

bool ct_same_type(ct_type a, ct_type b);
// The type that all have, or else float32.
ct_type ct_common_type(const ct_type *types, int count);

// Says why a type is not allowed. `constant_shape` is NULL for a tensor that is not constant.
cleat_status ct_check_type(ct_type type, const cleat_shape *constant_shape);

// The least and greatest element, which are infinite for floats.
void ct_element_limits(cleat_dtype dtype, double limits[2]);
// The element of an integer type next to `value` towards 0, or its nearest limit. NaN is the least.
int64_t ct_saturate(cleat_dtype dtype, double value);
// The value of one step in a channel: 1 if the type is not quantised.
float ct_scale_of(ct_type type, int channel);

// One element of a dense array, as it is stored.
double ct_element_at(cleat_dtype dtype, const void *data, size_t index);
// Writes the real numbers that a dense array stands for.
void ct_widen(ct_type type, const cleat_shape *shape, const void *data, float *reals);
// Fills a dense array with the element that stands for 0.
void ct_fill_zeros(ct_type type, size_t count, void *data);

#endif
