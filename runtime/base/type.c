#include "base/type.h"

#include "base/half.h"
#include "base/shape.h"

#include <math.h>
#include <string.h>

bool ct_same_type(ct_type a, ct_type b) {
    const cleat_quantisation *left = &a.quantisation, *right = &b.quantisation;
    return a.dtype == b.dtype && left->scale == right->scale &&
           left->zero_point == right->zero_point && left->channel_scales == right->channel_scales;
}

ct_type ct_common_type(const ct_type *types, int count) {
    for (int i = 1; i < count; i++)
        if (!ct_same_type(types[0], types[i]))
            return CT_PLAIN(CLEAT_FLOAT32);
    return types[0];
}

static cleat_status check_channels(const cleat_quantisation *given, const cleat_shape *shape) {
    if (!shape)
        return CT_INVALID("only a constant may have a scale for each channel: give one scale");
    if (given->channel_axis < 0 || given->channel_axis >= shape->rank)
        return CT_INVALID("the channel axis is %d, but the shape %s has rank %d",
                          given->channel_axis, CT_SHAPE_TEXT(shape), shape->rank);
    // Converters give a channel of zeros the scale 0.
    for (int i = 0; i < shape->dims[given->channel_axis]; i++)
        if (!(given->channel_scales[i] >= 0) || isinf(given->channel_scales[i]))
            return CT_INVALID("the scale of channel %d is %g, but must be finite and not negative",
                              i, given->channel_scales[i]);
    return CLEAT_OK;
}

cleat_status ct_check_type(ct_type type, const cleat_shape *constant_shape) {
    const cleat_quantisation *given = &type.quantisation;
    if (cleat_dtype_size(type.dtype) == 0)
        return CT_INVALID("%d is not a type that a tensor can hold", (int)type.dtype);
    if (given->reserved[0] || given->reserved[1])
        return CT_FAIL(CLEAT_ERROR_UNSUPPORTED,
                       "the quantisation sets a field that Cleat %s does not have: leave it NULL, "
                       "or upgrade the library",
                       cleat_version());
    if (!ct_is_quantised(type))
        return given->zero_point ? CT_INVALID("there is a zero point but no scale: give both")
                                 : CLEAT_OK;
    if (ct_is_float(type) || type.dtype == CLEAT_BOOL)
        return CT_INVALID("%s cannot be quantised: leave the scale 0, or use an integer type",
                          cleat_dtype_name(type.dtype));
    if (type.dtype == CLEAT_INT64 && !constant_shape)
        return CT_FAIL(CLEAT_ERROR_UNSUPPORTED, "quantised int64 tensors that are not constant");
    double limits[2];
    ct_element_limits(type.dtype, limits);
    if (given->zero_point < limits[0] || given->zero_point > limits[1])
        return CT_INVALID("the zero point is %d, which %s cannot hold", given->zero_point,
                          cleat_dtype_name(type.dtype));
    if (given->channel_scales)
        return check_channels(given, constant_shape);
    if (!(given->scale > 0) || isinf(given->scale))
        return CT_INVALID("the scale is %g, but must be finite and above 0", given->scale);
    return CLEAT_OK;
}

void ct_element_limits(cleat_dtype dtype, double limits[2]) {
    bool is_signed = dtype != CLEAT_UINT8 && dtype != CLEAT_BOOL;
    int bits = dtype == CLEAT_BOOL ? 1 : 8 * (int)cleat_dtype_size(dtype);
    double end = ct_is_float(CT_PLAIN(dtype)) ? INFINITY : ldexp(1, bits - is_signed);
    limits[0] = is_signed ? -end : 0;
    limits[1] = end - 1;
}

int64_t ct_saturate(cleat_dtype dtype, double value) {
    double limits[2];
    ct_element_limits(dtype, limits);
    double limited = fmin(fmax(value, limits[0]), limits[1]);
    // The greatest int64 is no double, and rounds up past the end of the range.
    return limited >= 0x1p63 ? INT64_MAX : (int64_t)limited;
}

float ct_scale_of(ct_type type, int channel) {
    if (type.quantisation.channel_scales)
        return type.quantisation.channel_scales[channel];
    return ct_is_quantised(type) ? type.quantisation.scale : 1;
}

double ct_element_at(cleat_dtype dtype, const void *data, size_t index) {
    switch (dtype) {
    case CLEAT_FLOAT32:
        return ((const float *)data)[index];
    case CLEAT_FLOAT16:
        return ct_float_of_half(((const uint16_t *)data)[index]);
    case CLEAT_INT8:
        return ((const int8_t *)data)[index];
    case CLEAT_INT16:
        return ((const int16_t *)data)[index];
    case CLEAT_INT32:
        return ((const int32_t *)data)[index];
    case CLEAT_INT64:
        return (double)((const int64_t *)data)[index];
    default:
        return ((const uint8_t *)data)[index];
    }
}

void ct_widen(ct_type type, const cleat_shape *shape, const void *data, float *reals) {
    int count = ct_elements(shape), run = count, channels = 1;
    if (type.dtype == CLEAT_FLOAT16) {
        for (int i = 0; i < count; i++)
            reals[i] = ct_float_of_half(((const uint16_t *)data)[i]);
        return;
    }
    if (type.quantisation.channel_scales) {
        run = ct_product_of_dims(shape, type.quantisation.channel_axis + 1, shape->rank);
        channels = shape->dims[type.quantisation.channel_axis];
    }
    for (int first = 0; first < count; first += run) {
        double scale = ct_scale_of(type, first / run % channels);
        for (int i = first; i < first + run; i++) {
            double element = ct_element_at(type.dtype, data, (size_t)i);
            reals[i] = (float)((element - type.quantisation.zero_point) * scale);
        }
    }
}

// Devices are little-endian, and so are the hosts that can use them.
void ct_fill_zeros(ct_type type, size_t count, void *data) {
    size_t size = cleat_dtype_size(type.dtype);
    int64_t zero = type.quantisation.zero_point;
    for (size_t i = 0; i < count; i++)
        memcpy((char *)data + i * size, &zero, size);
}
