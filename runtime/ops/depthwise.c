// Convolutions in which each output channel reads one input channel. The variant reads a tile's
// vector, and its rows as the pixels of a work-item.
#include "ops/depthwise.h"

#include "base/numbers.h"
#include "kernel_sources.h"
#include "ops/epilogue.h"
#include "ops/pack.h"
#include "ops/window.h"

// The kernel unrolls the input columns that a tile spans; past this, tiles are single pixels.
enum { LONGEST_SPAN = 32, LONGEST_WINDOW = 128 };

bool ct_depthwise_unrolls(const ct_window *window, int pixels) {
    return ct_window_span(window, pixels) <= LONGEST_SPAN;
}

ct_packing ct_depthwise_packing(const ct_product *product, int vector) {
    ct_matrix taps = product->weights;
    taps.columns *= taps.batch;
    taps.batch = 1;
    return (ct_packing){taps, (int)ct_round_up(taps.columns, vector), taps.depth};
}

static void propose_pixels(const ct_schedule *schedule, const ct_problem *problem, int pixels,
                           ct_candidates *list) {
    const ct_window *window = &problem->operation->as.conv.window;
    ct_product product = ct_conv_product(problem);
    ct_packing packing = ct_depthwise_packing(&product, 16);
    // One input channel with many filters is an ordinary convolution, which tiles do better.
    if (product.tap_channels != 1 || (product.batch == 1 && product.columns > 1) ||
        ct_window_span(window, 1) > LONGEST_WINDOW || !ct_packing_fits(&schedule->target, &packing))
        return;
    while (pixels > 1 && !ct_depthwise_unrolls(window, pixels))
        pixels /= 2;
    ct_widths choice = ct_vector_widths(&schedule->target, packing.source.columns);
    if (choice.widths[0] == 0)
        choice.widths[0] = 1;
    for (const int *width = choice.widths; *width; width++)
        ct_offer(list, &(ct_tile){.rows = pixels, .vector = *width},
                 ct_vector_cost(&schedule->target, packing.source.columns, *width), "%dv%d", pixels,
                 *width);
}

// A GPU's compiler loads a whole row of the window before it uses any, in vectors of four. An
// eighth of the registers is left for addresses.
static bool outgrows_registers(const ct_defaults *family, const ct_window *window, int pixels) {
    int registers = 4 * family->most_sums;
    return !family->cpu && 4 * (pixels + window->size[1] + ct_window_span(window, pixels)) >
                               registers - registers / 8;
}

void ct_propose_depthwise(const ct_schedule *schedule, const ct_problem *problem,
                          ct_candidates *list) {
    enum { MOST_PIXELS = 8 };
    const ct_defaults *family = &schedule->target.family;
    int usual = family->depthwise_pixels;
    while (usual > 1 && outgrows_registers(family, &problem->operation->as.conv.window, usual))
        usual /= 2;
    propose_pixels(schedule, problem, usual, list);
    for (int pixels = MOST_PIXELS; schedule->target.every_tile && pixels > 0; pixels /= 2)
        propose_pixels(schedule, problem, pixels, list);
}

void ct_define_depthwise(ct_step *step, const ct_product *product, int pixels) {
    const ct_window *window = product->window;
    ct_define(step, "TILE_W", pixels);
    ct_define(step, "WINDOW_HEIGHT", window->size[0]);
    ct_define(step, "WINDOW_WIDTH", window->size[1]);
    ct_define(step, "STRIDE_X", window->stride[1]);
    ct_define(step, "DILATION_X", window->dilation[1]);
    ct_define(step, "MULTIPLIER", product->columns);
}

void ct_emit_depthwise(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    const ct_window *window = &problem->operation->as.conv.window;
    const int *output = problem->output.shape.dims;
    int channels = output[CT_CHANNELS], vector = tile->vector;
    ct_product product = ct_prepare_product(schedule, problem, vector);
    ct_packing packing = ct_depthwise_packing(&product, vector);
    ct_view packed = ct_pack(schedule, &packing, vector);
    ct_view input = ct_unscaled(problem->inputs), weights = ct_unscaled(&packed);

    ct_step *step = ct_add_step(schedule, &ct_depthwise_source, vector);
    ct_define_depthwise(step, &product, tile->rows);
    ct_define_aligned(step, vector, channels % 4 == 0 && ct_is_aligned(problem->inputs));
    ct_pass_grid(schedule, step, ct_divide_up(channels, vector),
                 ct_divide_up(output[CT_WIDTH], tile->rows), output[CT_BATCH] * output[CT_HEIGHT],
                 4.0 * tile->rows * vector * product.depth);
    ct_pass_input(step, "input", &input);
    ct_pass_input(step, "weights", &weights);
    ct_pass_overlapping_epilogue(schedule, step, problem, vector);
    ct_pass_window(step, window, problem);
    CT_PASS_INTS(step, channels);
}
