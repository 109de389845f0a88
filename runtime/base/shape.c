#include "base/shape.h"

#include "base/descriptor.h"
#include "base/numbers.h"
#include "base/text.h"
#include "base/type.h"

static const struct {
    const char *name;
    size_t size;
} dtypes[] = {
    [CLEAT_FLOAT32] = {"float32", 4}, [CLEAT_FLOAT16] = {"float16", 2},
    [CLEAT_INT32] = {"int32", 4},     [CLEAT_UINT8] = {"uint8", 1},
    [CLEAT_INT8] = {"int8", 1},       [CLEAT_INT16] = {"int16", 2},
    [CLEAT_INT64] = {"int64", 8},     [CLEAT_BOOL] = {"bool", 1},
};

const char *cleat_dtype_name(cleat_dtype dtype) {
    return (unsigned)dtype < CT_COUNT(dtypes) ? dtypes[dtype].name : "other";
}

size_t cleat_dtype_size(cleat_dtype dtype) {
    return (unsigned)dtype < CT_COUNT(dtypes) ? dtypes[dtype].size : 0;
}

int64_t cleat_shape_elements(const cleat_shape *shape) {
    if (!shape || shape->rank < 0 || shape->rank > CLEAT_MAX_RANK)
        return -1;
    // The other dimensions of an empty tensor are bounded too, so that no product of some
    // overflows.
    int64_t product = 1;
    bool empty = false;
    for (int axis = 0; axis < shape->rank; axis++) {
        empty = empty || shape->dims[axis] == 0;
        product *= CT_MAX(shape->dims[axis], 1);
        if (shape->dims[axis] < 0 || product > CT_MAX_ELEMENTS)
            return -1;
    }
    return empty ? 0 : product;
}

const char *ct_format_shape(const cleat_shape *shape, ct_shape_text *text) {
    *text = (ct_shape_text){"["};
    for (int axis = 0; axis < shape->rank && axis < CLEAT_MAX_RANK; axis++)
        ct_append(text->text, sizeof text->text, "%s%d", axis ? "," : "", shape->dims[axis]);
    ct_append(text->text, sizeof text->text, "]");
    return text->text;
}

cleat_status ct_check_shape(const cleat_shape *shape) {
    if (shape->rank < 0 || shape->rank > CLEAT_MAX_RANK)
        return CT_INVALID("a shape has rank %d, but ranks go from 0 to %d", shape->rank,
                          CLEAT_MAX_RANK);
    for (int axis = 0; axis < shape->rank; axis++)
        if (shape->dims[axis] < 0)
            return CT_INVALID("the shape %s has a negative dimension", CT_SHAPE_TEXT(shape));
    if (cleat_shape_elements(shape) < 0)
        return CT_INVALID("the shape %s is too large: a tensor holds at most %d elements",
                          CT_SHAPE_TEXT(shape), CT_MAX_ELEMENTS);
    return CLEAT_OK;
}

cleat_status ct_check_bytes(cleat_dtype dtype, const cleat_shape *shape) {
    if ((uint64_t)ct_elements(shape) * cleat_dtype_size(dtype) > CLEAT_MAX_TENSOR_BYTES)
        return CT_INVALID("%s %s is too large: a tensor holds at most %d GiB",
                          cleat_dtype_name(dtype), CT_SHAPE_TEXT(shape), CT_MAX_TENSOR_GIBIBYTES);
    return CLEAT_OK;
}

bool ct_same_shape(const cleat_shape *a, const cleat_shape *b) {
    for (int axis = 0; axis < a->rank && a->rank == b->rank; axis++)
        if (a->dims[axis] != b->dims[axis])
            return false;
    return a->rank == b->rank;
}

int ct_product_of_dims(const cleat_shape *shape, int first_axis, int end_axis) {
    int product = 1;
    for (int axis = first_axis; axis < end_axis; axis++)
        product *= shape->dims[axis];
    return product;
}

int ct_elements(const cleat_shape *shape) {
    return ct_product_of_dims(shape, 0, shape->rank);
}

int ct_row_length(const cleat_shape *shape) {
    return shape->rank > 0 ? shape->dims[shape->rank - 1] : 1;
}

int ct_row_count(const cleat_shape *shape) {
    return ct_product_of_dims(shape, 0, shape->rank - 1);
}

static int64_t buffer_elements(const cleat_tensor_desc *desc) {
    if (ct_elements(&desc->shape) == 0)
        return 0;
    return desc->offset + (int64_t)(ct_row_count(&desc->shape) - 1) * desc->row_stride +
           ct_row_length(&desc->shape);
}

static cleat_status check_layout(cleat_tensor_desc *desc) {
    CT_TRY(ct_check_shape(&desc->shape));
    CT_TRY(ct_check_bytes(desc->dtype, &desc->shape));
    CT_TRY(ct_check_type(ct_type_of(desc),
                         desc->data || ct_elements(&desc->shape) == 0 ? &desc->shape : NULL));
    int length = ct_row_length(&desc->shape);
    if (desc->row_stride == 0)
        desc->row_stride = length;
    if (desc->row_stride < length)
        return CT_INVALID("the row stride is %d, but the rows of %s have %d elements",
                          desc->row_stride, CT_SHAPE_TEXT(&desc->shape), length);
    if (desc->offset < 0)
        return CT_INVALID("the offset is %d, but it cannot be negative", desc->offset);
    if (desc->offset + (int64_t)ct_row_count(&desc->shape) * desc->row_stride > CT_MAX_ELEMENTS)
        return CT_INVALID("its offset and row stride make it span more than %d elements",
                          CT_MAX_ELEMENTS);
    return CLEAT_OK;
}

cleat_status ct_read_tensor_desc(ct_arena *arena, const cleat_tensor_desc *given,
                                 cleat_tensor_desc *desc) {
    CT_TRY(CT_READ_DESCRIPTOR(desc, given));
    desc->name = desc->name ? ct_format(arena, "%s", desc->name) : "";
    if (!desc->name)
        return CT_NO_MEMORY();
    cleat_status status = check_layout(desc);
    if (status != CLEAT_OK) {
        ct_blame("tensor", desc->name);
        return status;
    }
    cleat_quantisation *quantisation = &desc->quantisation;
    if (!quantisation->channel_scales)
        return CLEAT_OK;
    quantisation->channel_scales =
        ct_duplicate(arena, quantisation->channel_scales,
                     (size_t)desc->shape.dims[quantisation->channel_axis], sizeof(float));
    return quantisation->channel_scales ? CLEAT_OK : CT_NO_MEMORY();
}

uint64_t ct_dense_bytes(const cleat_tensor_desc *desc) {
    return (uint64_t)ct_elements(&desc->shape) * cleat_dtype_size(desc->dtype);
}

uint64_t ct_buffer_bytes(const cleat_tensor_desc *desc) {
    return (uint64_t)buffer_elements(desc) * cleat_dtype_size(desc->dtype);
}
