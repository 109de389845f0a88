// Operators that move elements or rename axes, and compute nothing.
#include "base/shape.h"
#include "formats/tflite/step.h"

static cleat_status list_as_shape(ct_tflite_ints dims, cleat_shape *shape) {
    CT_TRY(ct_tflite_require_rank_fits(dims.count));
    *shape = (cleat_shape){.rank = dims.count};
    for (int axis = 0; axis < dims.count; axis++)
        shape->dims[axis] = dims.items[axis];
    return CLEAT_OK;
}

// Adds an axis of size 1.
static cleat_status insert_axis(cleat_shape *shape, int added) {
    CT_TRY(ct_tflite_require_rank_fits(shape->rank + 1));
    for (int axis = shape->rank++; axis > added; axis--)
        shape->dims[axis] = shape->dims[axis - 1];
    shape->dims[added] = 1;
    return CLEAT_OK;
}

// Gives the first input another shape, which does not count a complex tensor's added axis.
static cleat_status give_shape(const ct_tflite_step *step, cleat_shape shape) {
    cleat_tensor_desc result;
    CT_TRY(ct_tflite_describe_value(step->results[0], &shape, &result));
    return ct_tflite_reshaped(step, step->inputs[0], result.shape, step->outputs);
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
    int rank = ct_tflite_input_shape(step, 0).rank;
    CT_TRY(ct_tflite_input_margins(step, 1, rank, desc.before, desc.after));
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
    cleat_shape shape;
    CT_TRY(list_as_shape(dims, &shape));
    return give_shape(step, shape);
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
    return give_shape(step, shape);
}

cleat_status ct_tflite_expand_dims(const ct_tflite_step *step) {
    cleat_shape shape = ct_tflite_input_shape(step, 0);
    int axis;
    CT_TRY(ct_tflite_input_axis(step, 1, shape.rank + 1, &axis));
    CT_TRY(insert_axis(&shape, axis));
    return give_shape(step, shape);
}

cleat_status ct_tflite_pack(const ct_tflite_step *step) {
    CT_TRY(ct_tflite_require_parts(step, step->input_count));
    CT_TRY(ct_tflite_require_same_shapes(step));
    cleat_shape shape = ct_tflite_input_shape(step, 0);
    cleat_concat_desc desc = CLEAT_CONCAT(.name = step->name, .axis = step->options->axis);
    CT_TRY(ct_tflite_resolve_axis(shape.rank + 1, &desc.axis));
    CT_TRY(insert_axis(&shape, desc.axis));
    for (int i = 0; i < step->input_count; i++)
        CT_TRY(ct_tflite_reshaped(step, step->inputs[i], shape, &step->inputs[i]));
    return cleat_graph_concat(step->graph, &desc, step->inputs, step->input_count, step->outputs);
}

cleat_status ct_tflite_transpose(const ct_tflite_step *step) {
    int rank = ct_tflite_input_shape(step, 0).rank;
    ct_tflite_list order;
    CT_TRY(ct_tflite_counted_list(step, 1, "axes", rank, &order));
    cleat_transpose_desc desc = CLEAT_TRANSPOSE(.name = step->name);
    for (int axis = 0; axis < rank; axis++) {
        desc.order[axis] = order.items[axis];
        CT_TRY(ct_tflite_resolve_axis(rank, &desc.order[axis]));
    }
    return cleat_graph_transpose(step->graph, &desc, step->inputs[0], step->outputs);
}

cleat_status ct_tflite_broadcast_to(const ct_tflite_step *step) {
    ct_tflite_list dims;
    CT_TRY(ct_tflite_input_list(step, 1, &dims));
    cleat_broadcast_desc desc = CLEAT_BROADCAST(.name = step->name);
    CT_TRY(list_as_shape((ct_tflite_ints){dims.items, dims.count}, &desc.shape));
    return cleat_graph_broadcast(step->graph, &desc, step->inputs[0], step->outputs);
}

// Broadcasts along a new axis just before `axis`, and merges the two.
static cleat_status repeat(const ct_tflite_step *step, int axis, int times, cleat_value *value) {
    cleat_shape shape = ct_tflite_value_shape(step, *value);
    int outer = ct_product_of_dims(&shape, 0, axis);
    int inner = ct_product_of_dims(&shape, axis, shape.rank);
    CT_TRY(ct_tflite_scale_size(&shape.dims[axis], times));
    CT_TRY(ct_tflite_reshaped(step, *value, CLEAT_SHAPE(outer, 1, inner), value));
    cleat_broadcast_desc desc =
        CLEAT_BROADCAST(.name = step->name, .shape = CLEAT_SHAPE(outer, times, inner));
    CT_TRY(cleat_graph_broadcast(step->graph, &desc, *value, value));
    return ct_tflite_reshaped(step, *value, shape, value);
}

cleat_status ct_tflite_tile(const ct_tflite_step *step) {
    int rank = ct_tflite_input_shape(step, 0).rank;
    ct_tflite_list multiples;
    CT_TRY(ct_tflite_counted_list(step, 1, "multiples", rank, &multiples));
    step->outputs[0] = step->inputs[0];
    for (int axis = rank - 1; axis >= 0; axis--) {
        int times = multiples.items[axis];
        if (times < 0)
            return CT_TFLITE_WRONG("it repeats axis %d %d times", axis, times);
        if (times != 1)
            CT_TRY(repeat(step, axis, times, step->outputs));
    }
    return CLEAT_OK;
}
