// The host's side of kernels/blocks.h: products cut into a block of outputs for each work-group,
// and perhaps along the depth too. These read every field of a tile; its depth is the slice.
#ifndef CT_OPS_BLOCKS_H
#define CT_OPS_BLOCKS_H

#include "ops/product.h"

static inline int ct_block_rows(const ct_tile *tile) {
    return tile->rows * tile->group_rows;
}

static inline int ct_block_columns(const ct_tile *tile) {
    return tile->columns * tile->group_columns;
}

static inline int ct_block_items(const ct_tile *tile) {
    return tile->group_rows * tile->group_columns;
}

// Offers the tile if it fits the device, and again with its sums split if that is estimated to
// be faster. `step_cost` is what a work-item spends on one step of the depth, in multiply-adds.
void ct_offer_blocks(ct_candidates *list, const ct_target *target, const ct_product *product,
                     const ct_tile *tile, double step_cost);

// Adds the step for a kernel that takes BLOCK_PARAMETERS, and then the one that finishes split
// sums. The left matrix must be contiguous along the depth. `whole` is as for ct_pass_epilogue. The
// first step is returned for further options, and is valid until another is added.
ct_step *ct_emit_blocks(ct_schedule *schedule, const ct_source *source, const ct_product *product,
                        const ct_tile *tile, bool whole);

#endif
