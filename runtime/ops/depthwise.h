// What the kernels built on kernels/depthwise.h share.
#ifndef CT_OPS_DEPTHWISE_H
#define CT_OPS_DEPTHWISE_H

#include "ops/product.h"

// Whether a tile of that many pixels is short enough to unroll.
bool ct_depthwise_unrolls(const ct_window *window, int pixels);

// All the groups' filters as one matrix of taps by output channels.
ct_packing ct_depthwise_packing(const ct_product *product, int vector);

void ct_define_depthwise(ct_step *step, const ct_product *product, int pixels);

#endif
