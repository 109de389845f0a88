// Operators that cut pieces out of a tensor, forwards or backwards.
#include "formats/tflite/step.h"

// In a list of sizes, stands for whatever is left.
enum { REMAINDER = -1 };

// Takes `count` elements along one axis, `direction` apart, and the whole of the other axes.
static cleat_status cut(const ct_tflite_step *step, cleat_value value, int axis, int start,
                        int count, int direction, cleat_value *piece) {
    cleat_slice_desc desc =
        CLEAT_SLICE(.name = step->name, .shape = ct_tflite_value_shape(step, value));
    desc.start[axis] = count > 0 ? start : 0;
    desc.step[axis] = direction;
    desc.shape.dims[axis] = count;
    return cleat_graph_slice(step->graph, &desc, value, piece);
}

cleat_status ct_tflite_slice(const ct_tflite_step *step) {
    cleat_slice_desc desc =
        CLEAT_SLICE(.name = step->name, .shape = ct_tflite_input_shape(step, 0));
    ct_tflite_list starts, sizes;
    CT_TRY(ct_tflite_counted_list(step, 1, "starts", desc.shape.rank, &starts));
    CT_TRY(ct_tflite_counted_list(step, 2, "sizes", desc.shape.rank, &sizes));
    for (int axis = 0; axis < desc.shape.rank; axis++) {
        int start = starts.items[axis], size = sizes.items[axis], whole = desc.shape.dims[axis];
        if (start < 0 || start > whole || size < REMAINDER || size > whole - start)
            return CT_INVALID("it takes %d elements from %d on axis %d, whose size is %d", size,
                              start, axis, whole);
        desc.shape.dims[axis] = size == REMAINDER ? whole - start : size;
        desc.start[axis] = desc.shape.dims[axis] > 0 ? start : 0;
    }
    return cleat_graph_slice(step->graph, &desc, step->inputs[0], step->outputs);
}

static cleat_status split_evenly(const ct_tflite_step *step, int input, int axis) {
    CT_TRY(ct_tflite_require_parts(step, step->output_count));
    int whole = ct_tflite_input_shape(step, input).dims[axis];
    if (whole % step->output_count != 0)
        return CT_INVALID("axis %d, whose size is %d, does not split into %d equal parts", axis,
                          whole, step->output_count);
    int size = whole / step->output_count;
    for (int i = 0; i < step->output_count; i++)
        CT_TRY(cut(step, step->inputs[input], axis, i * size, size, 1, &step->outputs[i]));
    return CLEAT_OK;
}

// The axis is the first input, and the data the second.
cleat_status ct_tflite_split(const ct_tflite_step *step) {
    int axis;
    CT_TRY(ct_tflite_input_axis(step, 0, ct_tflite_input_shape(step, 1).rank, &axis));
    return split_evenly(step, 1, axis);
}

// Checks SPLIT_V's sizes against the whole, and finds the size that REMAINDER stands for.
static cleat_status find_remainder(const ct_tflite_step *step, int whole, int *remainder) {
    int64_t count = ct_tflite_elements(step->tensors[1]), total = 0;
    if (count != step->output_count)
        return CT_TFLITE_WRONG("it has %lld sizes for %d outputs", (long long)count,
                               step->output_count);
    bool open = false;
    for (int i = 0; i < step->output_count; i++) {
        int size;
        CT_TRY(ct_tflite_input_item(step, 1, i, &size));
        if (size < REMAINDER || (size == REMAINDER && open))
            return CT_INVALID("its size %d is %d, but only one may be negative, as -1", i, size);
        open |= size == REMAINDER;
        total += size == REMAINDER ? 0 : size;
    }
    if (open ? total > whole : total != whole)
        return CT_INVALID("its sizes add up to %lld, but the axis has %d", (long long)total, whole);
    *remainder = whole - (int)total;
    return CLEAT_OK;
}

