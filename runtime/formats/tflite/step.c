#include "formats/tflite/step.h"

#include "base/numbers.h"
#include "base/shape.h"

#include <limits.h>

cleat_shape ct_tflite_input_shape(const ct_tflite_step *step, int input) {
    return cleat_graph_value(step->graph, step->inputs[input])->shape;
}

cleat_status ct_tflite_input_list(const ct_tflite_step *step, int input, ct_tflite_list *list) {
    const ct_tflite_tensor *tensor = step->tensors[input];
    int64_t count = ct_tflite_elements(tensor);
    if (count > CT_COUNT(list->items))
        return CT_TFLITE_LACKING("lists of more than %d sizes or axes", CT_COUNT(list->items));
    *list = (ct_tflite_list){.count = (int)count};
    for (int i = 0; i < list->count; i++) {
        int64_t item = tensor->dtype == CLEAT_INT64 ? ((const int64_t *)tensor->data)[i]
                                                    : ((const int32_t *)tensor->data)[i];
        if (item < INT_MIN || item > INT_MAX)
            return CT_TFLITE_LACKING("sizes or axes beyond 32 bits");
        list->items[i] = (int)item;
    }
    return CLEAT_OK;
}

cleat_status ct_tflite_resolve_axis(int rank, int *axis) {
    if (*axis < -rank || *axis >= rank)
        return CT_INVALID("there is no axis %d in a tensor of rank %d", *axis, rank);
    if (*axis < 0)
        *axis += rank;
    return CLEAT_OK;
}

// The graph would take 0 for its default.
cleat_status ct_tflite_require_positive(const char *what, const int pair[2]) {
    if (pair[0] < 1 || pair[1] < 1)
        return CT_TFLITE_WRONG("its %s is %dx%d, but must be at least 1x1", what, pair[0], pair[1]);
    return CLEAT_OK;
}

cleat_status ct_tflite_padding(const ct_tflite_step *step, cleat_padding *padding) {
    int given = step->options->padding;
    if (given != CT_TFLITE_PADDING_SAME && given != CT_TFLITE_PADDING_VALID)
        return CT_TFLITE_WRONG("its padding is %d, which is neither SAME nor VALID", given);
    *padding = given == CT_TFLITE_PADDING_SAME ? CLEAT_PAD_SAME : CLEAT_PAD_VALID;
    return CLEAT_OK;
}

cleat_status ct_tflite_fused_activation(const ct_tflite_step *step, cleat_activation *activation,
                                        cleat_activation_params *params) {
    static const cleat_activation activations[] = {
        [CT_TFLITE_FUSED_NONE] = CLEAT_IDENTITY,      [CT_TFLITE_FUSED_RELU] = CLEAT_RELU,
        [CT_TFLITE_FUSED_RELU_N1_TO_1] = CLEAT_CLAMP, [CT_TFLITE_FUSED_RELU6] = CLEAT_RELU6,
        [CT_TFLITE_FUSED_TANH] = CLEAT_TANH,
    };
    int fused = step->options->activation;
    if (fused == CT_TFLITE_FUSED_SIGN_BIT)
        return CT_TFLITE_LACKING("the fused activation SIGN_BIT");
    if (fused < 0 || fused >= CT_COUNT(activations))
        return CT_TFLITE_LACKING("the unknown fused activation %d", fused);
    *activation = activations[fused];
    if (fused == CT_TFLITE_FUSED_RELU_N1_TO_1)
        *params = (cleat_activation_params){.min = -1, .max = 1};
    return CLEAT_OK;
}

cleat_status ct_tflite_append_activation(const ct_tflite_step *step) {
    cleat_activation_desc desc = CLEAT_ACTIVATION(.name = step->name);
    CT_TRY(ct_tflite_fused_activation(step, &desc.activation, &desc.activation_params));
    if (desc.activation == CLEAT_IDENTITY)
        return CLEAT_OK;
    return cleat_graph_activation(step->graph, &desc, step->outputs[0], step->outputs);
}

cleat_status ct_tflite_reshaped(const ct_tflite_step *step, cleat_value value, cleat_shape shape,
                                cleat_value *result) {
    if (ct_same_shape(&cleat_graph_value(step->graph, value)->shape, &shape)) {
        *result = value;
        return CLEAT_OK;
    }
    return cleat_graph_reshape(step->graph, &CLEAT_RESHAPE(.name = step->name, .shape = shape),
                               value, result);
}
