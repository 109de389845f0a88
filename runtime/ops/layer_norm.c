// Layer norm along the last axis, its moments, and the gradient of its input.
#include "base/numbers.h"
#include "kernel_sources.h"
#include "ops/norm.h"

static void propose_shared(const ct_schedule *schedule, const ct_problem *problem,
                           ct_candidates *list) {
    int lanes = schedule->target.family.reduction_lanes;
    if (lanes > 1 && ct_row_length(&problem->inputs->shape) >= lanes)
        ct_offer(list, &(ct_tile){.vector = 4, .group_rows = lanes, .group_columns = 1}, 0, "%dv4",
                 lanes);
}

static void propose_vectors(const ct_schedule *schedule, const ct_problem *problem,
                            ct_candidates *list) {
    ct_offer_long_vectors(list, &schedule->target, ct_row_length(&problem->inputs->shape));
}

static void emit(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    bool moments = problem->operation->op == &ct_row_moments_op;
    bool backward = problem->operation->op == &ct_layer_norm_gradient_op;
    int rows = ct_row_count(&problem->inputs->shape);
    int length = ct_row_length(&problem->inputs->shape);
    ct_step *step = ct_add_step(schedule, &ct_layer_norm_source, tile->vector);
    ct_define(step, "WHOLE",
              length % tile->vector == 0 && (tile->vector != 4 || ct_norm_is_aligned(problem)));
    ct_define(step, "MOMENTS", moments);
    ct_define(step, "BACKWARD", backward);
    // A short row takes a CPU less time than handing out a work-item does.
    int cell_rows = schedule->target.family.cpu && length < 1024 ? 16 : 1;
    ct_share_cells(schedule, step, tile, ct_divide_up(rows, cell_rows), 16.0 * length * cell_rows);
    ct_pass_input(step, "input", problem->inputs);
    if (!moments) {
        ct_view scale = ct_norm_operand(schedule, problem, CT_NORM_SCALE);
        ct_view other =
            ct_norm_operand(schedule, problem, backward ? CT_NORM_OTHER : CT_NORM_SHIFT);
        other.row_stride = backward ? other.row_stride : 0;
        ct_pass_tensor(step, "scale", &scale, CT_FLAT);
        ct_pass_input(step, "other", &other);
    }
    ct_pass_output(step, "output", &problem->output);
    CT_PASS_INTS(step, rows, cell_rows);
    CT_PASS_INTS(step, length);
    CT_PASS_FLOATS(step, problem->operation->as.norm.epsilon);
}

static cleat_status prepare_moments(const void *desc, const cleat_shape *const *inputs,
                                    int input_count, ct_operation *operation, cleat_shape *output) {
    CT_TRY(ct_prepare_norm(desc, inputs, input_count, operation, output));
    *output = CLEAT_SHAPE(ct_row_count(inputs[CT_NORM_INPUT]), 2);
    return CLEAT_OK;
}

static const ct_variant variants[] = {
    {"shared", propose_shared, emit},
    {"vector", propose_vectors, emit},
    {"generic", NULL, emit},
};

const ct_operator ct_layer_norm_op = {.name = "layer_norm",
                                      .required_inputs = ct_norm_required,
                                      .prepare = ct_prepare_norm,
                                      .variants = variants,
                                      .converts = true};

// Its input's rows are not empty.
const ct_operator ct_row_moments_op = {.name = "row_moments",
                                       .required_inputs = ct_norm_required,
                                       .prepare = prepare_moments,
                                       .variants = variants};

const ct_operator ct_layer_norm_gradient_op = {.name = "layer_norm_gradient",
                                               .required_inputs = ct_norm_required,
                                               .prepare = ct_prepare_norm,
                                               .variants = variants};
