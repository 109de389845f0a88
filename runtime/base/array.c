// Dense host arrays of any type, to and from the real numbers that they stand for.
#include "base/descriptor.h"
#include "base/half.h"
#include "base/shape.h"
#include "base/type.h"

#include <math.h>

static void store_integer(cleat_dtype dtype, double value, void *element) {
    int64_t integer = ct_saturate(dtype, value);
    memcpy(element, &integer, cleat_dtype_size(dtype));
}

static void narrow(const cleat_tensor_desc *desc, const float *floats, void *data) {
    ct_type type = ct_type_of(desc);
    const cleat_quantisation *grid = &desc->quantisation;
    int run = ct_product_of_dims(&desc->shape, grid->channel_axis + 1, desc->shape.rank);
    for (int i = 0, count = ct_elements(&desc->shape); i < count; i++) {
        void *element = (char *)data + (size_t)i * cleat_dtype_size(type.dtype);
        int channel = grid->channel_scales ? i / run % desc->shape.dims[grid->channel_axis] : 0;
        if (type.dtype == CLEAT_FLOAT32)
            *(float *)element = floats[i];
        else if (type.dtype == CLEAT_FLOAT16)
            *(uint16_t *)element = ct_half_of_float(floats[i]);
        else if (type.dtype == CLEAT_BOOL)
            *(uint8_t *)element = floats[i] != 0;
        else
            store_integer(type.dtype,
                          (double)roundf(floats[i] / ct_scale_of(type, channel)) + grid->zero_point,
                          element);
    }
}

static cleat_status read_desc(const cleat_tensor_desc *given, const void *data, const float *floats,
                              cleat_tensor_desc *desc) {
    if (!given)
        return CT_INVALID("an array's description must not be NULL");
    CT_TRY(CT_READ_DESCRIPTOR(desc, given));
    CT_TRY(ct_check_shape(&desc->shape));
    if (ct_elements(&desc->shape) > 0 && (!data || !floats))
        return CT_INVALID("the arrays must not be NULL");
    if (!desc->quantisation.channel_scales)
        desc->quantisation.channel_axis = 0;
    return ct_check_type(ct_type_of(desc), &desc->shape);
}

cleat_status cleat_array_to_floats(const cleat_tensor_desc *desc, const void *data, float *floats) {
    cleat_tensor_desc read;
    CT_TRY(read_desc(desc, data, floats, &read));
    ct_widen(ct_type_of(&read), &read.shape, data, floats);
    return CLEAT_OK;
}

cleat_status cleat_array_from_floats(const cleat_tensor_desc *desc, const float *floats,
                                     void *data) {
    cleat_tensor_desc read;
    CT_TRY(read_desc(desc, data, floats, &read));
    narrow(&read, floats, data);
    return CLEAT_OK;
}