cleat_status ct_tflite_split_v(const ct_tflite_step *step) {
    CT_TRY(ct_tflite_require_parts(step, step->output_count));
    cleat_shape shape = ct_tflite_input_shape(step, 0);
    int axis, remainder;
    CT_TRY(ct_tflite_input_axis(step, 2, shape.rank, &axis));
    CT_TRY(find_remainder(step, shape.dims[axis], &remainder));
    for (int i = 0, start = 0; i < step->output_count; i++) {
        int size;
        CT_TRY(ct_tflite_input_item(step, 1, i, &size));
        if (size == REMAINDER)
            size = remainder;
        CT_TRY(cut(step, step->inputs[0], axis, start, size, 1, &step->outputs[i]));
        start += size;
    }
    return CLEAT_OK;
}

cleat_status ct_tflite_unpack(const ct_tflite_step *step) {
    cleat_shape shape = ct_tflite_input_shape(step, 0);
    int removed = step->options->axis;
    CT_TRY(ct_tflite_resolve_axis(shape.rank, &removed));
    if (shape.dims[removed] != step->output_count)
        return CT_INVALID("it has %d outputs, but the size of axis %d is %d", step->output_count,
                          removed, shape.dims[removed]);
    CT_TRY(split_evenly(step, 0, removed));
    shape.rank--;
    for (int axis = removed; axis < shape.rank; axis++)
        shape.dims[axis] = shape.dims[axis + 1];
    for (int i = 0; i < step->output_count; i++)
        CT_TRY(ct_tflite_reshaped(step, step->outputs[i], shape, &step->outputs[i]));
    return CLEAT_OK;
}

cleat_status ct_tflite_reverse(const ct_tflite_step *step) {
    cleat_slice_desc desc =
        CLEAT_SLICE(.name = step->name, .shape = ct_tflite_input_shape(step, 0));
    bool reversed[CLEAT_MAX_RANK] = {false};
    CT_TRY(ct_tflite_input_axes(step, 1, desc.shape.rank, reversed));
    int distinct = 0;
    for (int axis = 0; axis < desc.shape.rank; axis++) {
        distinct += reversed[axis];
        if (reversed[axis] && desc.shape.dims[axis] > 0) {
            desc.start[axis] = desc.shape.dims[axis] - 1;
            desc.step[axis] = -1;
        }
    }
    if (distinct != ct_tflite_elements(step->tensors[1]))
        return CT_TFLITE_WRONG("it names an axis twice");
    return cleat_graph_slice(step->graph, &desc, step->inputs[0], step->outputs);
}

// `skipped` counts the elements at each edge that the mirror does not repeat.
static cleat_status mirror_axis(const ct_tflite_step *step, int axis, int before, int after,
                                int skipped, cleat_value *value) {
    int size = ct_tflite_value_shape(step, *value).dims[axis];
    if (before > size - skipped || after > size - skipped)
        return CT_INVALID("axis %d, whose size is %d, is too short to mirror margins of %d and %d",
                          axis, size, before, after);
    cleat_value pieces[3];
    int count = 0;
    if (before > 0)
        CT_TRY(cut(step, *value, axis, before - 1 + skipped, before, -1, &pieces[count++]));
    pieces[count++] = *value;
    if (after > 0)
        CT_TRY(cut(step, *value, axis, size - 1 - skipped, after, -1, &pieces[count++]));
    cleat_concat_desc desc = CLEAT_CONCAT(.name = step->name, .axis = axis);
    return cleat_graph_concat(step->graph, &desc, pieces, count, value);
}

cleat_status ct_tflite_mirror_pad(const ct_tflite_step *step) {
    int mode = step->options->mirror_mode;
    if (mode != CT_TFLITE_MIRROR_REFLECT && mode != CT_TFLITE_MIRROR_SYMMETRIC)
        return CT_TFLITE_WRONG("its mode is %d, which is neither REFLECT nor SYMMETRIC", mode);
    int rank = ct_tflite_input_shape(step, 0).rank;
    int before[CLEAT_MAX_RANK], after[CLEAT_MAX_RANK];
    CT_TRY(ct_tflite_input_margins(step, 1, rank, before, after));
    step->outputs[0] = step->inputs[0];
    for (int axis = 0; axis < rank; axis++)
        if (before[axis] > 0 || after[axis] > 0)
            CT_TRY(mirror_axis(step, axis, before[axis], after[axis],
                               mode == CT_TFLITE_MIRROR_REFLECT, step->outputs));
    return CLEAT_OK;
}
