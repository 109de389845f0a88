// The local tile for GEMM and convolution. It reads every field of a tile; the depth is the slice.
#include "base/numbers.h"
#include "base/text.h"
#include "kernel_sources.h"
#include "ops/pack.h"
#include "ops/product.h"

#include <math.h>
#include <stdio.h>

static int block_rows(const ct_tile *tile) {
    return tile->rows * tile->group_rows;
}

static int block_columns(const ct_tile *tile) {
    return tile->columns * tile->group_columns;
}

static ct_packing packing_for(const ct_product *product, const ct_tile *tile) {
    return (ct_packing){product->weights, block_columns(tile),
                        (int)ct_round_up(product->depth, tile->depth)};
}

static int64_t count_groups(const ct_product *product, const ct_tile *tile) {
    return (int64_t)product->batch * ct_divide_up(product->rows, block_rows(tile)) *
           ct_divide_up(product->columns, block_columns(tile));
}

// The time of the busiest compute unit, in multiply-adds. Below `items_to_fill` it waits on
// latency, so a small layer does better with small tiles, in spite of their extra loads.
static double estimate(const ct_target *target, const ct_product *product, const ct_tile *tile) {
    enum { LOCAL_LOAD = 1, GLOBAL_LOAD = 12, STORE = 8 }; // The cost of one float.
    int group_size = tile->group_rows * tile->group_columns, sums = tile->rows * tile->columns;
    double step = sums + LOCAL_LOAD * (tile->rows + tile->columns) +
                  (double)GLOBAL_LOAD * (block_rows(tile) + block_columns(tile)) / group_size;
    double items = ceil((double)count_groups(product, tile) / target->compute_units) * group_size;
    return fmax(items, target->family.items_to_fill) *
           (step * packing_for(product, tile).padded_depth + STORE * sums);
}

void ct_propose_local_tile(const ct_schedule *schedule, const ct_problem *problem,
                           ct_candidates *list) {
    const ct_target *target = &schedule->target;
    ct_product product = ct_product_of(problem);
    ct_tiles tiles = ct_local_tiles(target);
    for (const ct_tile *tile = tiles.items; tile < tiles.items + tiles.count; tile++) {
        ct_packing packing = packing_for(&product, tile);
        uint64_t staged = (uint64_t)tile->depth * (block_rows(tile) + 4 + block_columns(tile));
        char name[CT_VARIANT_NAME_SIZE];
        snprintf(name, sizeof name, "%dx%d", block_rows(tile), block_columns(tile));
        if (target->every_tile)
            ct_append(name, sizeof name, "t%dx%dk%d", tile->rows, tile->columns, tile->depth);
        if (tile->group_rows * tile->group_columns <= target->max_group_size &&
            staged * sizeof(float) <= target->local_memory &&
            ct_left_rows_possible(target, &product) && ct_packing_fits(target, &packing))
            ct_offer_tile(list, target, &product, tile, estimate(target, &product, tile), name);
    }
}

void ct_emit_local_tile(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    ct_product product = ct_prepare_product(schedule, problem, 4);
    ct_make_left_rows(schedule, &product, 4);
    ct_packing packing = packing_for(&product, tile);
    ct_view weights = ct_pack(schedule, &packing, 4);

    ct_step *step = ct_add_step(schedule, &ct_local_tile_source, 4);
    ct_define(step, "TILE_M", tile->rows);
    ct_define(step, "TILE_N", tile->columns);
    ct_define(step, "GROUP_M", tile->group_rows);
    ct_define(step, "GROUP_N", tile->group_columns);
    ct_define(step, "SLICE", tile->depth);
    ct_define_aligned(step, 4, ct_left_is_aligned(&product));
    ct_pass_product(schedule, step, &product, &weights, (int)ct_packed_size(&packing), tile, true);
    CT_PASS_INTS(step, ct_divide_up(product.columns, packing.width),
                 ct_divide_up(product.rows, block_rows(tile)), packing.padded_depth / tile->depth,
                 0);
    step->group_size = tile->group_rows * tile->group_columns;
    step->fixed_group = true;
    step->item_count = count_groups(&product, tile) * step->group_size;
    step->work = (double)step->item_count * tile->rows * tile->columns * (product.depth + 8.0);
}
