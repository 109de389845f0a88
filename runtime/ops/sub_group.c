// Intel's sub-groups for GEMM and convolution. A tile's work-items along the columns are one
// sub-group.
#include "kernel_sources.h"
#include "ops/blocks.h"

// Where sub-groups start at 16, registers are twice as wide too. The kernel explains why a
// work-group of 8 needs no promise from the compiler.
static bool fit_to_device(const ct_target *target, ct_tile *tile) {
    unsigned sizes = target->sub_groups.sizes;
    if (!sizes) {
        tile->group_rows = 1;
        return tile->group_columns == 8;
    }
    if (!(sizes & 8))
        tile->group_columns = 16;
    return sizes & (unsigned)tile->group_columns;
}

static bool reads_blocks(const ct_target *target, const ct_product *product) {
    return target->sub_groups.sizes && product->weights.view.type.dtype == CLEAT_FLOAT32;
}

// Other loads take more registers, and with 64 sums leave none for a window or for decoding bytes.
static bool spills(const ct_target *target, const ct_product *product, const ct_tile *tile) {
    return tile->rows * tile->columns > 32 && !reads_blocks(target, product) &&
           (product->window || ct_is_quantised(product->weights.view.type));
}

static ct_slice_cost slice_cost(const ct_tile *tile) {
    enum { TURN = 32, FLOAT_READ = 3 };
    double floats = tile->depth * ((double)tile->rows / tile->group_columns + tile->columns);
    return (ct_slice_cost){tile->depth * tile->rows * tile->columns + TURN, FLOAT_READ * floats};
}

void ct_propose_sub_group(const ct_schedule *schedule, const ct_problem *problem,
                          ct_candidates *list) {
    if (!schedule->target.sub_groups.present)
        return;
    // Halves multiply faster only in the wider sub-groups, and those have no registers for them.
    ct_target target = schedule->target;
    target.half_math = false;
    ct_product product = ct_product_of(problem);
    ct_tiles tiles = ct_sub_group_tiles(&target);
    for (ct_tile *tile = tiles.items; tile < tiles.items + tiles.count; tile++)
        if (fit_to_device(&target, tile) && (target.every_tile || !spills(&target, &product, tile)))
            ct_offer_blocks(list, &target, &product, tile, slice_cost(tile));
}

void ct_emit_sub_group(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    ct_product product = ct_prepare_product(schedule, problem, 4);
    ct_make_left_rows(schedule, &product, 4);
    bool block_reads = reads_blocks(&schedule->target, &product);
    // Each scalar that is fetched takes registers for its address too.
    ct_tile fitted = *tile;
    if (!ct_left_is_aligned(&product))
        fitted.depth = 4;
    ct_step *step = ct_emit_blocks(schedule, &ct_sub_group_source, &product, &fitted, !block_reads);
    ct_define(step, "SIZED", schedule->target.sub_groups.sizes != 0);
    ct_define(step, "BLOCK_READS", block_reads);
}
