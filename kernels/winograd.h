// Winograd's 3 x 3 convolution. A square of SIZE x SIZE outputs comes from a patch of SPAN x SPAN
// inputs, as SPAN x SPAN matrix products between a transform of the patch and one of the sums.
// Each product has a plane of its own, with a row for each patch.
//   SIZE       2 or 4
//   NEAR, FAR  the polynomials are evaluated at 0, +-NEAR, +-FAR if SIZE is 4, and infinity
// A cell is VEC channels of one patch: x is the vector and y the patch. The patches are the pixels
// of a window with a stride of SIZE. `part` holds the launch's first patch, the elements in a plane
// and the channels.
#ifndef WINOGRAD_H
#define WINOGRAD_H

#include "grid.h"
#include "window.h"

#define SPAN (SIZE + 2)

HELPER void find_patch(corner *c, const window *w, int patch, int pixel_stride) {
    pixel at;
    find_pixel(&at, w, patch);
    find_corner(c, w, at, pixel_stride);
}

#endif
