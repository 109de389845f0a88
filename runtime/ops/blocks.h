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
    return tile->group_rows * tile->group_columns * (tile->layers ? tile->layers : 1);
}

int64_t ct_count_blocks(const ct_product *product, const ct_tile *tile);
// At most the tile's, and few enough that none is empty.
int ct_count_splits(const ct_product *product, const ct_tile *tile);

// What a work-item spends on one slice, in multiply-adds.
typedef struct ct_slice_cost {
    double instructions;
    double memory; // Its share of the compute unit's bandwidth.
} ct_slice_cost;

// Offers the tile if it fits the device, and again with its sums split if that is estimated to
// be faster.
void ct_offer_blocks(ct_candidates *list, const ct_target *target, const ct_product *product,
                     const ct_tile *tile, ct_slice_cost cost);

// Adds the step for a kernel that takes BLOCK_PARAMETERS, and then the one that finishes split
// sums. Unless the product is unpacked, the left matrix must be contiguous along the depth. `whole`
// is as for ct_pass_epilogue. The first step is returned for further options, and is valid until
// another is added.
ct_step *ct_emit_blocks(ct_schedule *schedule, const ct_source *source, const ct_product *product,
                        const ct_tile *tile, bool whole);

#endif
