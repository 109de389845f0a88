// Where the windows of a convolution or a pool lie under SAME padding. This is worked out apart
// from the library, since it checks the library.
#ifndef BENCH_WINDOW_H
#define BENCH_WINDOW_H

#include "shapes.h"

typedef struct window_axis {
    int outputs;
    int pad_before, pad_after;
} window_axis;

window_axis window_axis_of(int size, int window, int stride);

cleat_shape image_tensor_shape(image_shape image);
image_shape window_output(image_shape input, int output_channels, int window, int stride);
// In OHWI, as a batch of small images.
image_shape conv_filter_shape(const conv_shape *shape);

// The window behind one output element.
typedef struct window_place {
    int image, channel;
    int origin_y, origin_x;       // Its first pixel, which may lie in the padding.
    int top, bottom, left, right; // The part inside the image, with the ends left out.
} window_place;

window_place window_place_of(image_shape input, int output_channels, int window, int stride,
                             int output_index);

// The index of a pixel's first channel.
int pixel_index(image_shape shape, int image, int y, int x);

#endif
