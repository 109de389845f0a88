// The local tile for GEMM and convolution.
#include "base/numbers.h"
#include "kernel_sources.h"
#include "ops/blocks.h"
#include "ops/outer.h"

// No less than the kernel declares. Each block has room for a vector from every work-item. The left
// one has that in each run of steps, and is skewed. The layers' sums take their place at the end.
static uint64_t local_bytes(const ct_tile *tile) {
    enum { LONGEST_RUN = 32 };
    int least = 4 * ct_block_items(tile), runs = ct_divide_up(tile->depth, LONGEST_RUN);
    int floats = CT_MAX(tile->depth * ct_block_rows(tile), runs * least) + 8 * tile->depth +
                 CT_MAX(tile->depth * ct_block_columns(tile), least);
    int sums = (tile->layers - 1) * ct_block_rows(tile) * ct_block_columns(tile);
    return (uint64_t)CT_MAX(tile->buffers * floats, sums) * sizeof(float);
}

static ct_slice_cost slice_cost(const ct_tile *tile) {
    enum { BARRIER = 24, FLOAT_STAGED = 3, FLOAT_READ = 9 };
    double staged =
        (double)tile->depth * (ct_block_rows(tile) + ct_block_columns(tile)) / ct_block_items(tile);
    int steps = tile->depth / tile->layers;
    return (ct_slice_cost){steps * (tile->rows * tile->columns + tile->rows + tile->columns) +
                               FLOAT_STAGED * staged + BARRIER * (3 - tile->buffers),
                           FLOAT_READ * staged};
}

// 128 sums leave NVIDIA no registers for decoding.
static bool spills(const ct_product *product, const ct_tile *tile) {
    return tile->rows * tile->columns > 64 &&
           (ct_is_quantised(product->input.type) || ct_is_quantised(product->weights.view.type));
}

static void propose(const ct_schedule *schedule, ct_product product, ct_candidates *list) {
    enum { MOST_HALF_STEPS = 16 }; // A longer run of halves would round too much.
    ct_target target = schedule->target;
    ct_tiles tiles = ct_local_tiles(&target);
    for (ct_tile *tile = tiles.items; tile < tiles.items + tiles.count; tile++) {
        tile->layers = CT_MAX(tile->layers, 1);
        target.half_math =
            schedule->target.half_math && tile->depth <= MOST_HALF_STEPS * tile->layers;
        if (local_bytes(tile) > target.local_memory)
            tile->buffers = 1;
        if (local_bytes(tile) <= target.local_memory &&
            (target.every_tile || !spills(&product, tile)))
            ct_offer_blocks(list, &target, &product, tile, slice_cost(tile));
    }
}

void ct_propose_local_tile(const ct_schedule *schedule, const ct_problem *problem,
                           ct_candidates *list) {
    propose(schedule, ct_product_of(problem), list);
}

void ct_propose_outer_local(const ct_schedule *schedule, const ct_problem *problem,
                            ct_candidates *list) {
    if (ct_is_float_outer(problem))
        propose(schedule, ct_outer_of(problem).product, list);
}

// Scalar loads take registers for their addresses, so an unaligned input has short slices.
static ct_tile fit_slice(const ct_product *product, const ct_tile *tile) {
    ct_tile fitted = *tile;
    if (!ct_left_is_aligned(product))
        fitted.depth = CT_MIN(tile->depth, 8 * tile->layers);
    return fitted;
}

static void define_staging(ct_step *step, const ct_tile *tile) {
    ct_define(step, "GROUP_K", tile->layers);
    ct_define(step, "BUFFERS", tile->buffers);
}

void ct_emit_local_tile(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    ct_product product = ct_prepare_product(schedule, problem, 4);
    ct_make_left_rows(schedule, &product, 4);
    ct_tile fitted = fit_slice(&product, tile);
    define_staging(ct_emit_blocks(schedule, &ct_local_tile_source, &product, &fitted, true), tile);
}

void ct_emit_outer_local(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    ct_outer outer = ct_outer_of(problem);
    ct_tile fitted = fit_slice(&outer.product, tile);
    ct_step *step = ct_emit_outer(schedule, &ct_local_tile_source, &outer, &fitted);
    ct_define(step, "OUTER", 1);
    define_staging(step, tile);
}
