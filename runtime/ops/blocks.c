#include "ops/blocks.h"

#include "base/numbers.h"
#include "base/text.h"
#include "kernel_sources.h"
#include "ops/epilogue.h"
#include "ops/pack.h"

#include <math.h>

static const int split_counts[] = {2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256};

static int count_slices(const ct_product *product, const ct_tile *tile) {
    return (int)CT_MAX(ct_round_up(product->depth, tile->depth) / tile->depth, 1);
}

static ct_packing packing_for(const ct_product *product, const ct_tile *tile) {
    return (ct_packing){product->weights, ct_block_columns(tile),
                        count_slices(product, tile) * tile->depth};
}

int64_t ct_count_blocks(const ct_product *product, const ct_tile *tile) {
    return (int64_t)product->batch * ct_divide_up(product->rows, ct_block_rows(tile)) *
           ct_divide_up(product->columns, ct_block_columns(tile));
}

// At most `wanted`, and few enough that none is empty.
static int even_splits(int slices, int wanted) {
    return ct_divide_up(slices, ct_divide_up(slices, CT_MAX(wanted, 1)));
}

int ct_count_splits(const ct_product *product, const ct_tile *tile) {
    return even_splits(count_slices(product, tile), tile->splits);
}

static double partial_floats(const ct_product *product, int splits) {
    return (double)splits * product->batch * product->rows *
           (double)ct_round_up(product->columns, 4);
}

// ---- Choosing ----

// The time of the busiest compute unit, in multiply-adds. A slice takes as long as the work-items
// take to issue it, but not less than a lone one would, nor than its loads take to arrive. So a
// small layer does better with small tiles and split sums, in spite of their extra loads.
static double estimate(const ct_target *target, const ct_product *product, const ct_tile *tile,
                       ct_slice_cost cost) {
    enum { STORE = 8, PARTS_AT_ONCE = 4 };
    const ct_core *core = &target->family.core;
    double cores = fmax((double)target->compute_units / core->units, 1);
    double groups = ceil((double)ct_count_blocks(product, tile) * tile->splits / cores);
    double items = groups * ct_block_items(tile) / core->units;
    double busy = items * (cost.instructions + cost.memory);
    double least = fmax(cost.instructions * target->family.items_to_fill / 2, core->latency);
    double time = ct_divide_up(count_slices(product, tile), tile->splits) * hypot(busy, least) +
                  items * STORE * tile->rows * tile->columns + 2.0 * core->latency;
    if (tile->splits == 1)
        return time;
    double traffic = 2 * partial_floats(product, tile->splits) * target->balance.scratch_float;
    double finishing = target->balance.launch + traffic / target->compute_units +
                       (double)ct_divide_up(tile->splits, PARTS_AT_ONCE) * core->latency;
    // All this is rough, so a small gain is left to the tuner.
    return 1.1 * (time + finishing);
}

static void offer(ct_candidates *list, const ct_target *target, const ct_product *product,
                  const ct_tile *tile, ct_slice_cost cost) {
    char name[CT_VARIANT_NAME_SIZE] = "";
    ct_append(name, sizeof name, "%dx%dt%dx%dk%d", ct_block_rows(tile), ct_block_columns(tile),
              tile->rows, tile->columns, tile->depth);
    if (tile->buffers)
        ct_append(name, sizeof name, "b%d", tile->buffers);
    if (tile->layers > 1)
        ct_append(name, sizeof name, "d%d", tile->layers);
    if (tile->splits > 1)
        ct_append(name, sizeof name, "s%d", tile->splits);
    ct_offer_tile(list, target, product, tile, estimate(target, product, tile, cost), name);
}

// The best count if it beats the whole sums of `tile`, and for the tuner all that come near the
// best.
static void offer_splits(ct_candidates *list, const ct_target *target, const ct_product *product,
                         const ct_tile *tile, ct_slice_cost cost) {
    double most_floats = fmin((double)target->max_buffer_size / sizeof(float), CT_MAX_ELEMENTS);
    ct_tile tiles[CT_COUNT(split_counts)];
    double costs[CT_COUNT(split_counts)], least = estimate(target, product, tile, cost);
    for (int i = 0; i < CT_COUNT(split_counts); i++) {
        tiles[i] = *tile;
        tiles[i].splits = even_splits(count_slices(product, tile), split_counts[i]);
        bool fits = tiles[i].splits > 1 && partial_floats(product, tiles[i].splits) <= most_floats;
        costs[i] = fits ? estimate(target, product, &tiles[i], cost) : INFINITY;
        least = fmin(least, costs[i]);
    }
    for (int i = 0; i < CT_COUNT(split_counts); i++)
        if (costs[i] <= least * (target->every_tile ? 1.3 : 1))
            offer(list, target, product, &tiles[i], cost);
}

