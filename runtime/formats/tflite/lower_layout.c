// Operators that move elements or rename axes, and compute nothing.
#include "base/shape.h"
#include "base/type.h"
#include "formats/tflite/step.h"

static cleat_status list_as_shape(ct_tflite_ints dims, cleat_shape *shape) {
    CT_TRY(ct_tflite_require_rank_fits(dims.count));
    *shape = (cleat_shape){.rank = dims.count};
    for (int axis = 0; axis < dims.count; axis++)
        shape->dims[axis] = dims.items[axis];
    return CLEAT_OK;
}

// Gives the first input another shape, which does not count a complex tensor's added axis.
static cleat_status give_shape(const ct_tflite_step *step, cleat_shape shape) {
    cleat_tensor_desc result;
    CT_TRY(ct_tflite_describe_value(step->results[0], &shape, &result));
    return ct_tflite_reshaped(step, step->inputs[0], result.shape, step->outputs);
}

// The parts are converted first, so that the whole is never float32 for want of one quantisation.
static cleat_status join(const ct_tflite_step *step, int axis) {
    for (int i = 0; i < step->input_count; i++)
        CT_TRY(ct_tflite_conform(step->graph, step->results[0], &step->inputs[i]));
    return cleat_graph_concat(step->graph, &CLEAT_CONCAT(.name = step->name, .axis = axis),
                              step->inputs, step->input_count, step->outputs);
}

static cleat_status stack(const ct_tflite_step *step) {
    CT_TRY(ct_tflite_require_same_shapes(step));
    cleat_shape shape = ct_tflite_input_shape(step, 0);
    int axis = step->options->axis;
    CT_TRY(ct_tflite_resolve_axis(shape.rank + 1, &axis));
    CT_TRY(ct_tflite_insert_axis(&shape, axis));
    for (int i = 0; i < step->input_count; i++)
        CT_TRY(ct_tflite_reshaped(step, step->inputs[i], shape, &step->inputs[i]));
    return join(step, axis);
}

// TFLite joins scalars into a vector.
cleat_status ct_tflite_concatenation(const ct_tflite_step *step) {
    bool scalars = ct_tflite_input_shape(step, 0).rank == 0;
    CT_TRY(scalars ? stack(step) : join(step, step->options->axis));
    return ct_tflite_append_activation(step);
}

cleat_status ct_tflite_pack(const ct_tflite_step *step) {
    CT_TRY(ct_tflite_require_parts(step, step->input_count));
    return stack(step);
}

static cleat_status broadcast(const ct_tflite_step *step, cleat_value value, cleat_shape shape,
                              cleat_value *result) {
    return cleat_graph_broadcast(step->graph, &CLEAT_BROADCAST(.name = step->name, .shape = shape),
                                 value, result);
}

// A tensor of the first input's shape, all of whose elements are stored as zero bytes.
static cleat_status blank(const ct_tflite_step *step, cleat_dtype dtype, cleat_value *value) {
    static const int64_t zero = 0;
    CT_TRY(cleat_graph_borrow_constant(
        step->graph, &CLEAT_TENSOR(.name = step->name, .dtype = dtype, .data = &zero), value));
    return broadcast(step, *value, ct_tflite_input_shape(step, 0), value);
}

cleat_status ct_tflite_zeros_like(const ct_tflite_step *step) {
    return blank(step, step->results[0]->dtype, step->outputs);
}

// For a fill value that is known only at run time.
static cleat_status fill_margins(const ct_tflite_step *step, cleat_pad_desc desc,
                                 cleat_value fill) {
    cleat_value in_margin;
    CT_TRY(cleat_graph_pad(step->graph, &desc, step->inputs[0], step->outputs));
    CT_TRY(blank(step, CLEAT_BOOL, &in_margin));
    desc.value = 1;
    CT_TRY(cleat_graph_pad(step->graph, &desc, in_margin, &in_margin));
    return cleat_graph_select(step->graph, &CLEAT_SELECT(.name = step->name), in_margin, fill,
                              step->outputs[0], step->outputs);
}

cleat_status ct_tflite_pad(const ct_tflite_step *step) {
    cleat_pad_desc desc = CLEAT_PAD(.name = step->name);
    int rank = ct_tflite_input_shape(step, 0).rank;
    CT_TRY(ct_tflite_input_margins(step, 1, rank, desc.before, desc.after));
    if (step->inputs[2] != CLEAT_NO_VALUE) {
        cleat_value value;
        CT_TRY(ct_tflite_input_scalar(step, 2, &value));
        const cleat_tensor_desc *fill = cleat_graph_value(step->graph, value);
        if (!fill->data)
            return fill_margins(step, desc, value);
        desc.value = (ct_element_at(fill->dtype, fill->data, 0) - fill->quantisation.zero_point) *
                     ct_scale_of(ct_type_of(fill), 0);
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
    CT_TRY(ct_tflite_insert_axis(&shape, axis));
    return give_shape(step, shape);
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

static cleat_status broadcast_to_list(const ct_tflite_step *step, cleat_value value, int input) {
    ct_tflite_list dims;
    cleat_shape shape;
    CT_TRY(ct_tflite_input_list(step, input, &dims));
    CT_TRY(list_as_shape((ct_tflite_ints){dims.items, dims.count}, &shape));
    return broadcast(step, value, shape, step->outputs);
}

cleat_status ct_tflite_broadcast_to(const ct_tflite_step *step) {
    return broadcast_to_list(step, step->inputs[0], 1);
}

cleat_status ct_tflite_fill(const ct_tflite_step *step) {
    cleat_value scalar;
    CT_TRY(ct_tflite_input_scalar(step, 1, &scalar));
    return broadcast_to_list(step, scalar, 0);
}

// Broadcasts along a new axis just before `axis`, and merges the two.
static cleat_status repeat(const ct_tflite_step *step, int axis, int times, cleat_value *value) {
    cleat_shape shape = ct_tflite_value_shape(step, *value);
    int outer = ct_product_of_dims(&shape, 0, axis);
    int inner = ct_product_of_dims(&shape, axis, shape.rank);
    CT_TRY(ct_tflite_scale_size(&shape.dims[axis], times));
    CT_TRY(ct_tflite_reshaped(step, *value, CLEAT_SHAPE(outer, 1, inner), value));
    CT_TRY(broadcast(step, *value, CLEAT_SHAPE(outer, times, inner), value));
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
            return CT_INVALID("it repeats axis %d %d times", axis, times);
        if (times != 1)
            CT_TRY(repeat(step, axis, times, step->outputs));
    }
    return CLEAT_OK;
}
