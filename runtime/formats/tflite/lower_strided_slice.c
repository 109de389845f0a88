// STRIDED_SLICE, which is NumPy's basic indexing. Entry i of its lists, with bit i of each mask, is
// one index: an ellipsis, a new axis, a single element or a range, in that order of precedence.
#include "base/numbers.h"
#include "formats/tflite/step.h"

typedef struct indexing {
    const ct_tflite_options *options;
    ct_tflite_list begins, ends, strides;
    cleat_slice_desc slice; // Starts as the whole input.
    int axis;               // The input's next axis.
    cleat_shape result;     // The slice's shape so far, with axes added and dropped.
} indexing;

static bool has_bit(int mask, int entry) {
    return ((unsigned)mask >> entry & 1U) != 0;
}

static cleat_status append_axis(indexing *index, int size) {
    CT_TRY(ct_tflite_require_rank_fits(index->result.rank + 1));
    index->result.dims[index->result.rank++] = size;
    return CLEAT_OK;
}

static cleat_status keep_axes(indexing *index, int count) {
    for (int i = 0; i < count; i++)
        CT_TRY(append_axis(index, index->slice.shape.dims[index->axis++]));
    return CLEAT_OK;
}

// A negative position counts from the end. A backward range stops at -1, before the first element.
static int clamp_position(int64_t position, int size, bool backward) {
    int64_t from_start = position < 0 ? position + size : position;
    int lowest = backward ? -1 : 0;
    return (int)CT_MAX(lowest, CT_MIN(from_start, size + lowest));
}

static cleat_status take_from_axis(indexing *index, int entry) {
    const ct_tflite_options *options = index->options;
    int axis = index->axis++;
    int size = index->slice.shape.dims[axis], stride = index->strides.items[entry];
    if (stride == 0)
        return CT_INVALID("its stride on axis %d is 0", axis);
    bool backward = stride < 0;
    int start = clamp_position(index->begins.items[entry], size, backward);
    if (has_bit(options->begin_mask, entry))
        start = backward ? size - 1 : 0;
    if (has_bit(options->shrink_axis_mask, entry)) {
        if (start < 0 || start >= size)
            return CT_INVALID("it takes element %d of axis %d, whose size is %d",
                              index->begins.items[entry], axis, size);
        index->slice.start[axis] = start;
        index->slice.shape.dims[axis] = 1;
        return CLEAT_OK;
    }
    int64_t origin = options->offset ? start : 0;
    // TFLite's shape rule and its kernel disagree on whether such an end counts from the back.
    if (options->offset && origin + index->ends.items[entry] < 0)
        return CT_TFLITE_LACKING("an offset that leads before the first element");
    int end = clamp_position(origin + index->ends.items[entry], size, backward);
    if (has_bit(options->end_mask, entry))
        end = backward ? -1 : size;
    int count = (backward ? end < start : end > start) ? ct_divide_up(end - start, stride) : 0;
    index->slice.start[axis] = count > 0 ? start : 0;
    index->slice.step[axis] = count > 1 ? stride : 1;
    index->slice.shape.dims[axis] = count;
    return append_axis(index, count);
}

// Counts the input's axes that no entry names. The ellipsis stands for them, or they come last.
static cleat_status count_unnamed_axes(const indexing *index, int *unnamed) {
    int ellipses = 0, named = 0, rank = index->slice.shape.rank;
    for (int entry = 0; entry < index->begins.count; entry++) {
        if (has_bit(index->options->ellipsis_mask, entry))
            ellipses++;
        else if (!has_bit(index->options->new_axis_mask, entry))
            named++;
    }
    if (ellipses > 1)
        return CT_TFLITE_WRONG("it has %d ellipses, but may have only one", ellipses);
    if (named > rank)
        return CT_INVALID("it indexes %d axes of a tensor of rank %d", named, rank);
    *unnamed = rank - named;
    return CLEAT_OK;
}

// What it takes from an input of that shape, and the shape that it gives the result.
static cleat_status resolve_indices(const ct_tflite_step *step, cleat_shape input,
                                    cleat_slice_desc *slice, cleat_shape *result) {
    indexing index = {
        .options = step->options,
        .slice = CLEAT_SLICE(.name = step->name, .shape = input),
    };
    CT_TRY(ct_tflite_input_list(step, 1, &index.begins));
    CT_TRY(ct_tflite_counted_list(step, 2, "ends", index.begins.count, &index.ends));
    CT_TRY(ct_tflite_counted_list(step, 3, "strides", index.begins.count, &index.strides));
    int unnamed;
    CT_TRY(count_unnamed_axes(&index, &unnamed));
    for (int entry = 0; entry < index.begins.count; entry++) {
        if (has_bit(step->options->ellipsis_mask, entry))
            CT_TRY(keep_axes(&index, unnamed));
        else if (has_bit(step->options->new_axis_mask, entry))
            CT_TRY(append_axis(&index, 1));
        else
            CT_TRY(take_from_axis(&index, entry));
    }
    CT_TRY(keep_axes(&index, index.slice.shape.rank - index.axis));
    *slice = index.slice;
    *result = index.result;
    return CLEAT_OK;
}

cleat_status ct_tflite_strided_slice(const ct_tflite_step *step) {
    cleat_slice_desc slice;
    cleat_shape result;
    CT_TRY(resolve_indices(step, ct_tflite_input_shape(step, 0), &slice, &result));
    CT_TRY(cleat_graph_slice(step->graph, &slice, step->inputs[0], step->outputs));
    return ct_tflite_reshaped(step, step->outputs[0], result, step->outputs);
}