void ct_offer_blocks(ct_candidates *list, const ct_target *target, const ct_product *product,
                     const ct_tile *tile, ct_slice_cost cost) {
    // The kernels read the start of the input in place of padding.
    if (ct_elements(&product->input.shape) == 0 || ct_block_items(tile) > target->max_group_size ||
        ct_round_up(product->depth, tile->depth) > CT_MAX_ELEMENTS)
        return;
    ct_packing packing = packing_for(product, tile);
    if (!product->unpacked &&
        !(ct_left_rows_possible(target, product) && ct_packing_fits(target, &packing)))
        return;
    ct_tile whole = *tile;
    whole.splits = 1;
    offer(list, target, product, &whole, cost);
    offer_splits(list, target, product, &whole, cost);
}

// ---- Emitting ----

void ct_emit_finishing(ct_schedule *schedule, const ct_product *product, const ct_view *sums,
                       int parts) {
    int vector = schedule->target.vector;
    ct_step *step = ct_add_step(schedule, &ct_finish_source, vector);
    ct_pass_grid(schedule, step, ct_divide_up(product->columns, vector), product->rows,
                 product->batch, 8.0 * vector * (parts + 1));
    ct_pass_input(step, "partials", sums);
    ct_pass_epilogue(schedule, step, product->problem, vector,
                     product->columns % vector == 0 && ct_is_aligned(sums));
    CT_PASS_INTS(step, product->columns, parts, product->row_step, product->column_step);
}

ct_step *ct_emit_blocks(ct_schedule *schedule, const ct_source *source, const ct_product *product,
                        const ct_tile *tile, bool whole) {
    ct_packing packing = packing_for(product, tile);
    ct_view weights = product->unpacked ? product->weights.view : ct_pack(schedule, &packing, 4);
    int weights_step =
        product->unpacked ? product->weights.batch_stride : (int)ct_packed_size(&packing);
    int slices = count_slices(product, tile), splits = ct_count_splits(product, tile);
    // Unless the sums are split, the kernel takes any buffer for them and leaves it alone.
    ct_view partials = {.block = weights.block, .type = CT_PLAIN(CLEAT_FLOAT32)};
    if (splits > 1)
        partials = ct_add_scratch(schedule, CT_PLAIN(CLEAT_FLOAT32),
                                  &CLEAT_SHAPE(product->batch * splits * product->rows,
                                               (int)ct_round_up(product->columns, 4)));

    int index = schedule->steps.count;
    ct_step *step = ct_add_step(schedule, source, tile->vector);
    ct_define(step, "TILE_M", tile->rows);
    ct_define(step, "TILE_N", tile->columns);
    ct_define(step, "GROUP_M", tile->group_rows);
    ct_define(step, "GROUP_N", tile->group_columns);
    ct_define(step, "SLICE", tile->depth);
    ct_define_aligned(step, tile->vector, ct_left_is_aligned(product));
    ct_pass_product(schedule, step, product, &weights, weights_step, tile, whole);
    CT_PASS_INTS(step, ct_divide_up(product->columns, packing.width),
                 ct_divide_up(product->rows, ct_block_rows(tile)), slices,
                 ct_divide_up(slices, splits));
    ct_pass_output(step, "partials", &partials);
    CT_PASS_INTS(step, splits);
    step->group_size = ct_block_items(tile);
    step->fixed_group = true;
    step->item_count = ct_count_blocks(product, tile) * splits * step->group_size;
    step->work = (double)ct_count_blocks(product, tile) * ct_block_rows(tile) *
                 ct_block_columns(tile) * (product->depth + 8.0 * splits);
    if (splits > 1)
        ct_emit_finishing(schedule, product, &partials, splits);
    return schedule->status == CLEAT_OK ? &schedule->steps.items[index] : &schedule->spare_step;
}
