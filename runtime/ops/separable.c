#include "ops/separable.h"

#include "base/numbers.h"
#include "kernel_sources.h"
#include "ops/activation.h"
#include "ops/depthwise.h"
#include "ops/epilogue.h"
#include "ops/pack.h"
#include "ops/window.h"

// A cell's tiles come in threes, whose pixels fill register tiles of 4 or 6 rows. It keeps about
// USUAL_FLOATS, which leaves room in a first-level cache, and reads all the pointwise weights,
// which must stay in the second.
enum {
    TILE_PIXELS = 4,
    LEAST_TILES = 3,
    USUAL_FLOATS = 4096,
    MOST_CHANNELS = 1024,
    MOST_WEIGHTS = 1 << 16
};

// The rest of the operation is the pointwise convolution's.
typedef struct parameters {
    ct_window window;
    ct_activation activation;
    cleat_filter_layout depthwise_layout, pointwise_layout;
} parameters;

// The two convolutions. Their problems point into it.
typedef struct pair {
    ct_operation operations[2];
    ct_view inputs[2][CT_PRODUCT_OPERANDS];
    ct_problem depthwise, pointwise;
} pair;

bool ct_separable_wins(const ct_target *target, const ct_operation *depthwise,
                       const cleat_shape *between, int outputs) {
    const ct_window *window = &depthwise->as.conv.window;
    int channels = ct_row_length(between);
    return target->family.cpu && ct_is_clamp(&depthwise->activation) &&
           ct_depthwise_unrolls(window, TILE_PIXELS) && channels >= target->vector &&
           channels <= MOST_CHANNELS && outputs <= MOST_WEIGHTS / channels;
}

ct_operation ct_join_separable(const ct_operation *depthwise, const ct_operation *pointwise) {
    parameters own = {depthwise->as.conv.window, depthwise->activation, depthwise->as.conv.layout,
                      pointwise->as.conv.layout};
    ct_operation joined = *pointwise;
    joined.op = &ct_separable_op;
    CT_SET_OWN(&joined, &own);
    return joined;
}

ct_window ct_separable_window(const ct_operation *operation) {
    parameters own;
    CT_GET_OWN(operation, &own);
    return own.window;
}

static void split(const ct_problem *problem, pair *p) {
    parameters own;
    CT_GET_OWN(problem->operation, &own);
    int channels = ct_row_length(&problem->inputs->shape);
    ct_view between = {.shape = problem->output.shape, .row_stride = channels};
    between.shape.dims[CT_CHANNELS] = channels;
    *p = (pair){.operations = {{.op = &ct_conv2d_op,
                                .activation = own.activation,
                                .as.conv = {own.window, channels, own.depthwise_layout}},
                               *problem->operation},
                .inputs = {{problem->inputs[CT_INPUT], problem->inputs[CT_DEPTHWISE_WEIGHTS],
                            problem->inputs[CT_DEPTHWISE_BIAS]}}};
    ct_operation *pointwise = &p->operations[1];
    pointwise->op = &ct_conv2d_op;
    pointwise->as.conv.window = (ct_window){{1, 1}, {1, 1}, {1, 1}, {0, 0}};
    pointwise->as.conv.groups = 1;
    pointwise->as.conv.layout = own.pointwise_layout;
    memcpy(p->inputs[1], problem->inputs, sizeof p->inputs[1]);
    p->inputs[1][CT_INPUT] = between;
    p->depthwise = (ct_problem){p->operations, p->inputs[0], CT_PRODUCT_OPERANDS, between};
    p->pointwise = (ct_problem){pointwise, p->inputs[1], CT_PRODUCT_OPERANDS, problem->output};
}

static double flops(const ct_problem *problem) {
    pair p;
    split(problem, &p);
    return ct_product_flops(&p.depthwise) + ct_product_flops(&p.pointwise);
}

