// The register tile for products of 8-bit tensors, on a GPU that multiplies four pairs of bytes at
// once. The weights are constant, and kernels/dot_steps.h has their layout.
#include "base/numbers.h"
#include "base/text.h"
#include "ops/pack.h"
#include "ops/register_tile.h"
#include "ops/rescale.h"

// Up to that depth, no partial sum of either sign outgrows 32 bits.
enum { WORD = 4, VECTOR = 4, MOST_DEPTH = 16384, GROUP_ROWS = 16, GROUP_COLUMNS = 4 };

// A transform. Each member of the batch becomes a row of totals, and a row for each four steps.
static void gather_words(const ct_matrix *source, int is_signed, const void *data, void *values) {
    size_t row = (size_t)source->columns * WORD, rows = (size_t)source->depth / WORD + 1;
    for (int batch = 0; batch < source->batch; batch++) {
        for (int column = 0; column < source->columns; column++) {
            int start =
                source->view.offset + batch * source->batch_stride + column * source->column_stride;
            const uint8_t *from = (const uint8_t *)data + start;
            uint8_t *to = (uint8_t *)values + (size_t)batch * rows * row + (size_t)column * WORD;
            int32_t total = 0;
            for (size_t k = 0; k < (size_t)source->depth; k++) {
                int byte = from[k * (size_t)source->depth_stride];
                to[(k / WORD + 1) * row + k % WORD] = (uint8_t)byte;
                total += is_signed && byte > INT8_MAX ? byte - 256 : byte;
            }
            memcpy(to, &total, WORD);
        }
    }
}

// Of what gather_words makes, as bytes. The view has no block yet.
static ct_packing packing_for(const ct_product *product, const ct_tile *tile) {
    int batch = product->weights.batch;
    int rows = product->depth / WORD + 1, row = product->columns * WORD;
    ct_view view = {CLEAT_SHAPE(batch, rows, row), 0, 0, row, product->weights.view.type};
    return (ct_packing){{view, batch, rows, row, rows * row, row, 1},
                        tile->columns * tile->group_columns * WORD,
                        rows};
}

static bool suits(const ct_schedule *schedule, const ct_product *product) {
    const ct_target *target = &schedule->target;
    const ct_view *weights = &product->weights.view;
    int64_t bytes = ct_saturating_product((int64_t)product->weights.batch * product->columns,
                                          (int64_t)product->depth + WORD);
    return target->byte_dot.name && (target->byte_dot.fast || target->every_tile) &&
           !target->family.cpu && ct_is_quantised_byte(&product->input) &&
           ct_is_quantised_byte(weights) && ct_is_dense(weights) &&
           schedule->blocks.items[weights->block].kind == CT_CONSTANT &&
           product->input_depth_stride == 1 && ct_left_is_aligned(product) && product->depth > 0 &&
           product->depth <= MOST_DEPTH && bytes <= CT_MAX_ELEMENTS;
}

// A run may move a caller's tensor by any multiple of four elements.
static bool has_wide_runs(const ct_schedule *schedule, const ct_product *product) {
    const ct_view *input = &product->input;
    int places = input->offset | input->row_stride | product->input_step | product->tap_channels;
    return places % (VECTOR * WORD) == 0 &&
           schedule->blocks.items[input->block].kind != CT_EXTERNAL;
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

void ct_propose_dot_tile(const ct_schedule *schedule, const ct_problem *problem,
                         ct_candidates *list) {
    static const int shapes[][2] = {{8, 8}, {4, 8}, {4, 4}, {2, 4}};
    const ct_target *target = &schedule->target;
    ct_product product = ct_product_of(problem);
    if (!suits(schedule, &product))
        return;
    for (int i = 0; i < CT_COUNT(shapes); i++) {
        ct_tile tile = {.rows = shapes[i][0],
                        .columns = shapes[i][1],
                        .vector = VECTOR,
                        .group_rows = GROUP_ROWS,
                        .group_columns = GROUP_COLUMNS};
        ct_packing packing = packing_for(&product, &tile);
        if ((target->every_tile || is_usual(schedule, &product, &tile)) &&
            ct_packing_fits(target, &packing))
            ct_offer(list, &tile, ct_register_tile_cost(target, &product, &tile), "%dx%d",
                     tile.rows, tile.columns);
    }
}

void ct_emit_dot_tile(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    ct_product product = ct_product_of(problem);
    const ct_view *weights = &product.weights.view;
    ct_packing packing = packing_for(&product, tile);
    ct_block words = schedule->blocks.items[weights->block];
    words.elements = 0;
    words.transform =
        (ct_transform){gather_words, product.weights, weights->type.dtype == CLEAT_INT8};
    packing.source.view.block = ct_add_block(schedule, &words, &packing.source.view.shape).block;

    ct_step *step = ct_add_register_tile(schedule, &product, &packing, tile);
    ct_define_word(step, "DOT", schedule->target.byte_dot.name);
    ct_define(step, "WIDE_RUNS", has_wide_runs(schedule, &product));
    ct_append(step->options, sizeof step->options, "%s", schedule->target.byte_dot.options);
}
