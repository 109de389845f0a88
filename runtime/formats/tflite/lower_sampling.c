// Operators that change an image's height and width: pooling and resizing.
#include "formats/tflite/step.h"

// The variant is a cleat_pooling.
cleat_status ct_tflite_pool(const ct_tflite_step *step) {
    const ct_tflite_options *options = step->options;
    cleat_pool2d_desc desc =
        CLEAT_POOL2D(.name = step->name, .pooling = (cleat_pooling)step->variant,
                     .window = {options->window[0], options->window[1]},
                     .stride = {options->stride[0], options->stride[1]});
    CT_TRY(ct_tflite_padding(step, &desc.padding));
    CT_TRY(ct_tflite_require_positive("window", desc.window));
    CT_TRY(ct_tflite_require_positive("stride", desc.stride));
    CT_TRY(cleat_graph_pool2d(step->graph, &desc, step->inputs[0], step->outputs));
    return ct_tflite_append_activation(step);
}

// The variant is a cleat_interpolation.
cleat_status ct_tflite_resize(const ct_tflite_step *step) {
    ct_tflite_list size;
    CT_TRY(ct_tflite_input_list(step, 1, &size));
    if (size.count != 2)
        return CT_TFLITE_WRONG("its size has %d numbers, not a height and a width", size.count);
    CT_TRY(ct_tflite_require_positive("size", size.items));
    cleat_resize_desc desc =
        CLEAT_RESIZE(.name = step->name, .size = {size.items[0], size.items[1]},
                     .interpolation = (cleat_interpolation)step->variant,
                     .align_corners = step->options->align_corners,
                     .half_pixel_centers = step->options->half_pixel_centers);
    return cleat_graph_resize(step->graph, &desc, step->inputs[0], step->outputs);
}
