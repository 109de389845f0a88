// The variants here read a tile as blocks.h does, but a block is one work-item's.
#include "ops/outer.h"

#include "base/numbers.h"
#include "kernel_sources.h"
#include "ops/blocks.h"
#include "ops/register_tile.h"
#include "ops/window.h"

#include <math.h>

bool ct_is_float_outer(const ct_problem *problem) {
    const ct_operation *operation = problem->operation;
    const ct_view *factors = problem->inputs;
    if (operation->op == &ct_gemm_op &&
        (!operation->as.gemm.transpose_a || operation->as.gemm.transpose_b ||
         operation->as.gemm.alpha == 0))
        return false;
    return factors[CT_INPUT].type.dtype == CLEAT_FLOAT32 &&
           factors[CT_WEIGHTS].type.dtype == CLEAT_FLOAT32 &&
           ct_elements(&factors[CT_INPUT].shape) > 0;
}

static ct_outer describe_gemm(const ct_problem *problem) {
    ct_outer outer = {
        ct_gemm_product(problem), {{1, 1}, {1, 1}, {1, 1}, {0, 0}}, {.block = 0}, {.block = 0}};
    ct_product *product = &outer.product;
    product->input.row_stride = product->input_depth_stride;
    product->tap_channels = product->rows;
    outer.image.shape = outer.steps.shape = CLEAT_SHAPE(1, 1, product->depth, 1);
    return outer;
}

static ct_outer describe_filter_gradient(const ct_problem *problem) {
    const ct_view *image = &problem->inputs[CT_INPUT], *steps = &problem->inputs[CT_WEIGHTS];
    int groups = problem->operation->as.conv.groups;
    int channels = ct_row_length(&image->shape) / groups;
    int columns = ct_row_length(&steps->shape) / groups, depth = ct_row_count(&steps->shape);
    ct_product product = {
        .problem = problem,
        .batch = groups,
        .rows = ct_row_count(&problem->output.shape),
        .columns = columns,
        .depth = depth,
        .tap_channels = channels,
        .input = *image,
        .input_step = groups > 1 ? channels : 0,
        .weights = {*steps, groups, depth, columns, groups > 1 ? columns : 0, steps->row_stride, 1},
        .column_step = columns,
    };
    return (ct_outer){product, problem->operation->as.conv.window, *image, *steps};
}

ct_outer ct_outer_of(const ct_problem *problem) {
    ct_outer outer = problem->operation->op == &ct_gemm_op ? describe_gemm(problem)
                                                           : describe_filter_gradient(problem);
    outer.product.unpacked = true;
    return outer;
}

ct_step *ct_emit_outer(ct_schedule *schedule, const ct_source *source, const ct_outer *outer,
                       const ct_tile *tile) {
    const ct_product *product = &outer->product;
    const ct_matrix *right = &product->weights;
    bool aligned = (right->view.offset | right->depth_stride | right->batch_stride) % 4 == 0;
    ct_step *step = ct_emit_blocks(schedule, source, product, tile, aligned || tile->vector != 4);
    uint32_t reciprocals[4];
    ct_find_reciprocal(outer->steps.shape.dims[CT_WIDTH], reciprocals);
    ct_find_reciprocal(outer->steps.shape.dims[CT_HEIGHT], reciprocals + 2);
    CT_PASS_INTS(step, product->batch * ct_count_splits(product, tile));
    ct_pass_window(step, &outer->window,
                   &(ct_problem){.inputs = &outer->image, .output = outer->steps});
    ct_pass_numbers(step, reciprocals, sizeof reciprocals);
    return step;
}

// ---- A block for each work-item ----

// Enough to make `items` of them, and to keep each one's sums short, within the memory for the
// parts.
static int splits_for(const ct_target *target, const ct_product *product, const ct_tile *tile,
                      double items, int most_steps) {
    enum { LEAST_STEPS = 64, MOST_FLOATS = 1 << 22 };
    double outputs = (double)product->batch * product->rows * (product->columns + 3.0);
    double wanted = fmax(items / (double)ct_count_blocks(product, tile),
                         ceil((double)product->depth / most_steps));
    double bytes = fmin((double)target->max_buffer_size, fmax((double)target->spare_memory, 1e6));
    double room = fmin(MOST_FLOATS, bytes / sizeof(float)) / outputs;
    return (int)fmax(fmin(fmin(wanted, room), (double)product->depth / LEAST_STEPS), 1);
}

