// The depthwise variant reads a tile's vector and its splits.
#include "ops/filter_gradient.h"

#include "base/numbers.h"
#include "kernel_sources.h"
#include "ops/depthwise.h"
#include "ops/outer.h"
#include "ops/window.h"

#include <math.h>

static int count_lines(const ct_problem *problem) {
    return ct_product_of_dims(&problem->inputs[CT_WEIGHTS].shape, CT_BATCH, CT_WIDTH);
}

// On a CPU, a part stays in a core's cache while all its cells read it.
static int count_parts(const ct_target *target, const ct_problem *problem, int vector) {
    enum { CPU_PART_FLOATS = 1 << 15, MOST_GPU_PARTS = 512, FILLS = 4 };
    const cleat_shape *filter = &problem->output.shape;
    double cells = (double)filter->dims[0] * ct_divide_up(ct_row_length(filter), vector);
    double wanted = FILLS * (double)target->compute_units * target->family.items_to_fill / cells;
    if (target->family.cpu)
        wanted = fmax(wanted, (double)ct_elements(&problem->inputs->shape) / CPU_PART_FLOATS);
    else
        wanted = fmin(fmax(wanted, count_lines(problem) / 16.0), MOST_GPU_PARTS);
    double room = fmin((double)target->max_buffer_size / sizeof(float), CT_MAX_ELEMENTS) /
                  (ct_elements(filter) * 4.0);
    return (int)fmax(fmin(fmin(wanted, room), count_lines(problem)), 1);
}

static void propose_depthwise(const ct_schedule *schedule, const ct_problem *problem,
                              ct_candidates *list) {
    enum { WIDEST_WINDOW = 16 };
    const ct_target *target = &schedule->target;
    const ct_operation *operation = problem->operation;
    if (!ct_is_float_outer(problem) || operation->as.conv.groups == 1 ||
        operation->as.conv.groups != ct_row_length(&problem->inputs->shape) ||
        operation->as.conv.window.size[1] > WIDEST_WINDOW)
        return;
    int channels = ct_row_length(&problem->output.shape);
    ct_widths choice = ct_vector_widths(target, channels);
    choice.widths[0] = CT_MAX(choice.widths[0], 1);
    for (const int *width = choice.widths; *width; width++)
        ct_offer(list, &(ct_tile){.vector = *width, .splits = count_parts(target, problem, *width)},
                 ct_vector_cost(target, channels, *width), "v%d", *width);
}

static void emit_depthwise(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    const ct_window *window = &problem->operation->as.conv.window;
    const ct_view *image = &problem->inputs[CT_INPUT], *gradient = &problem->inputs[CT_WEIGHTS];
    int channels = ct_row_length(&gradient->shape), lines = count_lines(problem);
    int taps = ct_row_count(&problem->output.shape), vector = tile->vector;
    int part_lines = ct_divide_up(lines, tile->splits), parts = ct_divide_up(lines, part_lines);
    ct_view partials = ct_add_scratch(schedule, CT_PLAIN(CLEAT_FLOAT32),
                                      &CLEAT_SHAPE(parts * taps, (int)ct_round_up(channels, 4)));

    ct_step *step = ct_add_step(schedule, &ct_depthwise_filter_source, vector);
    ct_define_depthwise(
        step, &(ct_product){.window = window, .columns = channels / ct_row_length(&image->shape)},
        1);
    ct_define_aligned(step, vector,
                      channels % 4 == 0 && ct_is_aligned(image) && ct_is_aligned(gradient));
    ct_pass_grid(schedule, step, ct_divide_up(channels, vector), window->size[0], parts,
                 4.0 * vector * window->size[1] * part_lines * gradient->shape.dims[CT_WIDTH]);
    ct_pass_input(step, "input", image);
    ct_pass_input(step, "weights", gradient);
    ct_pass_output(step, "partials", &partials);
    ct_pass_window(step, window, &(ct_problem){.inputs = image, .output = *gradient});
    CT_PASS_INTS(step, channels, part_lines, lines, 0);
    ct_emit_finishing(
        schedule, &(ct_product){.problem = problem, .batch = 1, .rows = taps, .columns = channels},
        &partials, parts);
}

static double flops(const ct_problem *problem) {
    return 2.0 * ct_elements(&problem->output.shape) * ct_outer_of(problem).product.depth;
}

static cleat_status prepare(const void *given, const cleat_shape *const *inputs, int input_count,
                            ct_operation *operation, cleat_shape *output) {
    (void)input_count;
    const ct_filter_gradient_desc *desc = given;
    operation->as.conv.window = desc->window;
    operation->as.conv.groups = desc->groups;
    *output = CLEAT_SHAPE(desc->window.size[0], desc->window.size[1],
                          ct_row_length(inputs[CT_INPUT]) / desc->groups,
                          ct_row_length(inputs[CT_WEIGHTS]));
    return CLEAT_OK;
}

static const ct_variant variants[] = {
    {"depthwise", propose_depthwise, emit_depthwise},
    {"winograd", ct_propose_winograd_gradient, ct_emit_winograd_gradient},
    CT_VARIANT(outer_local),
    CT_VARIANT(outer_staged),
    CT_VARIANT(outer_register),
    {"generic", NULL, ct_emit_generic_outer},
};

static const char *const required[] = {"input", "gradient", NULL};

const ct_operator ct_filter_gradient_op = {.name = "filter_gradient",
                                           .required_inputs = required,
                                           .prepare = prepare,
                                           .variants = variants,
                                           .flops = flops};
