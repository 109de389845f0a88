#include "formats/tflite/constants.h"

#include "base/shape.h"
#include "base/type.h"
#include "formats/tflite/step.h"
#include "graph/graph.h"

cleat_status ct_tflite_unpack_int4(ct_arena *arena, const void *bytes, ct_tflite_tensor *tensor) {
    int64_t count = ct_tflite_elements(tensor);
    int8_t *elements = ct_allocate(arena, (size_t)(count / 2 + 1), 2);
    if (!elements)
        return CT_NO_MEMORY();
    const uint8_t *pairs = bytes;
    for (int64_t i = 0; i < count; i++) {
        int bits = i % 2 == 0 ? pairs[i / 2] % 16 : pairs[i / 2] / 16;
        elements[i] = (int8_t)(bits < 8 ? bits : bits - 16);
    }
    tensor->dtype = CLEAT_INT8;
    tensor->data = elements;
    return CLEAT_OK;
}

cleat_status ct_tflite_set_element(cleat_dtype dtype, void *data, int index, double number) {
    if (dtype == CLEAT_FLOAT32)
        ((float *)data)[index] = (float)number;
    else if (!(number >= INT32_MIN && number <= INT32_MAX))
        return CT_TFLITE_LACKING("sizes or axes beyond 32 bits");
    else if (dtype == CLEAT_INT64)
        ((int64_t *)data)[index] = (int64_t)number;
    else
        ((int32_t *)data)[index] = (int32_t)number;
    return CLEAT_OK;
}

static bool has_one_zero_point(const ct_tflite_tensor *tensor) {
    for (int i = 1; ct_tflite_is_quantised(tensor) && i < tensor->channel_count; i++)
        if (tensor->zero_points[i] != tensor->zero_points[0])
            return false;
    return true;
}

static cleat_status widen_all(ct_arena *arena, const ct_tflite_tensor *tensor,
                              cleat_tensor_desc *desc) {
    int count = ct_elements(&desc->shape);
    float *floats = CT_NEW(arena, float, count);
    if (!floats)
        return CT_NO_MEMORY();
    if (ct_tflite_is_quantised(tensor)) {
        int run = ct_product_of_dims(&desc->shape, tensor->channel_axis + 1, desc->shape.rank);
        for (int i = 0; i < count; i++) {
            int channel = i / run % tensor->channel_count;
            double steps = ct_element_at(desc->dtype, desc->data, i) - tensor->zero_points[channel];
            floats[i] = (float)(steps * tensor->scales[channel]);
        }
    } else {
        ct_widen(CT_PLAIN(desc->dtype), &desc->shape, desc->data, floats);
    }
    *desc = CLEAT_TENSOR(.name = desc->name, .shape = desc->shape, .data = floats);
    return CLEAT_OK;
}

cleat_status ct_tflite_add_constant(cleat_graph *graph, ct_tflite_allowance *allowance,
                                    const ct_tflite_tensor *tensor, cleat_value *value) {
    static const int64_t nothing = 0;
    cleat_tensor_desc desc;
    CT_TRY(ct_tflite_describe_value(tensor, NULL, &desc));
    desc.data = tensor->data ? tensor->data : &nothing;
    if (tensor->dtype == CLEAT_FLOAT16 || !has_one_zero_point(tensor)) {
        CT_TRY(ct_tflite_spend_bytes(allowance, ct_elements(&desc.shape), sizeof(float)));
        CT_TRY(widen_all(&graph->arena, tensor, &desc));
    }
    return cleat_graph_borrow_constant(graph, &desc, value);
}
