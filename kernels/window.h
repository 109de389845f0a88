// A window that slides over an image, for convolution and pooling.
#ifndef WINDOW_H
#define WINDOW_H

#include "tensor.h"

#define WINDOW_PARAMETERS int4 window_images, int4 window_steps, int4 window_spacing

typedef struct window {
    int input_height, input_width, output_height, output_width;
    int height, width, stride_y, stride_x;
    int dilation_y, dilation_x, pad_top, pad_left;
} window;

#define DECLARE_WINDOW(name)                                                                       \
    const window name = {window_images.x,  window_images.y,  window_images.z,  window_images.w,    \
                         window_steps.x,   window_steps.y,   window_steps.z,   window_steps.w,     \
                         window_spacing.x, window_spacing.y, window_spacing.z, window_spacing.w}

// A position in the output.
typedef struct pixel {
    int image, y, x;
} pixel;

// `line` counts the output's rows through the whole batch. Helpers return structs through a
// pointer, because Oclgrind cannot run the code that LLVM makes of a returned one.
HELPER void find_line(pixel *p, const window *w, int line) {
    p->image = line < w->output_height ? 0 : line / w->output_height;
    p->y = line - p->image * w->output_height;
    p->x = 0;
}

HELPER void find_pixel(pixel *p, const window *w, int index) {
    int line = index / w->output_width;
    find_line(p, w, line);
    p->x = index - line * w->output_width;
}

// The top left corner of a pixel's window, which may lie in the padding.
typedef struct corner {
    int y, x;
    uint offset; // In floats. It may wrap round, and wraps back at every tap inside the image.
} corner;

HELPER void find_corner(corner *c, const window *w, pixel p, int pixel_stride) {
    c->y = p.y * w->stride_y - w->pad_top;
    c->x = p.x * w->stride_x - w->pad_left;
    c->offset = (((uint)p.image * w->input_height + c->y) * w->input_width + c->x) * pixel_stride;
}

// These two take a tap's distance from the corner, in pixels.
HELPER bool tap_is_inside(const window *w, corner c, int down, int right) {
    return ((uint)(c.y + down) < (uint)w->input_height) &
           ((uint)(c.x + right) < (uint)w->input_width);
}

HELPER int tap_offset(const window *w, corner c, int down, int right, int pixel_stride) {
    return c.offset + ((uint)down * w->input_width + right) * pixel_stride;
}

#endif
