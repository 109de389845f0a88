// The register tile for GEMM and convolution. It reads a tile's rows, columns, vector and depth,
// and for a GPU the work-items that cover a block of rows and a panel.
#include "ops/register_tile.h"

#include "base/numbers.h"
#include "base/text.h"
#include "kernel_sources.h"
#include "ops/pack.h"

#include <math.h>
#include <stdio.h>

static ct_packing packing_for(const ct_product *product, const ct_tile *tile) {
    return (ct_packing){product->weights, tile->columns * tile->group_columns, product->depth};
}

double ct_register_tile_cost(const ct_target *target, const ct_product *product,
                             const ct_tile *tile) {
    int vectors = tile->columns / CT_MIN(tile->vector, target->vector << tile->half_math);
    int sums = tile->rows * vectors;
    double tiles = (double)product->batch * ct_divide_up(product->rows, tile->rows) *
                   ct_divide_up(product->columns, tile->columns);
    double step = sums + tile->rows + vectors;
    if (target->family.cpu) {
        // Loads issue beside multiply-adds, and sums that outgrow the registers go through memory.
        int registers = ct_cpu_registers(target->vector);
        step = fmax(sums, tile->rows + vectors) + 0.25 * (tile->rows + vectors);
        if (sums + vectors + 1 > registers)
            step *= 3;
    }
    double at_once = (double)target->compute_units * target->family.items_to_fill;
    return fmax(tiles / at_once, 1) * (step * product->depth + 4 * sums);
}

void ct_propose_register_tile(const ct_schedule *schedule, const ct_problem *problem,
                              ct_candidates *list) {
    const ct_target *target = &schedule->target;
    ct_product product = ct_product_of(problem);
    ct_tiles tiles = ct_register_tiles(target);
    for (const ct_tile *tile = tiles.items; tile < tiles.items + tiles.count; tile++) {
        ct_packing packing = packing_for(&product, tile);
        char name[CT_VARIANT_NAME_SIZE];
        snprintf(name, sizeof name, "%dx%dv%d", tile->rows, tile->columns, tile->vector);
        if (target->every_tile && target->family.cpu)
            ct_append(name, sizeof name, "u%d", tile->depth);
        else if (target->every_tile)
            ct_append(name, sizeof name, "g%dx%d", tile->group_rows, tile->group_columns);
        if (ct_left_rows_possible(target, &product) && ct_packing_fits(target, &packing))
            ct_offer_tile(list, target, &product, tile,
                          ct_register_tile_cost(target, &product, tile), name);
    }
}

// Every block reads all the weights. On a CPU that costs more than a block that outgrows the
// second-level cache, because a tile reads fewer of its rows' elements than of its columns'.
static int tiles_in_block(const ct_target *target, const ct_product *product, const ct_tile *tile) {
    enum { CPU_BLOCK_TILES = 48 };
    int tiles = ct_divide_up(product->rows, tile->rows);
    int most = target->family.cpu ? CPU_BLOCK_TILES : tile->group_rows;
    return ct_divide_up(tiles, ct_divide_up(tiles, most));
}

// A second path costs a GPU registers and parts its work-items, which pays only for short taps.
static bool has_clear_path(const ct_target *target, const ct_product *product) {
    return product->window && (target->family.cpu || product->tap_channels < 4);
}

static bool taps_are_joinable(const ct_product *product) {
    return product->window && product->window->dilation[1] == 1 &&
           product->input.row_stride == product->tap_channels;
}

ct_step *ct_add_register_tile(ct_schedule *schedule, const ct_product *product,
                              const ct_packing *packing, const ct_tile *tile) {
    const ct_target *target = &schedule->target;
    ct_view weights = ct_pack(schedule, packing, tile->vector);
    int block_tiles = tiles_in_block(target, product, tile);
    int blocks = ct_divide_up(product->rows, block_tiles * tile->rows);

    ct_step *step = ct_add_step(schedule, &ct_register_tile_source, tile->vector);
    ct_define(step, "TILE_M", tile->rows);
    ct_define(step, "TILE_VECTORS", tile->columns / tile->vector);
    ct_define(step, "PANEL_ITEMS", tile->group_columns);
    ct_define(step, "CLEAR_PATH", has_clear_path(target, product));
    ct_pass_grid(schedule, step, block_tiles * tile->group_columns,
                 ct_divide_up(product->columns, tile->columns * tile->group_columns),
                 blocks * product->batch,
                 (double)tile->rows * tile->columns * (product->depth + 8.0));
    ct_pass_product(schedule, step, product, &weights, (int)ct_packed_size(packing), tile, true);
    CT_PASS_INTS(step, block_tiles * tile->rows, blocks, taps_are_joinable(product), 0);
    if (product->window)
        ct_pass_zeros(schedule, step, product);
    return step;
}

void ct_emit_register_tile(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    bool cpu = schedule->target.family.cpu, row_vectors = !cpu && tile->depth == tile->vector;
    ct_product product = ct_prepare_product(schedule, problem, tile->vector);
    ct_make_left_rows(schedule, &product, tile->vector);
    ct_packing packing = packing_for(&product, tile);
    ct_step *step = ct_add_register_tile(schedule, &product, &packing, tile);
    ct_define(step, "UNROLL", tile->depth);
    ct_define(step, "ROW_VECTORS", row_vectors);
    ct_define(step, "STAGE", cpu && !tile->half_math && product.input.type.dtype != CLEAT_FLOAT32);
    ct_define_aligned(step, tile->vector, row_vectors && ct_left_is_aligned(&product));
}
