// The local tile for GEMM and convolution.
#include "base/numbers.h"
#include "kernel_sources.h"
#include "ops/blocks.h"

// No less than the kernel declares. Each block has room for a vector from every work-item, and the
// left one is skewed.
static uint64_t local_bytes(const ct_tile *tile) {
    int least = 4 * ct_block_items(tile);
    int floats = CT_MAX(tile->depth * ct_block_rows(tile), least) + 8 * tile->depth +
                 CT_MAX(tile->depth * ct_block_columns(tile), least);
    return (uint64_t)tile->buffers * (uint64_t)floats * sizeof(float);
}

static double step_cost(const ct_tile *tile) {
    enum { LOCAL_LOAD = 1, GLOBAL_LOAD = 12, BARRIER = 24 }; // The loads are of one float.
    double staged = (double)(ct_block_rows(tile) + ct_block_columns(tile)) / ct_block_items(tile);
    return tile->rows * tile->columns + LOCAL_LOAD * (tile->rows + tile->columns) +
           GLOBAL_LOAD * staged + (double)BARRIER * (3 - tile->buffers) / tile->depth;
}

void ct_propose_local_tile(const ct_schedule *schedule, const ct_problem *problem,
                           ct_candidates *list) {
    const ct_target *target = &schedule->target;
    ct_product product = ct_product_of(problem);
    ct_tiles tiles = ct_local_tiles(target);
    for (ct_tile *tile = tiles.items; tile < tiles.items + tiles.count; tile++) {
        if (local_bytes(tile) > target->local_memory)
            tile->buffers = 1;
        if (local_bytes(tile) <= target->local_memory)
            ct_offer_blocks(list, target, &product, tile, step_cost(tile));
    }
}

void ct_emit_local_tile(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    ct_product product = ct_prepare_product(schedule, problem, 4);
    ct_make_left_rows(schedule, &product, 4);
    ct_step *step = ct_emit_blocks(schedule, &ct_local_tile_source, &product, tile, true);
    ct_define(step, "BUFFERS", tile->buffers);
}
