// Operators that move elements or rename axes, and compute nothing.
#include "formats/tflite/step.h"

static cleat_status rank_too_high(void) {
    return CT_TFLITE_LACKING("tensors of rank above %d", CLEAT_MAX_RANK);
}

cleat_status ct_tflite_concatenation(const ct_tflite_step *step) {
    cleat_concat_desc desc = CLEAT_CONCAT(.name = step->name, .axis = step->options->axis);
    CT_TRY(cleat_graph_concat(step->graph, &desc, step->inputs, step->input_count, step->outputs));
    return ct_tflite_append_activation(step);
}

cleat_status ct_tflite_pad(const ct_tflite_step *step) {
    cleat_pad_desc desc = CLEAT_PAD(.name = step->name);
    if (step->inputs[2] != CLEAT_NO_VALUE) {
        const cleat_tensor_desc *fill = cleat_graph_value(step->graph, step->inputs[2]);
        if (!fill->data)
            return CT_TFLITE_LACKING("a fill value that is not constant");
        if (cleat_shape_elements(&fill->shape) != 1)
            return CT_TFLITE_WRONG("its fill value is not one number");
        desc.value = *(const float *)fill->data;
    }
    ct_tflite_list amounts;
    CT_TRY(ct_tflite_input_list(step, 1, &amounts));
    int rank = ct_tflite_input_shape(step, 0).rank;
    if (amounts.count != 2 * rank)
        return CT_INVALID("it has %d amounts of padding, but a tensor of rank %d needs %d",
                          amounts.count, rank, 2 * rank);
    for (int axis = 0; axis < rank; axis++) {
        desc.before[axis] = amounts.items[2 * axis];
        desc.after[axis] = amounts.items[2 * axis + 1];
    }
    return cleat_graph_pad(step->graph, &desc, step->inputs[0], step->outputs);
}

cleat_status ct_tflite_reshape(const ct_tflite_step *step) {
    ct_tflite_ints dims = step->options->dims;
    ct_tflite_list operand;
    // As in TFLite, a shape operand that is not a vector gives way to the option.
    if (step->tensors[1] && (step->tensors[1]->shape.count == 1 || dims.count == 0)) {
        CT_TRY(ct_tflite_input_list(step, 1, &operand));
        dims = (ct_tflite_ints){operand.items, operand.count};
    } else if (dims.count == 1 && dims.items[0] == 0) {
        dims.count = 0; // Old converters wrote a scalar's shape this way.
    }
    if (dims.count > CLEAT_MAX_RANK)
        return rank_too_high();
    cleat_shape shape = {.rank = dims.count};
    for (int axis = 0; axis < dims.count; axis++)
        shape.dims[axis] = dims.items[axis];
    return ct_tflite_reshaped(step, step->inputs[0], shape, step->outputs);
}

// With no axes named, every axis of size 1 goes.
cleat_status ct_tflite_squeeze(const ct_tflite_step *step) {
    cleat_shape given = ct_tflite_input_shape(step, 0);
    ct_tflite_ints axes = step->options->dims;
    bool named[CLEAT_MAX_RANK] = {false};
    for (int i = 0; i < axes.count; i++) {
        int axis = axes.items[i];
        CT_TRY(ct_tflite_resolve_axis(given.rank, &axis));
        if (given.dims[axis] != 1)
            return CT_INVALID("it removes axis %d, whose size is %d and not 1", axis,
                              given.dims[axis]);
        named[axis] = true;
    }
    cleat_shape shape = {0};
    for (int axis = 0; axis < given.rank; axis++)
        if (axes.count > 0 ? !named[axis] : given.dims[axis] != 1)
            shape.dims[shape.rank++] = given.dims[axis];
    return ct_tflite_reshaped(step, step->inputs[0], shape, step->outputs);
}

cleat_status ct_tflite_expand_dims(const ct_tflite_step *step) {
    cleat_shape shape = ct_tflite_input_shape(step, 0);
    if (shape.rank == CLEAT_MAX_RANK)
        return rank_too_high();
    ct_tflite_list axes;
    CT_TRY(ct_tflite_input_list(step, 1, &axes));
    if (axes.count != 1)
        return CT_TFLITE_WRONG("it names %d axes, not one", axes.count);
    int added = axes.items[0];
    CT_TRY(ct_tflite_resolve_axis(shape.rank + 1, &added));
    for (int axis = shape.rank++; axis > added; axis--)
        shape.dims[axis] = shape.dims[axis - 1];
    shape.dims[added] = 1;
    return ct_tflite_reshaped(step, step->inputs[0], shape, step->outputs);
}
