// Convolutions of images with up to four channels, on a GPU. The variant reads a tile's columns,
// and its rows as the neighbouring pixels of a work-item.
#include "base/numbers.h"
#include "kernel_sources.h"
#include "ops/epilogue.h"
#include "ops/pack.h"
#include "ops/product.h"
#include "ops/window.h"

#include <math.h>

// A panel's row is one cache line of floats.
enum { MOST_CHANNELS = 4, MOST_PIXELS = 8, VECTOR = 4, PANEL_WIDTH = 32 };

static ct_packing packing_for(const ct_product *product) {
    return (ct_packing){product->weights, PANEL_WIDTH, product->depth};
}

static int output_width(const ct_product *product) {
    return product->problem->output.shape.dims[CT_WIDTH];
}

// The kernel also works out where the pixels in the padding would be.
static bool offsets_fit(const ct_product *product) {
    int64_t pixels = ct_row_count(&product->input.shape) +
                     ct_window_span(product->window, (int64_t)output_width(product) + MOST_PIXELS);
    return ct_saturating_product(pixels, product->input.row_stride) <= INT32_MAX;
}

// In an image one pixel wide, no work-item has neighbours to share its loads. With very many
// filters, a local tile shares them further.
static bool suits(const ct_target *target, const ct_product *product) {
    enum { MANY_FILTERS = 128, LONGEST_UNROLLED_ROW = 64 };
    if (target->family.cpu || !product->window || product->batch > 1 || product->depth == 0 ||
        product->tap_channels > MOST_CHANNELS)
        return false;
    if (product->columns > MANY_FILTERS && !target->every_tile && ct_local_tiles(target).count > 0)
        return false;
    ct_packing packing = packing_for(product);
    return product->window->size[1] * product->tap_channels <= LONGEST_UNROLLED_ROW &&
           output_width(product) > 1 && offsets_fit(product) && ct_packing_fits(target, &packing);
}

// Instructions issued for one row of the window, spread over the work-items that can run at once.
static double estimate(const ct_target *target, const ct_product *product, const ct_tile *tile) {
    enum { VECTOR_LOAD = 2 };
    int taps = product->window->size[1], vectors = tile->columns / VECTOR;
    int passes = CT_MIN(taps, product->window->stride[1]);
    double pixels = (double)passes * tile->rows +
                    (taps - passes) * CT_MIN(tile->rows, product->window->dilation[1]);
    double lines = (double)product->rows / output_width(product);
    double tiles = lines * ct_divide_up(output_width(product), tile->rows) *
                   ct_divide_up(product->columns, tile->columns);
    double at_once = (double)target->compute_units * target->family.items_to_fill;
    return fmax(tiles / at_once, 1) * product->tap_channels *
           (pixels + taps * vectors * (tile->rows + VECTOR_LOAD));
}

static void offer(ct_candidates *list, const ct_tile *tile, double cost) {
    ct_offer(list, tile, cost, "%dx%d", tile->rows, tile->columns);
}

// Each geometry is a program for each tile, so all but the best tile are left to the tuner.
void ct_propose_first_layer(const ct_schedule *schedule, const ct_problem *problem,
                            ct_candidates *list) {
    static const int shapes[][2] = {{4, 4}, {2, 4}, {4, 8}, {8, 4}, {2, 8}, {8, 8}, {4, 16}};
    const ct_target *target = &schedule->target;
    ct_product product = ct_conv_product(problem);
    if (!suits(target, &product))
        return;
    ct_tile best = {0};
    double least = INFINITY;
    for (int i = 0; i < CT_COUNT(shapes); i++) {
        ct_tile tile = {.rows = shapes[i][0], .columns = shapes[i][1], .vector = VECTOR};
        double cost = estimate(target, &product, &tile);
        if (target->every_tile)
            offer(list, &tile, cost);
        if (cost < least && tile.rows * tile.columns <= target->family.most_sums) {
            best = tile;
            least = cost;
        }
    }
    offer(list, &best, least);
}

// The first tile of a line reaches furthest into the left padding, and the last into the right.
static void define_clear_places(ct_step *step, const ct_product *product, const ct_tile *tile) {
    const ct_window *window = product->window;
    int places = (int)ct_window_span(window, tile->rows), before = window->pad_before[1];
    int last = CT_MAX(output_width(product) - tile->rows, 0) * window->stride[1] - before;
    int end = product->input.shape.dims[CT_WIDTH] - last;
    ct_define(step, "CLEAR_START", CT_MIN(before, places));
    ct_define(step, "CLEAR_END", CT_MIN(CT_MAX(end, 0), places));
}

void ct_emit_first_layer(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    ct_product product = ct_prepare_product(schedule, problem, VECTOR);
    const ct_window *window = product.window;
    ct_packing packing = packing_for(&product);
    ct_view packed = ct_pack(schedule, &packing, VECTOR);
    ct_view input = ct_unscaled(problem->inputs), weights = ct_unscaled(&packed);

    ct_step *step = ct_add_step(schedule, &ct_first_layer_source, VECTOR);
    ct_define(step, "TILE_W", tile->rows);
    ct_define(step, "TILE_VECTORS", tile->columns / VECTOR);
    ct_define(step, "PANEL_WIDTH", PANEL_WIDTH);
    ct_define(step, "CHANNELS", product.tap_channels);
    ct_define(step, "PIXEL_STRIDE", input.row_stride);
    ct_define(step, "WINDOW_WIDTH", window->size[1]);
    ct_define(step, "STRIDE_X", window->stride[1]);
    ct_define(step, "DILATION_X", window->dilation[1]);
    define_clear_places(step, &product, tile);
    ct_define_aligned(step, VECTOR, ct_left_is_aligned(&product));
    ct_pass_grid(schedule, step, ct_divide_up(product.columns, tile->columns),
                 ct_divide_up(output_width(&product), tile->rows),
                 product.rows / output_width(&product),
                 (double)tile->rows * tile->columns * (product.depth + 8.0));
    ct_pass_tensor(step, "input", &input, CT_FLAT);
    ct_pass_tensor(step, "weights", &weights, CT_FLAT);
    ct_pass_epilogue(schedule, step, problem, VECTOR, product.columns % VECTOR == 0);
    ct_pass_window(step, window, problem);
    ct_pass_zeros(schedule, step, &product);
    CT_PASS_INTS(step, product.columns);
}
