// The register tile for products of 8-bit tensors, with exact sums. A GPU multiplies four pairs of
// bytes at once, and a CPU two. The weights are constant, and kernels/dot_steps.h and
// kernels/pair_steps.h have their layouts.
#include "base/numbers.h"
#include "base/text.h"
#include "ops/pack.h"
#include "ops/register_tile.h"
#include "ops/rescale.h"

#include <stdlib.h>

// Up to that depth, no partial sum of either sign outgrows 32 bits.
enum { PAIR = 2, WORD = 4, VECTOR = 4, MOST_DEPTH = 16384 };

// The steps of a column that lie side by side.
static int steps_together(const ct_target *target) {
    return target->family.cpu ? PAIR : WORD;
}

// Words follow a row of the columns' totals.
static int gathered_rows(int depth, int steps) {
    return depth / steps + (steps == WORD);
}

// A transform. `size` is the steps together, and is negative for signed bytes.
static void gather_steps(const ct_matrix *source, int size, const void *data, void *values) {
    int steps = abs(size), rows = gathered_rows(source->depth, steps);
    size_t row = (size_t)source->columns * (size_t)steps;
    for (int batch = 0; batch < source->batch; batch++) {
        for (int column = 0; column < source->columns; column++) {
            int start =
                source->view.offset + batch * source->batch_stride + column * source->column_stride;
            const uint8_t *from = (const uint8_t *)data + start;
            uint8_t *top =
                (uint8_t *)values + (size_t)(batch * rows) * row + (size_t)(column * steps);
            uint8_t *to = steps == WORD ? top + row : top;
            int32_t total = 0;
            for (size_t k = 0; k < (size_t)source->depth; k += (size_t)steps, to += row) {
                for (size_t i = 0; i < (size_t)steps; i++) {
                    to[i] = from[(k + i) * (size_t)source->depth_stride];
                    total += size < 0 && to[i] > INT8_MAX ? to[i] - 256 : to[i];
                }
            }
            if (steps == WORD)
                memcpy(top, &total, WORD);
        }
    }
}

// Of what gather_steps makes, as bytes. The view has no block yet.
static ct_packing packing_for(const ct_target *target, const ct_product *product,
                              const ct_tile *tile) {
    int batch = product->weights.batch, steps = steps_together(target);
    int rows = gathered_rows(product->depth, steps), row = product->columns * steps;
    ct_view view = {CLEAT_SHAPE(batch, rows, row), 0, 0, row, product->weights.view.type};
    return (ct_packing){{view, batch, rows, row, rows * row, row, 1},
                        tile->columns * tile->group_columns * steps,
                        rows};
}

static bool has_instruction(const ct_target *target, const ct_product *product) {
    return target->byte_dot.name && (target->byte_dot.fast || target->every_tile) &&
           (target->family.cpu ? product->tap_channels % 8 == 0 : ct_left_is_aligned(product));
}

static bool suits(const ct_schedule *schedule, const ct_product *product) {
    const ct_view *weights = &product->weights.view;
    int64_t bytes = ct_saturating_product((int64_t)product->weights.batch * product->columns,
                                          (int64_t)product->depth + WORD);
    return has_instruction(&schedule->target, product) && ct_is_quantised_byte(&product->input) &&
           ct_is_quantised_byte(weights) && ct_is_dense(weights) &&
           schedule->blocks.items[weights->block].kind == CT_CONSTANT &&
           product->input_depth_stride == 1 && product->depth > 0 && product->depth <= MOST_DEPTH &&
           bytes <= CT_MAX_ELEMENTS;
}

// A run may move a caller's tensor by any multiple of four elements.
static bool has_wide_runs(const ct_schedule *schedule, const ct_product *product) {
    const ct_view *input = &product->input;
    int places = input->offset | input->row_stride | product->input_step | product->tap_channels;
    return places % (VECTOR * WORD) == 0 &&
           (schedule->target.fixed_offsets ||
            schedule->blocks.items[input->block].kind != CT_EXTERNAL);
}

// Where there is local memory, a small tile or narrow loads would not beat it, and a large tile
// must fill the device, as it cannot split its sums.
static bool is_usual(const ct_schedule *schedule, const ct_product *product, const ct_tile *tile) {
    enum { LEAST_SUMS = 32 };
    const ct_target *target = &schedule->target;
    int sums = tile->rows * tile->columns;
    double items = (double)product->batch * product->rows * product->columns / sums;
    return sums <= target->family.most_sums &&
           (ct_local_tiles(target).count == 0 ||
            (sums >= LEAST_SUMS && has_wide_runs(schedule, product) &&
             items >= (double)target->compute_units * target->family.items_to_fill));
}

// The family's float tiles that leave a register for a product, as well as one for a left factor.
static ct_tiles cpu_tiles(const ct_target *target) {
    ct_tiles tiles = {.count = 0};
    for (const ct_tile *tile = target->family.register_tiles; tile->rows; tile++) {
        int registers = (tile->rows + 1) * tile->columns / tile->vector + 2;
        if (tile->vector >= 8 && registers <= ct_cpu_registers(tile->vector))
            tiles.items[tiles.count++] = *tile;
    }
    return tiles;
}

static ct_tiles gpu_tiles(const ct_schedule *schedule, const ct_product *product) {
    static const int shapes[][2] = {{8, 8}, {4, 8}, {4, 4}, {2, 4}};
    ct_tiles tiles = {.count = 0};
    for (int i = 0; i < CT_COUNT(shapes); i++) {
        ct_tile tile = {CT_TILE(shapes[i][0], shapes[i][1], VECTOR, WORD, 16, 4)};
        if (schedule->target.every_tile || is_usual(schedule, product, &tile))
            tiles.items[tiles.count++] = tile;
    }
    return tiles;
}

void ct_propose_dot_tile(const ct_schedule *schedule, const ct_problem *problem,
                         ct_candidates *list) {
    const ct_target *target = &schedule->target;
    ct_product product = ct_product_of(problem);
    if (!suits(schedule, &product))
        return;
    ct_tiles tiles = target->family.cpu ? cpu_tiles(target) : gpu_tiles(schedule, &product);
    for (const ct_tile *tile = tiles.items; tile < tiles.items + tiles.count; tile++) {
        ct_packing packing = packing_for(target, &product, tile);
        if (ct_packing_fits(target, &packing))
            ct_offer(list, tile, ct_register_tile_cost(target, &product, tile), "%dx%dv%d",
                     tile->rows, tile->columns, tile->vector);
    }
}

void ct_emit_dot_tile(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    const ct_target *target = &schedule->target;
    ct_product product = ct_product_of(problem);
    ct_packing packing = packing_for(target, &product, tile);
    int sign = product.weights.view.type.dtype == CLEAT_INT8 ? -1 : 1;
    ct_transform gather = {gather_steps, product.weights, sign * steps_together(target), NULL};
    packing.source.view.block = ct_add_transformed(schedule, &gather, &packing.source.view.shape);

    ct_step *step = ct_add_register_tile(schedule, &product, &packing, tile);
    ct_define_word(step, "DOT", target->byte_dot.name);
    if (!target->family.cpu)
        ct_define(step, "WIDE_RUNS", has_wide_runs(schedule, &product));
    ct_append(step->options, sizeof step->options, "%s", target->byte_dot.options);
}
