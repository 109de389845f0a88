#include "formats/tflite/weights.h"

#include "base/numbers.h"
#include "base/shape.h"
#include "formats/tflite/step.h"
#include "graph/graph.h"
#include "ops/dynamic_range.h"
#include "ops/rescale.h"

#include <math.h>

bool ct_tflite_is_dynamic_range(const ct_tflite_step *step, ct_tflite_roles roles) {
    return step->tensors[roles.data]->dtype == CLEAT_FLOAT32 &&
           ct_tflite_is_quantised(step->tensors[roles.weights]);
}

cleat_status ct_tflite_round_to_grid(const ct_tflite_step *step, int first_axis, bool asymmetric,
                                     cleat_value *value) {
    cleat_shape shape = ct_tflite_value_shape(step, *value);
    if (ct_elements(&shape) == 0)
        return CLEAT_OK;
    ct_dynamic_range_desc desc =
        CT_DYNAMIC_RANGE(.name = step->name, .asymmetric = asymmetric,
                         .length = ct_product_of_dims(&shape, first_axis, shape.rank));
    return ct_graph_add(step->graph, &ct_dynamic_range_op, &desc, &(cleat_value){*value}, 1, value);
}

cleat_status ct_tflite_as_symmetric(const ct_tflite_step *step, cleat_value *weights) {
    cleat_tensor_desc desc = *cleat_graph_value(step->graph, *weights);
    if (desc.dtype == CLEAT_INT8 && desc.quantisation.zero_point == 0)
        return CLEAT_OK;
    if (cleat_dtype_size(desc.dtype) != 1 || !ct_is_fixed(step->graph, *weights))
        return CT_TFLITE_LACKING("float32 data with weights that are not symmetric int8");
    desc.dtype = CLEAT_INT8;
    desc.quantisation.zero_point = 0;
    return cleat_graph_borrow_constant(step->graph, &desc, weights);
}

static cleat_status check_types(const ct_tflite_step *step, ct_tflite_roles roles) {
    const ct_tflite_tensor *bias = step->tensors[roles.bias];
    bool real = step->tensors[roles.data]->dtype == CLEAT_FLOAT32;
    if ((step->results[0]->dtype == CLEAT_FLOAT32) != real ||
        (bias && (bias->dtype == CLEAT_FLOAT32) != real) ||
        (!real && step->tensors[roles.weights]->dtype == CLEAT_FLOAT32))
        return CT_TFLITE_LACKING("tensors of different types");
    return CLEAT_OK;
}

// Where TFLite sums int16 products in 64 bits, it keeps only 15 bits of the factor from the sum to
// the result. The weights' scales take up the difference.
static cleat_status shorten_scales(const ct_tflite_step *step, ct_tflite_roles roles,
                                   ct_tflite_tensor *weights) {
    enum { KEPT_BITS = 15 };
    int count = CT_MAX(weights->channel_count, 1);
    CT_TRY(ct_tflite_spend_bytes(step->allowance, count, sizeof(float)));
    float *scales = CT_NEW(step->arena, float, count);
    if (!scales)
        return CT_NO_MEMORY();
    double others = (double)step->tensors[roles.data]->scale / step->results[0]->scale;
    for (int i = 0; i < count; i++) {
        float scale = count > 1 ? weights->scales[i] : weights->scale;
        ct_rescaling fixed = ct_rescaling_of(others * scale);
        double kept = fmin(round(ldexp(fixed.multiplier, KEPT_BITS - 31)), INT16_MAX);
        scales[i] = kept > 0 ? (float)(ldexp(kept, -fixed.shift - KEPT_BITS) / others) : scale;
    }
    weights->scale = scales[0];
    weights->scales = scales;
    return ct_tflite_reinterpret(step, ct_tflite_describe(weights).quantisation,
                                 &step->inputs[roles.weights]);
}

static bool sums_in_64_bits(const ct_tflite_step *step, ct_tflite_roles roles) {
    const ct_tflite_tensor *bias = step->tensors[roles.bias];
    return step->tensors[roles.data]->dtype == CLEAT_INT16 && (!bias || bias->dtype == CLEAT_INT64);
}

// An integer bias is added to the sum of the integer products, so its own scale has no say.
static cleat_status scale_bias(const ct_tflite_step *step, ct_tflite_roles roles,
                               const ct_tflite_tensor *weights, cleat_value *bias) {
    float data_scale = step->tensors[roles.data]->scale;
    if (weights->channel_count <= 1)
        return ct_tflite_reinterpret(
            step, (cleat_quantisation){.scale = data_scale * weights->scale}, bias);
    if (!ct_is_fixed(step->graph, *bias))
        return CT_TFLITE_LACKING("a scale for each channel with a bias that is not constant");
    int count = ct_tflite_value_shape(step, *bias).dims[0];
    if (count != weights->channel_count)
        return CT_TFLITE_WRONG("it has %d output channels, but a bias for %d",
                               weights->channel_count, count);
    CT_TRY(ct_tflite_spend_bytes(step->allowance, count, sizeof(float)));
    float *scales = CT_NEW(step->arena, float, count);
    if (!scales)
        return CT_NO_MEMORY();
    for (int i = 0; i < count; i++)
        scales[i] = data_scale * weights->scales[i];
    return ct_tflite_reinterpret(step, (cleat_quantisation){.channel_scales = scales}, bias);
}

cleat_status ct_tflite_prepare_weights(const ct_tflite_step *step, ct_tflite_roles roles,
                                       int output_axis) {
    CT_TRY(check_types(step, roles));
    ct_tflite_tensor weights = *step->tensors[roles.weights];
    if (ct_tflite_is_quantised(&weights) && weights.channel_count > 1 &&
        weights.channel_axis != output_axis)
        return CT_TFLITE_LACKING("scales along an axis other than the output channels");
    if (ct_tflite_is_dynamic_range(step, roles))
        CT_TRY(ct_tflite_as_symmetric(step, &step->inputs[roles.weights]));
    if (sums_in_64_bits(step, roles))
        CT_TRY(shorten_scales(step, roles, &weights));
    cleat_value *bias = &step->inputs[roles.bias];
    if (*bias == CLEAT_NO_VALUE)
        return CLEAT_OK;
    // TFLite takes a bias of any shape that has the right number of elements.
    cleat_shape shape = ct_tflite_value_shape(step, *bias);
    CT_TRY(ct_tflite_reshaped(step, *bias, CLEAT_SHAPE(ct_elements(&shape)), bias));
    return step->tensors[roles.bias]->dtype == CLEAT_FLOAT32
               ? CLEAT_OK
               : scale_bias(step, roles, &weights, bias);
}
