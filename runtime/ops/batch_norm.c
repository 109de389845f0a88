// Batch norm once its moments are known, and the gradient of its input.
#include "base/numbers.h"
#include "kernel_sources.h"
#include "ops/activation.h"
#include "ops/activation_gradient.h"
#include "ops/norm.h"
#include "ops/window.h"

const char *const ct_norm_required[] = {"input", NULL};

cleat_status ct_prepare_norm(const void *desc, const cleat_shape *const *inputs, int input_count,
                             ct_operation *operation, cleat_shape *output) {
    (void)input_count;
    const ct_norm_desc *norm = desc;
    operation->as.norm.epsilon = norm->epsilon;
    operation->as.norm.training = norm->training;
    if (norm->activation.kind)
        operation->activation = norm->activation;
    *output = *inputs[CT_NORM_INPUT];
    return CLEAT_OK;
}

ct_view ct_norm_operand(ct_schedule *schedule, const ct_problem *problem, int operand) {
    ct_view view = problem->inputs[operand];
    int channels = ct_row_length(&problem->inputs->shape);
    if (view.block)
        return view;
    if (operand != CT_NORM_SCALE)
        return ct_zeros(schedule, CT_PLAIN(CLEAT_FLOAT32), channels);
    float *ones = ct_add_constant(schedule, CT_PLAIN(CLEAT_FLOAT32), &CLEAT_SHAPE(channels), &view);
    for (int i = 0; ones && i < channels; i++)
        ones[i] = 1;
    return view;
}

bool ct_norm_is_aligned(const ct_problem *problem) {
    // The moments of rows are scalars.
    const ct_operator *op = problem->operation->op;
    bool aligned = ct_row_length(&problem->inputs->shape) % 4 == 0 &&
                   (op == &ct_row_moments_op || ct_is_aligned(&problem->output));
    for (int i = 0; i < (op == &ct_layer_norm_sums_op ? CT_NORM_SUMS : CT_NORM_OPERANDS); i++)
        aligned = aligned && ct_is_aligned(&problem->inputs[i]);
    return aligned;
}

void ct_pass_norm(ct_schedule *schedule, ct_step *step, const ct_problem *problem) {
    static const char *const names[] = {[CT_NORM_SCALE] = "scale", "shift", "mean", "inverse"};
    const ct_activation *activation = &problem->operation->activation;
    for (int i = CT_NORM_SCALE; i <= CT_NORM_INVERSE; i++) {
        ct_view view = ct_norm_operand(schedule, problem, i);
        ct_pass_tensor(step, names[i], &view, CT_FLAT);
    }
    ct_define_activation(step, activation);
    if (problem->operation->op != &ct_batch_norm_op && activation->kind != CLEAT_IDENTITY) {
        ct_define_word(step, "SLOPE", ct_gradient_function(activation));
        // The limits of a clamp tell as much about its input.
        ct_define(step, "READS_RESULT",
                  ct_gradient_reads_result(activation) && !ct_is_clamp(activation));
    }
    ct_pass_numbers(step, activation->parameters, sizeof activation->parameters);
}

static void emit(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    const ct_view *other = &problem->inputs[CT_NORM_OTHER];
    bool backward = problem->operation->op == &ct_batch_norm_gradient_op;
    int rows = ct_row_count(&problem->output.shape);
    int channels = ct_row_length(&problem->output.shape);
    int cell_rows = schedule->target.family.cpu || ct_has_few_registers(&schedule->target) ? 2 : 4;
    ct_step *step = ct_add_step(schedule, &ct_batch_norm_source, tile->vector);
    ct_define_aligned(step, tile->vector, ct_norm_is_aligned(problem));
    ct_define(step, "ROWS", cell_rows);
    ct_define(step, "BACKWARD", backward);
    ct_define(step, "RESIDUAL", !backward && other->block);
    ct_pass_grid(schedule, step, ct_divide_up(channels, tile->vector),
                 ct_divide_up(rows, cell_rows), 1, 12.0 * tile->vector * cell_rows);
    ct_pass_input(step, "input", problem->inputs);
    ct_pass_norm(schedule, step, problem);
    if (other->block)
        ct_pass_input(step, "other", other);
    if (backward) {
        ct_view sums = ct_norm_operand(schedule, problem, CT_NORM_SUMS);
        sums.row_stride = problem->inputs[CT_NORM_SUMS].row_stride;
        ct_pass_input(step, "sums", &sums);
        CT_PASS_FLOATS(step, 1.0f / (float)rows);
    }
    ct_pass_output(step, "output", &problem->output);
    CT_PASS_INTS(step, rows);
    CT_PASS_INTS(step, channels);
}

static const ct_variant variants[] = {{"vector", ct_propose_channel_vectors, emit},
                                      {"generic", NULL, emit}};

const ct_operator ct_batch_norm_op = {.name = "batch_norm",
                                      .required_inputs = ct_norm_required,
                                      .prepare = ct_prepare_norm,
                                      .variants = variants,
                                      .converts = true};

// Without sums, the moments do not depend on the input.
const ct_operator ct_batch_norm_gradient_op = {.name = "batch_norm_gradient",
                                               .required_inputs = ct_norm_required,
                                               .prepare = ct_prepare_norm,
                                               .variants = variants};
