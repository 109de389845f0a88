// Products with so few rows or columns that packing would cost more than it saves. The variant
// reads a tile's vector, its columns and its work-group.
#include "base/numbers.h"
#include "kernel_sources.h"
#include "ops/product.h"

enum { FEW = 3 };

static bool contiguous_along_depth(const ct_product *product) {
    return product->weights.depth_stride == 1;
}

// The name gives the work-items that share a sum, and the columns that they and their group make.
static void offer(ct_candidates *list, const ct_product *product, ct_tile tile, int vector,
                  int vectors) {
    tile.vector = vector;
    tile.columns = vector * vectors;
    ct_offer(list, &tile, 0, "%s%dx%dv%d", contiguous_along_depth(product) ? "dot" : "",
             tile.group_rows, tile.columns * CT_MAX(tile.group_columns, 1), vector);
}

// A large GPU may have compute units for several times the family's lanes.
static bool wants_more_lanes(const ct_target *target, const ct_product *product, int lanes) {
    double cells = (double)product->batch * product->rows * ct_divide_up(product->columns, 4);
    return target->family.core.units && product->depth >= 32 * lanes &&
           4 * cells * lanes <= (double)target->compute_units * target->family.items_to_fill;
}

void ct_propose_matvec(const ct_schedule *schedule, const ct_problem *problem,
                       ct_candidates *list) {
    const ct_target *target = &schedule->target;
    const ct_defaults *family = &target->family;
    ct_product product = ct_product_of(problem);
    bool dots = contiguous_along_depth(&product);
    bool thin = product.rows <= FEW || (dots && product.columns == 1 && product.depth >= 64);
    if (product.window || !thin || !ct_left_rows_possible(target, &product))
        return;
    ct_tile shared = dots ? (ct_tile){.group_rows = family->reduction_lanes, .group_columns = 1}
                          : family->strided_lanes;
    ct_tile more = {.group_rows = 4 * shared.group_rows, .group_columns = dots ? 1 : 4};
    if (wants_more_lanes(target, &product, shared.group_rows))
        offer(list, &product, more, 4, 1);
    if (shared.group_rows > 1 && product.depth >= shared.group_rows * (dots ? 2 : 4))
        offer(list, &product, shared, 4, 1);
    for (int lanes = 8;
         target->every_tile && !family->cpu && lanes <= CT_MIN(product.depth / 2, 256); lanes *= 2)
        offer(list, &product, (ct_tile){.group_rows = lanes, .group_columns = shared.group_columns},
              4, 1);

    // A thread takes a few cache lines of each row, because the rows lie far apart.
    ct_tile alone = {.group_rows = 1};
    ct_widths choice = ct_vector_widths(target, 16);
    for (const int *width = choice.widths; *width; width++)
        offer(list, &product, alone, *width, family->cpu && !dots ? 64 / *width : 1);
}

void ct_emit_matvec(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    ct_product product = ct_prepare_product(schedule, problem, tile->vector);
    ct_make_left_rows(schedule, &product, tile->vector);
    bool dots = contiguous_along_depth(&product);
    const ct_matrix *matrix = &product.weights;
    ct_view weights = matrix->view;
    weights.row_stride = dots ? matrix->column_stride : matrix->depth_stride;
    bool aligned = (weights.offset | weights.row_stride | matrix->batch_stride) % 4 == 0;
    int row_cells = ct_divide_up(product.columns, tile->columns);
    int cells = row_cells * product.rows * product.batch;

    ct_step *step = ct_add_step(schedule, &ct_matvec_source, tile->vector);
    ct_define(step, "DOTS", dots);
    ct_define(step, "TILE_VECTORS", tile->columns / tile->vector);
    ct_define_aligned(step, tile->vector, dots && aligned && ct_left_is_aligned(&product));
    ct_share_cells(schedule, step, tile, cells, 8.0 * tile->columns * product.depth);
    ct_pass_product(schedule, step, &product, &weights, matrix->batch_stride, tile,
                    dots || aligned || tile->vector != 4);
    CT_PASS_INTS(step, row_cells, cells);
}
