// A product whose left matrix is contiguous along its rows, and so a sum of outer products: a
// convolution's filter gradient, or a GEMM with only `a` transposed. Neither factor is packed.
//
// A step of the depth is a pixel of the convolution's output, and so a row of `weights`. A row of
// the product is a channel of one tap, which is read from the image as it is needed. A GEMM is one
// line of pixels under a window of one tap.
#ifndef OUTER_H
#define OUTER_H

#include "blocks.h"

// `reciprocals` holds the multiplier and the shift that divide by the output's width, as in grid.h,
// and then by its height. `parts` counts the splits through the whole batch.
#define OUTER_PARAMETERS BLOCK_PARAMETERS, int parts, WINDOW_PARAMETERS, uint4 reciprocals

HELPER void find_step(pixel *at, const window *w, uint4 reciprocals, uint k) {
    uint line = (mul_hi(k, reciprocals.x) + k) >> reciprocals.y;
    at->image = (mul_hi(line, reciprocals.z) + line) >> reciprocals.w;
    at->y = line - at->image * w->output_height;
    at->x = k - line * w->output_width;
}

// Where a row lies from a corner: in pixels, and in elements.
typedef struct tap {
    int down, right;
    uint offset;
} tap;

HELPER void find_tap(tap *t, const product *p, const window *w, int batch, uint row,
                     int pixel_stride) {
    uint index = row / p->tap_channels, y = index / w->width;
    t->down = y * w->dilation_y;
    t->right = (index - y * w->width) * w->dilation_x;
    t->offset = ((uint)t->down * w->input_width + t->right) * pixel_stride +
                (row - index * p->tap_channels) + batch * p->input_step;
}

#endif
