// Winograd's 3 x 3 convolution: a batch of products, by one of GEMM's own candidates, between two
// transforms. kernels/winograd.h has the terms. The variant reads a tile's rows as the side of a
// square of outputs, and its depth as the place of that candidate among GEMM's.
#include "base/numbers.h"
#include "kernel_sources.h"
#include "ops/activation.h"
#include "ops/epilogue.h"
#include "ops/pack.h"
#include "ops/product.h"
#include "ops/window.h"
#include "ops/winograd_filter.h"

#include <math.h>

#define QUOTED(text) #text
#define TEXT_OF(macro) QUOTED(macro)

// With fewer channels the transforms outweigh the products, and so does their rounding.
enum { LEAST_CHANNELS = 8 };

typedef struct winograd {
    const ct_problem *problem;
    ct_product direct;
    int size, planes;
    int squares[2], patches; // Along each side of an image, and in all.
    int part;                // The patches that are transformed and multiplied at once.
} winograd;

// The products of one part. Its problem points into it.
typedef struct products {
    ct_operation operation;
    ct_view inputs[CT_PRODUCT_OPERANDS];
    ct_problem problem;
} products;

static double filter_floats(const winograd *w) {
    return (double)w->planes * w->direct.tap_channels * w->direct.columns;
}

static double patch_floats(const winograd *w) {
    return (double)w->planes * (w->direct.tap_channels + w->direct.columns);
}

// Parts bound the scratch memory, and on a CPU keep it in a cache. Each reads the whole filter, so
// none is smaller than that.
static winograd shape_for(const ct_target *target, const ct_problem *problem, int size) {
    enum { CPU_PART_FLOATS = 1 << 20, PART_FLOATS = 1 << 24 };
    const int *output = problem->output.shape.dims;
    winograd w = {problem,
                  ct_conv_product(problem),
                  size,
                  (size + 2) * (size + 2),
                  {ct_divide_up(output[CT_HEIGHT], size), ct_divide_up(output[CT_WIDTH], size)},
                  0,
                  0};
    w.patches = output[CT_BATCH] * w.squares[0] * w.squares[1];
    double floats = fmax(target->family.cpu ? CPU_PART_FLOATS : PART_FLOATS, filter_floats(&w));
    floats = fmin(floats, (double)target->max_buffer_size / sizeof(float));
    int most = (int)fmin(fmax(floats / patch_floats(&w), 1), w.patches);
    w.part = ct_divide_up(w.patches, ct_divide_up(w.patches, most));
    return w;
}

static void describe_products(const winograd *w, int patches, products *p) {
    int inputs = w->direct.tap_channels, outputs = w->direct.columns;
    bool transposed = w->direct.weights.depth_stride == 1;
    *p = (products){.operation = {.op = &ct_gemm_op,
                                  .activation = ct_no_activation(),
                                  .as.gemm = {.alpha = 1, .transpose_b = transposed}}};
    p->problem = (ct_problem){&p->operation, p->inputs, CT_PRODUCT_OPERANDS, {.block = 0}};
    p->inputs[CT_INPUT].shape = CLEAT_SHAPE(w->planes, patches, inputs);
    p->inputs[CT_WEIGHTS].shape = transposed ? CLEAT_SHAPE(w->planes, outputs, inputs)
                                             : CLEAT_SHAPE(w->planes, inputs, outputs);
    p->problem.output.shape = CLEAT_SHAPE(w->planes, patches, outputs);
    p->inputs[CT_INPUT].row_stride = inputs;
    p->inputs[CT_WEIGHTS].row_stride = transposed ? inputs : outputs;
    p->problem.output.row_stride = outputs;
}

// ---- Choosing ----

// In half precision, a transformed filter would lose too much to rounding. So would a window that
// lies mostly in the padding, since each output takes a share of its whole patch's rounding.
static bool applies(const ct_schedule *schedule, const ct_problem *problem) {
    const ct_window *window = &problem->operation->as.conv.window;
    const ct_view *filter = &problem->inputs[CT_WEIGHTS];
    for (int side = 0; side < 2; side++) {
        int before = window->pad_before[side];
        int after = problem->output.shape.dims[CT_HEIGHT + side] -
                    problem->inputs->shape.dims[CT_HEIGHT + side] + 2 - before;
        if (window->size[side] != 3 || window->stride[side] != 1 || window->dilation[side] != 1 ||
            before > 1 || after > 1)
            return false;
    }
    return problem->operation->as.conv.groups == 1 && ct_conv_product(problem).window &&
           schedule->blocks.items[filter->block].kind == CT_CONSTANT &&
           filter->type.dtype == CLEAT_FLOAT32 && ct_is_dense(filter) &&
           problem->inputs->type.dtype == CLEAT_FLOAT32 &&
           ct_row_length(&problem->inputs->shape) >= LEAST_CHANNELS &&
           ct_row_length(&problem->output.shape) >= LEAST_CHANNELS;
}

// Both are in the time of a multiply-add. A product overlaps its arithmetic with its reading.
static double direct_time(const ct_target *target, const ct_product *direct) {
    double filter = (double)direct->depth * direct->columns;
    return fmax(filter * direct->rows, filter * target->balance.filter_float);
}

static double winograd_time(const ct_target *target, const winograd *w) {
    const ct_balance *balance = &target->balance;
    int parts = ct_divide_up(w->patches, w->part);
    double arithmetic = filter_floats(w) * (double)ct_round_up(w->part, balance->rows);
    double reading = filter_floats(w) * balance->filter_float;
    double launches = 3.0 * target->compute_units * balance->launch;
    return parts * (hypot(arithmetic, reading) + launches +
                    2 * patch_floats(w) * w->part * balance->scratch_float);
}

