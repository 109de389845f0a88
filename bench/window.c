#include "window.h"

window_axis window_axis_of(int size, int window, int stride) {
    int outputs = (size - 1) / stride + 1;
    int reach = (outputs - 1) * stride + window;
    int padding = reach > size ? reach - size : 0;
    return (window_axis){outputs, padding / 2, padding - padding / 2};
}

cleat_shape image_tensor_shape(image_shape image) {
    return CLEAT_SHAPE(image.batch, image.height, image.width, image.channels);
}

image_shape window_output(image_shape input, int output_channels, int window, int stride) {
    return (image_shape){input.batch, window_axis_of(input.height, window, stride).outputs,
                         window_axis_of(input.width, window, stride).outputs, output_channels};
}

image_shape conv_filter_shape(const conv_shape *shape) {
    return (image_shape){shape->output_channels, shape->window, shape->window,
                         shape->input.channels / shape->groups};
}

static int clamp(int value, int limit) {
    if (value < 0)
        return 0;
    return value < limit ? value : limit;
}

window_place window_place_of(image_shape input, int output_channels, int window, int stride,
                             int output_index) {
    window_axis down = window_axis_of(input.height, window, stride);
    window_axis across = window_axis_of(input.width, window, stride);
    int pixel = output_index / output_channels;
    int row = pixel / across.outputs;
    int y = row % down.outputs * stride - down.pad_before;
    int x = pixel % across.outputs * stride - across.pad_before;
    return (window_place){.image = row / down.outputs,
                          .channel = output_index % output_channels,
                          .origin_y = y,
                          .origin_x = x,
                          .top = clamp(y, input.height),
                          .bottom = clamp(y + window, input.height),
                          .left = clamp(x, input.width),
                          .right = clamp(x + window, input.width)};
}

int pixel_index(image_shape shape, int image, int y, int x) {
    return ((image * shape.height + y) * shape.width + x) * shape.channels;
}
