#include "formats/tflite/constants.h"

#include "base/arena.h"

#include <string.h>

static float widen(uint16_t half) {
    uint32_t exponent = half >> 10 & 0x1FU, fraction = half & 0x3FFU;
    // Infinity and NaN keep the largest exponent; the others move from a bias of 15 to one of 127.
    uint32_t bits = (exponent == 0x1F ? 0xFF : exponent + 127 - 15) << 23 | fraction << 13;
    float magnitude;
    memcpy(&magnitude, &bits, sizeof magnitude);
    if (exponent == 0)
        magnitude = (float)fraction / (1 << 24);
    return half & 0x8000 ? -magnitude : magnitude;
}

static cleat_status add_widened(cleat_graph *graph, cleat_tensor_desc desc, cleat_value *value) {
    ct_arena scratch = {0};
    const uint16_t *halves = desc.data;
    int64_t count = cleat_shape_elements(&desc.shape);
    float *floats = CT_NEW(&scratch, float, count);
    if (!floats)
        return CT_NO_MEMORY();
    for (int64_t i = 0; i < count; i++)
        floats[i] = widen(halves[i]);
    desc.dtype = CLEAT_FLOAT32;
    desc.data = floats;
    cleat_status status = cleat_graph_constant(graph, &desc, value);
    ct_arena_free(&scratch);
    return status;
}

cleat_status ct_tflite_add_constant(cleat_graph *graph, const ct_tflite_tensor *tensor,
                                    cleat_value *value) {
    static const float nothing = 0;
    cleat_tensor_desc desc = ct_tflite_describe(tensor);
    desc.data = tensor->data ? tensor->data : &nothing;
    if (tensor->dtype == CLEAT_FLOAT16)
        return add_widened(graph, desc, value);
    return cleat_graph_borrow_constant(graph, &desc, value);
}
