// Operators that pick elements by conditions or indices, which may be known only at run time.
#include "base/shape.h"
#include "formats/tflite/step.h"
#include "formats/tflite/weights.h"

static cleat_status choose(const ct_tflite_step *step, cleat_value condition, cleat_value a,
                           cleat_value b) {
    return cleat_graph_select(step->graph, &CLEAT_SELECT(.name = step->name), condition, a, b,
                              step->outputs);
}

// Shapes a vector to broadcast along one axis of a tensor of that rank.
static cleat_status lay_along(const ct_tflite_step *step, int axis, int rank, cleat_value *vector) {
    cleat_shape given = ct_tflite_value_shape(step, *vector), shape = {.rank = rank};
    for (int i = 0; i < rank; i++)
        shape.dims[i] = i == axis ? ct_elements(&given) : 1;
    return ct_tflite_reshaped(step, *vector, shape, vector);
}

// The variant says whether a vector of conditions goes with the first axis, and not the last.
cleat_status ct_tflite_select(const ct_tflite_step *step) {
    cleat_value condition = step->inputs[0];
    int rank = ct_tflite_input_shape(step, 1).rank;
    if (step->variant && ct_tflite_input_shape(step, 0).rank == 1 && rank > 1)
        CT_TRY(lay_along(step, 0, rank, &condition));
    return choose(step, condition, step->inputs[1], step->inputs[2]);
}

// A table with a scale for each row stays 8-bit, because the scales are looked up as well.
static cleat_status look_up(const ct_tflite_step *step, const cleat_gather_desc *desc,
                            cleat_value table, cleat_value indices) {
    const cleat_tensor_desc *given = cleat_graph_value(step->graph, table);
    const cleat_quantisation *rows = &given->quantisation;
    if (!rows->channel_scales || rows->channel_axis != 0)
        return cleat_graph_gather(step->graph, desc, table, indices, step->outputs);
    if (desc->axis != 0 || desc->batch_dims != 0 || desc->coordinates)
        return cleat_graph_gather(step->graph, desc, table, indices, step->outputs);
    cleat_value scales;
    CT_TRY(cleat_graph_borrow_constant(step->graph,
                                       &CLEAT_TENSOR(.name = step->name,
                                                     .shape = CLEAT_SHAPE(given->shape.dims[0]),
                                                     .data = rows->channel_scales),
                                       &scales));
    CT_TRY(lay_along(step, 0, given->shape.rank, &scales));
    CT_TRY(ct_tflite_reinterpret(
        step, (cleat_quantisation){.scale = 1, .zero_point = rows->zero_point}, &table));
    CT_TRY(cleat_graph_gather(step->graph, desc, scales, indices, &scales));
    CT_TRY(cleat_graph_gather(step->graph, desc, table, indices, &table));
    return ct_tflite_combine(step, CLEAT_MULTIPLY, table, scales, step->outputs);
}

cleat_status ct_tflite_gather(const ct_tflite_step *step) {
    cleat_gather_desc desc = CLEAT_GATHER(.name = step->name, .axis = step->options->axis,
                                          .batch_dims = step->options->batch_dims);
    CT_TRY(ct_tflite_resolve_axis(ct_tflite_input_shape(step, 0).rank, &desc.axis));
    if (desc.batch_dims < 0)
        desc.batch_dims += ct_tflite_input_shape(step, 1).rank;
    return look_up(step, &desc, step->inputs[0], step->inputs[1]);
}

cleat_status ct_tflite_gather_nd(const ct_tflite_step *step) {
    return cleat_graph_gather(step->graph, &CLEAT_GATHER(.name = step->name, .coordinates = true),
                              step->inputs[0], step->inputs[1], step->outputs);
}

// The indices are the first input, and the table the second.
cleat_status ct_tflite_embedding_lookup(const ct_tflite_step *step) {
    const ct_tflite_tensor *declared = step->tensors[1], *result = step->results[0];
    cleat_value table = step->inputs[1];
    if (result->dtype == CLEAT_FLOAT32 && ct_tflite_is_quantised(declared))
        CT_TRY(ct_tflite_as_symmetric(step, &table));
    else if (result->dtype != declared->dtype)
        return CT_TFLITE_LACKING("tensors of different types");
    else if (result->dtype != CLEAT_FLOAT32)
        CT_TRY(ct_tflite_reinterpret(step, ct_tflite_describe(result).quantisation, &table));
    return look_up(step, &CLEAT_GATHER(.name = step->name), table, step->inputs[0]);
}

