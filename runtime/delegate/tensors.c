#include "delegate/tensors.h"

#include "base/numbers.h"
#include "formats/tflite/constants.h"
#include "formats/tflite/sparsity.h"

// TfLiteType counts from 1, and has float16 after int8 where the schema has it after float32.
static int schema_type(int type) {
    if (type == CT_ABI_FLOAT16)
        return 1;
    return type > CT_ABI_FLOAT32 && type < CT_ABI_FLOAT16 ? type : type - 1;
}

static ct_tflite_ints borrow_ints(const ct_abi_ints *given) {
    return given ? (ct_tflite_ints){given->items, given->count} : (ct_tflite_ints){NULL, 0};
}

cleat_status ct_copy_ints(ct_arena *arena, const ct_abi_ints *given, ct_tflite_ints *ints) {
    *ints = borrow_ints(given);
    ints->items = ct_duplicate(arena, ints->items, (size_t)ints->count, sizeof(int));
    return ints->items ? CLEAT_OK : CT_NO_MEMORY();
}

static cleat_status read_channels(ct_arena *arena, const ct_abi_affine *affine,
                                  ct_tflite_tensor *tensor) {
    int count = affine->scales->count;
    ct_tflite_ints given = borrow_ints(affine->zero_points);
    if (affine->axis < 0 || affine->axis >= tensor->shape.count ||
        tensor->shape.items[affine->axis] != count || (given.count > 1 && given.count != count)) {
        tensor->blockwise = true;
        return CLEAT_OK;
    }
    int *zero_points = CT_NEW(arena, int, count);
    if (!zero_points)
        return CT_NO_MEMORY();
    for (int i = 0; i < count; i++)
        zero_points[i] = given.count > 1 ? given.items[i] : (int)tensor->zero_point;
    tensor->channel_count = count;
    tensor->channel_axis = affine->axis;
    tensor->scales = affine->scales->items;
    tensor->zero_points = zero_points;
    return CLEAT_OK;
}

static cleat_status read_quantisation(ct_arena *arena, const ct_abi_tensor *given,
                                      ct_tflite_tensor *tensor) {
    if (given->quantisation.kind == CT_ABI_UNQUANTISED || tensor->dtype == CLEAT_FLOAT32 ||
        tensor->dtype == CLEAT_FLOAT16)
        return CLEAT_OK;
    tensor->blockwise = given->quantisation.kind != CT_ABI_AFFINE;
    const ct_abi_affine *affine = tensor->blockwise ? NULL : given->quantisation.parameters;
    if (!affine || !affine->scales || affine->scales->count == 0)
        return CLEAT_OK;
    ct_tflite_ints zero_points = borrow_ints(affine->zero_points);
    tensor->quantised = true;
    tensor->scale = affine->scales->items[0];
    tensor->zero_point = zero_points.count > 0 ? zero_points.items[0] : 0;
    return affine->scales->count > 1 ? read_channels(arena, affine, tensor) : CLEAT_OK;
}

// A tensor that cannot be expanded stays sparse, which keeps its readers with TFLite.
static cleat_status expand(ct_arena *arena, ct_tflite_allowance *allowance,
                           const ct_abi_tensor *given, ct_tflite_tensor *tensor) {
    const ct_abi_sparsity *form = given->sparsity;
    cleat_shape shape = ct_tflite_describe(tensor).shape;
    if (tensor->dtype == CLEAT_OTHER_DTYPE ||
        !ct_tflite_may_expand(allowance, cleat_shape_elements(&shape),
                              cleat_dtype_size(tensor->dtype)))
        return CLEAT_OK;
    ct_tflite_level *levels = CT_NEW(arena, ct_tflite_level, form->axis_count);
    if (!levels)
        return CT_NO_MEMORY();
    for (int i = 0; i < form->axis_count; i++)
        levels[i] = (ct_tflite_level){.compressed = form->axes[i].compressed != 0,
                                      .dense_size = form->axes[i].dense_size,
                                      .segments = borrow_ints(form->axes[i].segments),
                                      .indices = borrow_ints(form->axes[i].indices)};
    ct_tflite_sparsity sparsity = {borrow_ints(form->traversal_order), borrow_ints(form->block_map),
                                   levels, form->axis_count};
    cleat_status status = ct_tflite_densify(arena, &sparsity, given->bytes, tensor);
    return status == CLEAT_ERROR_FILE ? CLEAT_OK : status;
}

// TFLite has checked a dense constant's size against its shape.
static cleat_status read_constant(ct_arena *arena, ct_tflite_allowance *allowance,
                                  const ct_abi_tensor *given, ct_tflite_tensor *tensor) {
    tensor->data = given->data;
    if (tensor->sparse)
        return expand(arena, allowance, given, tensor);
    if (given->type == CT_ABI_INT4)
        return (int64_t)given->bytes < (ct_tflite_elements(tensor) + 1) / 2
                   ? CLEAT_OK
                   : ct_tflite_unpack_int4(arena, given->data, tensor);
    size_t alignment = tensor->is_complex ? sizeof(float) : cleat_dtype_size(tensor->dtype);
    if (alignment > 0 && (uintptr_t)given->data % alignment != 0)
        tensor->data = ct_duplicate(arena, given->data, given->bytes, 1);
    return tensor->data ? CLEAT_OK : CT_NO_MEMORY();
}

cleat_status ct_read_abi_tensor(ct_arena *arena, ct_tflite_allowance *allowance,
                                const ct_abi_tensor *given, ct_tflite_tensor *tensor) {
    tensor->name = given->name ? given->name : "";
    ct_tflite_set_type(tensor, schema_type(given->type));
    tensor->variable = given->variable;
    tensor->sparse = given->sparsity != NULL;
    CT_TRY(ct_copy_ints(arena, given->shape, &tensor->shape));
    CT_TRY(ct_copy_ints(arena, given->signature, &tensor->signature));
    for (int axis = 0; axis < tensor->shape.count; axis++)
        if (tensor->shape.items[axis] < 0)
            tensor->shape.count = 0;
    CT_TRY(read_quantisation(arena, given, tensor));
    if (given->allocation_kind != CT_ABI_CONSTANT)
        return CLEAT_OK;
    tensor->external = !given->data && given->bytes > 0;
    return given->data ? read_constant(arena, allowance, given, tensor) : CLEAT_OK;
}
