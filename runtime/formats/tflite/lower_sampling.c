// Operators that change an image's height and width: pooling and resizing.
#include "formats/tflite/step.h"

// TFLite averages integers as they are stored, so halves round away from 0 and not from the zero
// point. These two stand before and after such an average.
static const cleat_quantisation as_stored = {.scale = 1};

static cleat_status take_as_stored(const ct_tflite_step *step) {
    if (step->results[0]->dtype == CLEAT_FLOAT32)
        return CLEAT_OK;
    return ct_tflite_reinterpret(step, as_stored, step->inputs);
}

static cleat_status round_as_stored(const ct_tflite_step *step) {
    cleat_tensor_desc result = ct_tflite_describe(step->results[0]);
    if (result.dtype == CLEAT_FLOAT32)
        return CLEAT_OK;
    cleat_convert_desc desc =
        CLEAT_CONVERT(.name = step->name, .dtype = result.dtype, .quantisation = as_stored);
    CT_TRY(cleat_graph_convert(step->graph, &desc, step->outputs[0], step->outputs));
    return ct_tflite_reinterpret(step, result.quantisation, step->outputs);
}

static cleat_status pool(const ct_tflite_step *step, cleat_pooling pooling) {
    const ct_tflite_options *options = step->options;
    cleat_pool2d_desc desc = CLEAT_POOL2D(.name = step->name, .pooling = pooling,
                                          .window = {options->window[0], options->window[1]},
                                          .stride = {options->stride[0], options->stride[1]});
    CT_TRY(ct_tflite_padding(step, &desc.padding));
    CT_TRY(ct_tflite_require_positive("window", desc.window));
    CT_TRY(ct_tflite_require_positive("stride", desc.stride));
    return cleat_graph_pool2d(step->graph, &desc, step->inputs[0], step->outputs);
}

cleat_status ct_tflite_max_pool(const ct_tflite_step *step) {
    CT_TRY(pool(step, CLEAT_POOL_MAX));
    return ct_tflite_append_activation(step);
}

cleat_status ct_tflite_average_pool(const ct_tflite_step *step) {
    CT_TRY(take_as_stored(step));
    CT_TRY(pool(step, CLEAT_POOL_AVERAGE));
    CT_TRY(round_as_stored(step));
    return ct_tflite_append_activation(step);
}

cleat_status ct_tflite_l2_pool(const ct_tflite_step *step) {
    CT_TRY(ct_tflite_apply(step, CLEAT_SQUARE, step->inputs));
    CT_TRY(pool(step, CLEAT_POOL_AVERAGE));
    CT_TRY(ct_tflite_apply(step, CLEAT_SQRT, step->outputs));
    return ct_tflite_append_activation(step);
}

// The variant is a cleat_interpolation.
cleat_status ct_tflite_resize(const ct_tflite_step *step) {
    ct_tflite_list size;
    CT_TRY(ct_tflite_input_list(step, 1, &size));
    if (size.count != 2)
        return CT_TFLITE_WRONG("its size has %d numbers, not a height and a width", size.count);
    CT_TRY(ct_tflite_require_positive_operand("size", size.items));
    cleat_resize_desc desc =
        CLEAT_RESIZE(.name = step->name, .size = {size.items[0], size.items[1]},
                     .interpolation = (cleat_interpolation)step->variant,
                     .align_corners = step->options->align_corners,
                     .half_pixel_centers = step->options->half_pixel_centers);
    if (desc.interpolation == CLEAT_NEAREST)
        return cleat_graph_resize(step->graph, &desc, step->inputs[0], step->outputs);
    cleat_dtype dtype = step->results[0]->dtype;
    desc.fixed_point = dtype == CLEAT_INT8 || dtype == CLEAT_INT16;
    CT_TRY(take_as_stored(step));
    CT_TRY(cleat_graph_resize(step->graph, &desc, step->inputs[0], step->outputs));
    return round_as_stored(step);
}
