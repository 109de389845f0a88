#include "formats/tflite/step.h"

#include "base/numbers.h"
#include "base/shape.h"
#include "ops/rescale.h"

#include <limits.h>
#include <math.h>

cleat_shape ct_tflite_value_shape(const ct_tflite_step *step, cleat_value value) {
    return cleat_graph_value(step->graph, value)->shape;
}

cleat_shape ct_tflite_input_shape(const ct_tflite_step *step, int input) {
    cleat_shape shape = ct_tflite_value_shape(step, step->inputs[input]);
    if (step->tensors[input]->is_complex)
        shape.dims[--shape.rank] = 0;
    return shape;
}

cleat_status ct_tflite_input_scalar(const ct_tflite_step *step, int input, cleat_value *scalar) {
    cleat_shape shape = ct_tflite_input_shape(step, input);
    if (ct_elements(&shape) != 1)
        return CT_TFLITE_WRONG("its input %d is not one number", input);
    return ct_tflite_reshaped(step, step->inputs[input], (cleat_shape){0}, scalar);
}

cleat_status ct_tflite_input_item(const ct_tflite_step *step, int input, int index, int *item) {
    const ct_tflite_tensor *tensor = step->tensors[input];
    int64_t wide = tensor->dtype == CLEAT_INT64 ? ((const int64_t *)tensor->data)[index]
                                                : ((const int32_t *)tensor->data)[index];
    if (wide < INT_MIN || wide > INT_MAX)
        return CT_TFLITE_LACKING("sizes or axes beyond 32 bits");
    *item = (int)wide;
    return CLEAT_OK;
}

cleat_status ct_tflite_input_list(const ct_tflite_step *step, int input, ct_tflite_list *list) {
    int64_t count = ct_tflite_elements(step->tensors[input]);
    if (count > CT_COUNT(list->items))
        return CT_TFLITE_LACKING("lists of more than %d sizes or axes", CT_COUNT(list->items));
    *list = (ct_tflite_list){.count = (int)count};
    for (int i = 0; i < list->count; i++)
        CT_TRY(ct_tflite_input_item(step, input, i, &list->items[i]));
    return CLEAT_OK;
}

cleat_status ct_tflite_counted_list(const ct_tflite_step *step, int input, const char *what,
                                    int count, ct_tflite_list *list) {
    CT_TRY(ct_tflite_input_list(step, input, list));
    if (list->count != count)
        return CT_INVALID("it has %d %s, but needs %d", list->count, what, count);
    return CLEAT_OK;
}

cleat_status ct_tflite_input_margins(const ct_tflite_step *step, int input, int axes, int *before,
                                     int *after) {
    ct_tflite_list amounts;
    CT_TRY(ct_tflite_counted_list(step, input, "margins", 2 * axes, &amounts));
    for (int i = 0; i < amounts.count; i++) {
        if (amounts.items[i] < 0)
            return CT_INVALID("it has the negative margin %d", amounts.items[i]);
        (i % 2 == 0 ? before : after)[i / 2] = amounts.items[i];
    }
    return CLEAT_OK;
}

cleat_status ct_tflite_input_axis(const ct_tflite_step *step, int input, int rank, int *axis) {
    ct_tflite_list axes;
    CT_TRY(ct_tflite_input_list(step, input, &axes));
    if (axes.count != 1)
        return CT_TFLITE_WRONG("it names %d axes, not one", axes.count);
    *axis = axes.items[0];
    return ct_tflite_resolve_axis(rank, axis);
}

cleat_status ct_tflite_input_axes(const ct_tflite_step *step, int input, int rank,
                                  bool named[CLEAT_MAX_RANK]) {
    ct_tflite_list axes;
    CT_TRY(ct_tflite_input_list(step, input, &axes));
    for (int i = 0; i < axes.count; i++) {
        CT_TRY(ct_tflite_resolve_axis(rank, &axes.items[i]));
        named[axes.items[i]] = true;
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

double ct_tflite_rescaled(int number, double factor) {
    ct_rescaling rescaling = ct_rescaling_of(fmin(factor, INT32_MAX));
    int right = CT_MAX(rescaling.shift, 0), left = right - rescaling.shift;
    double product = floor(ldexp((double)number * rescaling.multiplier, left - 31) + 0.5);
    return round(ldexp(product, -right));
}

cleat_status ct_tflite_insert_axis(cleat_shape *shape, int added) {
    CT_TRY(ct_tflite_require_rank_fits(shape->rank + 1));
    for (int axis = shape->rank++; axis > added; axis--)
        shape->dims[axis] = shape->dims[axis - 1];
    shape->dims[added] = 1;
    return CLEAT_OK;
}

cleat_status ct_tflite_scale_size(int *size, int factor) {
    int64_t scaled = (int64_t)*size * factor;
    if (scaled > INT_MAX)
        return CT_TFLITE_LACKING("sizes or axes beyond 32 bits");
    *size = (int)scaled;
    return CLEAT_OK;
}

cleat_status ct_tflite_require_rank_fits(int rank) {
    if (rank > CLEAT_MAX_RANK)
        return CT_TFLITE_LACKING("tensors of rank above %d", CLEAT_MAX_RANK);
    return CLEAT_OK;
}

cleat_status ct_tflite_require_parts(const ct_tflite_step *step, int tensors) {
    if (step->options->parts != tensors)
        return CT_TFLITE_WRONG("its options say %d parts, but it has %d", step->options->parts,
                               tensors);
    return CLEAT_OK;
}

cleat_status ct_tflite_require_same_shapes(const ct_tflite_step *step) {
    cleat_shape first = ct_tflite_input_shape(step, 0);
    for (int i = 1; i < step->input_count; i++) {
        cleat_shape other = ct_tflite_input_shape(step, i);
        if (!ct_same_shape(&first, &other))
            return CT_INVALID("its inputs must have one shape, but are %s and %s",
                              CT_SHAPE_TEXT(&first), CT_SHAPE_TEXT(&other));
    }
    return CLEAT_OK;
}

// The graph would take 0 for its default.
cleat_status ct_tflite_require_positive(const char *what, const int pair[2]) {
    if (pair[0] < 1 || pair[1] < 1)
        return CT_TFLITE_WRONG("its %s is %dx%d, but must be at least 1x1", what, pair[0], pair[1]);
    return CLEAT_OK;
}

cleat_status ct_tflite_require_positive_operand(const char *what, const int pair[2]) {
    return ct_tflite_require_positive(what, pair) == CLEAT_OK ? CLEAT_OK : CLEAT_ERROR_ARGUMENT;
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