static void propose_fused(const ct_schedule *schedule, const ct_problem *problem,
                          ct_candidates *list) {
    pair p;
    ct_candidates tiles;
    split(problem, &p);
    ct_list_candidates(schedule, &p.pointwise, &tiles);
    for (const ct_candidate *c = tiles.items; c < tiles.items + tiles.count; c++)
        if (c->variant->emit == ct_emit_register_tile && c->tile.vector == schedule->target.vector)
            ct_offer(list,
                     &(ct_tile){.rows = c->tile.rows,
                                .columns = c->tile.columns,
                                .vector = c->tile.vector},
                     c->cost, "%dx%dv%d", c->tile.rows, c->tile.columns, c->tile.vector);
}

static void emit_fused(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    pair p;
    split(problem, &p);
    ct_product first = ct_conv_product(&p.depthwise), second = ct_conv_product(&p.pointwise);
    const int *output = problem->output.shape.dims;
    int channels = second.depth, vector = tile->vector;
    ct_packing taps = ct_depthwise_packing(&first, vector);
    ct_view weights = ct_pack(schedule, &taps, vector);
    ct_view panels =
        ct_pack(schedule, &(ct_packing){second.weights, tile->columns, channels}, vector);
    ct_view shifts = p.inputs[0][CT_BIAS].block
                         ? p.inputs[0][CT_BIAS]
                         : ct_zeros(schedule, CT_PLAIN(CLEAT_FLOAT32), channels);
    int tiles = output[CT_BATCH] * output[CT_HEIGHT] * ct_divide_up(output[CT_WIDTH], TILE_PIXELS);
    int most = CT_MIN(USUAL_FLOATS / channels / TILE_PIXELS,
                      ct_divide_up(tiles, 4 * schedule->target.compute_units));
    int run = CT_MAX(most / LEAST_TILES, 1) * LEAST_TILES;

    ct_step *step = ct_add_step(schedule, &ct_separable_source, vector);
    ct_define_depthwise(step, &first, TILE_PIXELS);
    ct_define(step, "TILE_M", tile->rows);
    ct_define(step, "TILE_VECTORS", tile->columns / vector);
    ct_define(step, "STAGED", LEAST_TILES * TILE_PIXELS * MOST_CHANNELS);
    ct_pass_grid(schedule, step, ct_divide_up(tiles, run), 1, 1,
                 (double)run * TILE_PIXELS * channels * (4.0 * first.depth + second.columns));
    ct_pass_input(step, "input", problem->inputs);
    ct_pass_input(step, "weights", &weights);
    ct_pass_tensor(step, "shifts", &shifts, CT_FLAT);
    CT_PASS_FLOATS(step, p.operations->activation.parameters[0],
                   p.operations->activation.parameters[1]);
    ct_pass_tensor(step, "panels", &panels, CT_FLAT);
    ct_pass_epilogue(schedule, step, &p.pointwise, vector, second.columns % vector == 0);
    ct_pass_window(step, first.window, &p.depthwise);
    CT_PASS_INTS(step, channels, second.columns, run, tiles);
}

static void propose_apart(const ct_schedule *schedule, const ct_problem *problem,
                          ct_candidates *list) {
    (void)problem;
    ct_offer(list, &(ct_tile){.vector = schedule->target.vector}, 0, "v%d",
             schedule->target.vector);
}

// Each convolution by its own best candidate, or for scalars by its generic one.
static void emit_apart(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    pair p;
    split(problem, &p);
    p.depthwise.output =
        ct_add_scratch(schedule, CT_PLAIN(CLEAT_FLOAT32), &p.depthwise.output.shape);
    p.inputs[1][CT_INPUT] = p.depthwise.output;
    const ct_problem *both[] = {&p.depthwise, &p.pointwise};
    for (int i = 0; i < 2; i++) {
        ct_candidates list;
        ct_list_candidates(schedule, both[i], &list);
        const ct_candidate *chosen = &list.items[tile->vector > 1 ? 0 : list.count - 1];
        chosen->variant->emit(schedule, both[i], &chosen->tile);
    }
}

static const ct_variant variants[] = {
    {"fused", propose_fused, emit_fused},
    {"apart", propose_apart, emit_apart},
    {"generic", NULL, emit_apart},
};

const ct_operator ct_separable_op = {.name = "separable", .variants = variants, .flops = flops};