static ct_step *emit_alone(ct_schedule *schedule, const ct_source *source, const ct_outer *outer,
                           const ct_tile *tile) {
    ct_step *step = ct_emit_outer(schedule, source, outer, tile);
    step->item_count /= ct_block_items(tile);
    step->group_size = schedule->target.family.group_size;
    step->fixed_group = false;
    return step;
}

// Staging takes more private memory than a GPU has, should the family be forced onto one.
static bool can_stage(const ct_target *target) {
    return target->family.cpu && target->context->device.has_stack;
}

void ct_propose_outer_staged(const ct_schedule *schedule, const ct_problem *problem,
                             ct_candidates *list) {
    enum { BLOCK_ROWS = 192, BLOCK_COLUMNS = 128, SLICE = 128, BLOCKS_FOR_EACH_CORE = 8 };
    const ct_target *target = &schedule->target;
    if (!can_stage(target) || !ct_is_float_outer(problem))
        return;
    ct_product product = ct_outer_of(problem).product;
    ct_tiles tiles = ct_register_tiles(target);
    ct_tile best = {0};
    double least = INFINITY;
    for (ct_tile *tile = tiles.items; tile < tiles.items + tiles.count; tile++) {
        double cost = ct_register_tile_cost(target, &product, tile);
        tile->depth = SLICE;
        tile->group_rows = BLOCK_ROWS / tile->rows;
        tile->group_columns = BLOCK_COLUMNS / tile->columns;
        tile->splits = splits_for(target, &product, tile,
                                  BLOCKS_FOR_EACH_CORE * (double)target->compute_units, INT32_MAX);
        if (target->every_tile)
            ct_offer(list, tile, cost, "%dx%dv%d", tile->rows, tile->columns, tile->vector);
        if (cost < least)
            least = cost, best = *tile;
    }
    ct_offer(list, &best, least, "%dx%dv%d", best.rows, best.columns, best.vector);
}

void ct_emit_outer_staged(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    ct_outer outer = ct_outer_of(problem);
    const ct_view *input = problem->inputs;
    ct_step *step = emit_alone(schedule, &ct_outer_staged_source, &outer, tile);
    CT_PASS_INTS(step, (ct_row_count(&input->shape) - 1) * input->row_stride +
                           ct_row_length(&input->shape));
}

static ct_tile register_tile(const ct_target *target, const ct_product *product, int vector,
                             double fills) {
    enum { SLICE = 16, MOST_STEPS = 4096 };
    ct_tile tile = {CT_TILE(4, vector, vector, SLICE, 1, 1)};
    tile.splits =
        splits_for(target, product, &tile,
                   fills * target->compute_units * target->family.items_to_fill, MOST_STEPS);
    return tile;
}

void ct_propose_outer_register(const ct_schedule *schedule, const ct_problem *problem,
                               ct_candidates *list) {
    const ct_target *target = &schedule->target;
    if (!ct_is_float_outer(problem) || can_stage(target))
        return;
    ct_product product = ct_outer_of(problem).product;
    for (int fills = 4; fills <= (target->every_tile ? 64 : 4); fills *= 4) {
        ct_tile tile = register_tile(target, &product, 4, fills);
        ct_offer(list, &tile, 0, "4x4s%d", tile.splits);
    }
}

void ct_emit_outer_register(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    ct_outer outer = ct_outer_of(problem);
    // Without a larger tile's reuse, each multiply-add waits for its share of the loads.
    emit_alone(schedule, &ct_outer_register_source, &outer, tile)->work *=
        tile->vector == 1 ? 6 : 2;
}

void ct_emit_generic_outer(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    ct_product product = ct_outer_of(problem).product;
    ct_tile scalars = register_tile(&schedule->target, &product, tile->vector, 4);
    ct_emit_outer_register(schedule, problem, &scalars);
}
