#include "formats/tflite/network.h"

#include "base/numbers.h"

#include <limits.h>

const char *ct_tflite_builtin_name(int code) {
#define NAME(name) #name,
    static const char *const names[] = {CT_TFLITE_BUILTINS(NAME)};
    return code >= 0 && code < CT_COUNT(names) ? names[code] : NULL;
}

// By the schema's TensorType.
static const struct {
    const char *name;
    cleat_dtype dtype;
} types[] = {
    {"float32", CLEAT_FLOAT32},
    {"float16", CLEAT_FLOAT16},
    {"int32", CLEAT_INT32},
    {"uint8", CLEAT_UINT8},
    {"int64", CLEAT_INT64},
    {"string", CLEAT_OTHER_DTYPE},
    {"bool", CLEAT_BOOL},
    {"int16", CLEAT_INT16},
    {"complex64", CLEAT_OTHER_DTYPE},
    {"int8", CLEAT_INT8},
    {"float64", CLEAT_OTHER_DTYPE},
    {"complex128", CLEAT_OTHER_DTYPE},
    {"uint64", CLEAT_OTHER_DTYPE},
    {"resource", CLEAT_OTHER_DTYPE},
    {"variant", CLEAT_OTHER_DTYPE},
    {"uint32", CLEAT_OTHER_DTYPE},
    {"uint16", CLEAT_OTHER_DTYPE},
    {"int4", CLEAT_OTHER_DTYPE},
    {"bfloat16", CLEAT_OTHER_DTYPE},
    {"int2", CLEAT_OTHER_DTYPE},
    {"uint4", CLEAT_OTHER_DTYPE},
    {"float8_e4m3fn", CLEAT_OTHER_DTYPE},
    {"float8_e5m2", CLEAT_OTHER_DTYPE},
};

void ct_tflite_set_type(ct_tflite_tensor *tensor, int schema_type) {
    bool known = schema_type >= 0 && schema_type < CT_COUNT(types);
    tensor->dtype = known ? types[schema_type].dtype : CLEAT_OTHER_DTYPE;
    tensor->type_name = known ? types[schema_type].name : "unknown";
    tensor->is_complex = schema_type == CT_TFLITE_TYPE_COMPLEX64;
}

static int64_t product(const int *dims, int count) {
    int64_t elements = 1;
    for (int i = 0; i < count; i++)
        elements = ct_saturating_product(elements, dims[i]);
    return elements;
}

int64_t ct_tflite_elements(const ct_tflite_tensor *tensor) {
    return product(tensor->shape.items, tensor->shape.count);
}

bool ct_tflite_is_constant(const ct_tflite_tensor *tensor) {
    return !tensor->variable && (tensor->data || ct_tflite_elements(tensor) == 0);
}

bool ct_tflite_is_quantised(const ct_tflite_tensor *tensor) {
    bool integer = tensor->dtype != CLEAT_FLOAT32 && tensor->dtype != CLEAT_FLOAT16 &&
                   tensor->dtype != CLEAT_BOOL;
    return integer && tensor->quantised && (tensor->scale != 0 || tensor->channel_count > 1);
}

bool ct_tflite_size_is_open(const ct_tflite_tensor *tensor, int axis) {
    return axis < tensor->signature.count && tensor->signature.items[axis] < 0;
}

cleat_tensor_desc ct_tflite_describe(const ct_tflite_tensor *tensor) {
    cleat_tensor_desc desc = CLEAT_TENSOR(.name = tensor->name, .dtype = tensor->dtype);
    desc.shape.rank = CT_MIN(tensor->shape.count, CLEAT_MAX_RANK);
    int excess = tensor->shape.count - desc.shape.rank;
    for (int axis = 0; axis < desc.shape.rank; axis++)
        desc.shape.dims[axis] = tensor->shape.items[excess + axis];
    if (excess > 0) {
        int64_t merged = product(tensor->shape.items, excess + 1);
        desc.shape.dims[0] = (int)CT_MIN(merged, INT_MAX);
    }
    if (!ct_tflite_is_quantised(tensor))
        return desc;
    desc.quantisation.zero_point = (int)CT_MAX(INT_MIN, CT_MIN(tensor->zero_point, INT_MAX));
    if (tensor->channel_count > 1) {
        desc.quantisation.channel_scales = tensor->scales;
        desc.quantisation.channel_axis = tensor->channel_axis;
    } else {
        desc.quantisation.scale = tensor->scale;
    }
    return desc;
}
