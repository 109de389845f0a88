// Winograd's transform of a constant 3 x 3 filter, which is made on the host as it is uploaded.
#ifndef CT_OPS_WINOGRAD_FILTER_H
#define CT_OPS_WINOGRAD_FILTER_H

#include "ops/schedule.h"

// NEAR and FAR in kernels/winograd.h. For squares of 4 they are exact as floats, and leave a third
// of the rounding error of the usual 1 and 2.
#define CT_WINOGRAD_NEAR 0.625f
#define CT_WINOGRAD_FAR 1.5f

// Writes a matrix for each plane, with the filter's two channel axes in the filter's own order.
// `filter` is a convolution's weights, and `size` the side of a square of outputs.
void ct_transform_filter(const ct_matrix *filter, int size, const void *data, void *planes);

#endif
