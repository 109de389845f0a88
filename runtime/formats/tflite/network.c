#include "formats/tflite/network.h"

#include "base/numbers.h"

#include <limits.h>

const char *ct_tflite_builtin_name(int code) {
#define NAME(name) #name,
    static const char *const names[] = {CT_TFLITE_BUILTINS(NAME)};
    return code >= 0 && code < CT_COUNT(names) ? names[code] : NULL;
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
    return tensor->data || ct_tflite_elements(tensor) == 0;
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
    return desc;
}
