// Softmax along any axis.
#include "base/descriptor.h"
#include "base/numbers.h"
#include "kernel_sources.h"
#include "ops/window.h"

#include <math.h>

enum { ELEMENT_WORK = 32 };

static bool along_rows(const ct_problem *problem) {
    return problem->operation->as.softmax.axis == problem->output.shape.rank - 1;
}

static void pass_scale(ct_step *step, const ct_problem *problem) {
    float scale = problem->operation->as.softmax.scale;
    ct_define(step, "LOGARITHM", problem->operation->as.softmax.logarithm);
    CT_PASS_FLOATS(step, scale < 0 ? -1.0f : 1.0f, fabsf(scale));
}

// A GPU with many short rows is better served by a work-item for each, as the generic variant does.
static void propose_rows(const ct_schedule *schedule, const ct_problem *problem,
                         ct_candidates *list) {
    int length = ct_row_length(&problem->output.shape);
    int lanes = schedule->target.family.reduction_lanes;
    if (!along_rows(problem) || length < lanes)
        return;
    ct_widths choice = ct_vector_widths(&schedule->target, length);
    for (const int *width = choice.widths; *width; width++)
        ct_offer(list, &(ct_tile){.vector = *width, .group_rows = lanes, .group_columns = 1}, 0,
                 "%dv%d", lanes, *width);
}

static void emit_rows(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    int length = ct_row_length(&problem->output.shape);
    ct_step *step = ct_add_step(schedule, &ct_softmax_rows_source, tile->vector);
    ct_define_aligned(step, tile->vector,
                      ct_is_aligned(problem->inputs) && ct_is_aligned(&problem->output));
    ct_define(step, "KEEP",
              problem->output.type.dtype == CLEAT_FLOAT32 &&
                  !problem->operation->as.softmax.logarithm);
    ct_share_cells(schedule, step, tile, ct_row_count(&problem->output.shape),
                   (double)ELEMENT_WORK * length);
    ct_pass_input(step, "input", problem->inputs);
    ct_pass_output(step, "output", &problem->output);
    CT_PASS_INTS(step, ct_row_count(&problem->output.shape));
    CT_PASS_INTS(step, length);
    pass_scale(step, problem);
}

static void propose_across(const ct_schedule *schedule, const ct_problem *problem,
                           ct_candidates *list) {
    if (!along_rows(problem))
        ct_propose_channel_vectors(schedule, problem, list);
}

static void emit_across(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    const cleat_shape *shape = &problem->output.shape;
    int axis = problem->operation->as.softmax.axis, length = shape->dims[axis];
    int inner_rows = ct_product_of_dims(shape, axis + 1, shape->rank - 1);
    int channels = along_rows(problem) ? 1 : ct_row_length(shape);
    int input_strides[CLEAT_MAX_RANK], output_strides[CLEAT_MAX_RANK];
    ct_axis_strides(problem->inputs, input_strides);
    ct_axis_strides(&problem->output, output_strides);

    ct_step *step = ct_add_step(schedule, &ct_softmax_source, tile->vector);
    ct_define_aligned(step, tile->vector, ct_channels_aligned(problem));
    ct_pass_grid(schedule, step, ct_divide_up(channels, tile->vector), inner_rows,
                 ct_product_of_dims(shape, 0, axis), (double)ELEMENT_WORK * length * tile->vector);
    ct_pass_input(step, "input", problem->inputs);
    ct_pass_output(step, "output", &problem->output);
    CT_PASS_INTS(step, length, channels, along_rows(problem) ? 1 : length * inner_rows, 0);
    CT_PASS_INTS(step, input_strides[axis], output_strides[axis]);
    pass_scale(step, problem);
}

static cleat_status prepare(const void *given, const cleat_shape *const *inputs, int input_count,
                            ct_operation *operation, cleat_shape *output) {
    (void)input_count;
    cleat_softmax_desc desc;
    CT_TRY(CT_READ_DESCRIPTOR(&desc, given));
    operation->as.softmax.scale = desc.scale ? *desc.scale : 1;
    operation->as.softmax.logarithm = desc.logarithm;
    *output = *inputs[0];
    return ct_resolve_axis(desc.axis ? *desc.axis : -1, inputs[0], &operation->as.softmax.axis);
}

static const ct_variant variants[] = {
    {"rows", propose_rows, emit_rows},
    {"vector", propose_across, emit_across},
    {"generic", NULL, emit_across},
};

const ct_operator ct_softmax_op = {
    .name = "softmax", .prepare = prepare, .variants = variants, .converts = true};