// Transformed filters are up to four times as large. The first layers gain the most for each byte,
// so they are served until the plan's allowance is spent.
static bool is_affordable(const ct_schedule *schedule, const winograd *w) {
    double floats = filter_floats(w);
    for (int i = 0; i < schedule->blocks.count; i++) {
        const ct_block *block = &schedule->blocks.items[i];
        if (block->transform.make == ct_transform_filter && !block->packed_from)
            floats += (double)block->elements;
    }
    return floats * sizeof(float) <= (double)schedule->target.spare_memory;
}

static void offer(const ct_schedule *schedule, const winograd *w, double cost,
                  ct_candidates *list) {
    enum { TUNED_PRODUCTS = 4 };
    ct_schedule usual = *schedule;
    usual.target.every_tile = false;
    products p;
    ct_candidates inner;
    describe_products(w, w->part, &p);
    ct_list_candidates(&usual, &p.problem, &inner);
    // The last is generic, which would lose what the transforms gain.
    int count = CT_MIN(inner.count - 1, schedule->target.every_tile ? TUNED_PRODUCTS : 1);
    for (int i = 0; i < count; i++)
        ct_offer(list, &(ct_tile){.rows = w->size, .depth = i}, cost * (1 + 0.1 * i), "%d/%s",
                 w->size, inner.items[i].name);
}

void ct_propose_winograd(const ct_schedule *schedule, const ct_problem *problem,
                         ct_candidates *list) {
    const ct_target *target = &schedule->target;
    for (int size = 4; size >= 2 && applies(schedule, problem); size -= 2) {
        winograd w = shape_for(target, problem, size);
        double time = winograd_time(target, &w);
        bool fits = filter_floats(&w) <= CT_MAX_ELEMENTS &&
                    filter_floats(&w) * sizeof(float) <= (double)target->max_buffer_size;
        // The estimates are rough, so a small gain is left to the tuner.
        if (fits && (target->every_tile || time < 0.85 * direct_time(target, &w.direct)) &&
            is_affordable(schedule, &w))
            offer(schedule, &w, time, list);
    }
}

// ---- Emitting ----

// A GPU's work-item has registers for a patch of one channel.
static ct_step *add_transform(ct_schedule *schedule, const ct_source *source, const winograd *w,
                              int patches, int channels, int *vector) {
    const ct_target *target = &schedule->target;
    *vector = target->family.cpu ? ct_vector_widths(target, channels).widths[0] : 1;
    ct_step *step = ct_add_step(schedule, source, *vector);
    ct_define(step, "SIZE", w->size);
    ct_define_word(step, "NEAR", TEXT_OF(CT_WINOGRAD_NEAR));
    ct_define_word(step, "FAR", TEXT_OF(CT_WINOGRAD_FAR));
    ct_pass_grid(schedule, step, ct_divide_up(channels, *vector), patches, 1,
                 16.0 * w->planes * *vector);
    return step;
}

static void pass_patches(ct_step *step, const winograd *w, const ct_view *image, const int pad[2],
                         int first, int patches) {
    int channels = ct_row_length(&image->shape);
    ct_window window = {{w->size + 2, w->size + 2}, {w->size, w->size}, {1, 1}, {pad[0], pad[1]}};
    ct_problem patching = {.inputs = image,
                           .output.shape = CLEAT_SHAPE(1, w->squares[0], w->squares[1], 1)};
    ct_pass_window(step, &window, &patching);
    CT_PASS_INTS(step, first, patches * channels, channels, 0);
}

static void emit_input(ct_schedule *schedule, const winograd *w, const ct_view *planes, int first) {
    const ct_view *input = w->problem->inputs;
    int patches = planes->shape.dims[1], vector;
    ct_step *step = add_transform(schedule, &ct_winograd_in_source, w, patches,
                                  w->direct.tap_channels, &vector);
    ct_pass_input(step, "input", input);
    ct_pass_tensor(step, "planes", planes, CT_WRITTEN | CT_FLAT);
    pass_patches(step, w, input, w->direct.window->pad_before, first, patches);
}

static void emit_output(ct_schedule *schedule, const winograd *w, const ct_view *planes,
                        int first) {
    int patches = planes->shape.dims[1], vector;
    ct_step *step =
        add_transform(schedule, &ct_winograd_out_source, w, patches, w->direct.columns, &vector);
    ct_pass_tensor(step, "planes", planes, CT_FLAT);
    ct_pass_overlapping_epilogue(schedule, step, w->problem, vector);
    pass_patches(step, w, &w->problem->output, (int[]){0, 0}, first, patches);
}

void ct_emit_winograd(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    winograd w = shape_for(&schedule->target, problem, tile->rows);
    products p;
    ct_candidates inner;
    describe_products(&w, w.part, &p);
    ct_list_candidates(schedule, &p.problem, &inner);
    const ct_candidate *multiply = &inner.items[tile->depth];

    ct_transform transform = {ct_transform_filter, w.direct.weights, w.size};
    int filter = ct_add_transformed(schedule, &transform, &p.inputs[CT_WEIGHTS].shape);
    int before = ct_add_scratch(schedule, CT_PLAIN(CLEAT_FLOAT32), &p.inputs->shape).block;
    int after = ct_add_scratch(schedule, CT_PLAIN(CLEAT_FLOAT32), &p.problem.output.shape).block;
    for (int left = w.patches; left > 0; left -= w.part) {
        describe_products(&w, CT_MIN(w.part, left), &p);
        p.inputs[CT_INPUT].block = before;
        p.inputs[CT_WEIGHTS].block = filter;
        p.problem.output.block = after;
        emit_input(schedule, &w, p.inputs, w.patches - left);
        multiply->variant->emit(schedule, &p.problem, &multiply->tile);
        emit_output(schedule, &w, &p.problem.output, w.patches - left);
    }
}