cleat_status ct_tflite_one_hot(const ct_tflite_step *step) {
    enum { INDICES, DEPTH, ON, OFF };
    ct_tflite_list depth;
    CT_TRY(ct_tflite_counted_list(step, DEPTH, "depths", 1, &depth));
    if (depth.items[0] < 0)
        return CT_INVALID("its depth is %d", depth.items[0]);
    cleat_shape shape = ct_tflite_input_shape(step, INDICES);
    int axis = step->options->axis;
    CT_TRY(ct_tflite_resolve_axis(shape.rank + 1, &axis));
    CT_TRY(ct_tflite_insert_axis(&shape, axis));
    cleat_value indices, places, hot, on, off;
    CT_TRY(ct_tflite_reshaped(step, step->inputs[INDICES], shape, &indices));
    CT_TRY(ct_tflite_count_up(step, step->tensors[INDICES]->dtype, depth.items[0], &places));
    CT_TRY(lay_along(step, axis, shape.rank, &places));
    CT_TRY(ct_tflite_combine(step, CLEAT_EQUAL, indices, places, &hot));
    CT_TRY(ct_tflite_input_scalar(step, ON, &on));
    CT_TRY(ct_tflite_input_scalar(step, OFF, &off));
    return choose(step, hot, on, off);
}

static cleat_status clamp_indices(const ct_tflite_step *step, int highest, cleat_value *indices) {
    CT_TRY(ct_tflite_combine_with(step, CLEAT_MAXIMUM, 0, indices));
    return ct_tflite_combine_with(step, CLEAT_MINIMUM, highest, indices);
}

// Stretches an update to the whole of one axis, and finds the places that it really covers.
static cleat_status spread(const ct_tflite_step *step, int axis, cleat_value *update,
                           cleat_value *covered) {
    cleat_shape whole = ct_tflite_input_shape(step, 0);
    int size = whole.dims[axis], length = ct_tflite_input_shape(step, 1).dims[axis];
    cleat_slice_desc pick =
        CLEAT_SLICE(.name = step->name, .start = {axis}, .shape = CLEAT_SHAPE(1));
    cleat_value start, offsets;
    CT_TRY(cleat_graph_slice(step->graph, &pick, step->inputs[2], &start));
    CT_TRY(clamp_indices(step, size - length, &start));
    CT_TRY(ct_tflite_convert(step, CLEAT_INT32, &start));
    CT_TRY(ct_tflite_count_up(step, CLEAT_INT32, size, &offsets));
    CT_TRY(ct_tflite_combine(step, CLEAT_SUBTRACT, offsets, start, &offsets));
    cleat_value sources = offsets;
    CT_TRY(clamp_indices(step, length - 1, &sources));
    CT_TRY(ct_tflite_combine(step, CLEAT_EQUAL, offsets, sources, covered));
    CT_TRY(lay_along(step, axis, whole.rank, covered));
    if (length == 1)
        return CLEAT_OK;
    return cleat_graph_gather(step->graph, &CLEAT_GATHER(.name = step->name, .axis = axis), *update,
                              sources, update);
}

// A start is moved as far as the update needs to fit.
cleat_status ct_tflite_update_slice(const ct_tflite_step *step) {
    cleat_shape whole = ct_tflite_input_shape(step, 0), part = ct_tflite_input_shape(step, 1),
                starts = ct_tflite_input_shape(step, 2);
    bool fits = part.rank == whole.rank && ct_same_shape(&starts, &CLEAT_SHAPE(whole.rank));
    for (int axis = 0; fits && axis < whole.rank; axis++)
        fits = part.dims[axis] <= whole.dims[axis];
    if (!fits)
        return CT_INVALID("an update of %s with starts of %s does not fit into %s",
                          CT_SHAPE_TEXT(&part), CT_SHAPE_TEXT(&starts), CT_SHAPE_TEXT(&whole));
    if (ct_elements(&part) == 0 || ct_same_shape(&part, &whole)) {
        step->outputs[0] = step->inputs[ct_elements(&part) == 0 ? 0 : 1];
        return CLEAT_OK;
    }
    cleat_value update = step->inputs[1], inside = CLEAT_NO_VALUE;
    for (int axis = 0; axis < whole.rank; axis++) {
        if (part.dims[axis] == whole.dims[axis])
            continue;
        cleat_value covered;
        CT_TRY(spread(step, axis, &update, &covered));
        if (inside != CLEAT_NO_VALUE)
            CT_TRY(ct_tflite_combine(step, CLEAT_AND, inside, covered, &covered));
        inside = covered;
    }
    return choose(step, inside, update, step->inputs[0]);
}
