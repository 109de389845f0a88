// The variants read a tile's vector and its work-group.
#include "ops/loss.h"

#include "kernel_sources.h"
#include "ops/walk.h"

enum { PREDICTIONS, TARGETS, INCOMING };

// A GPU with short rows is better served by a work-item for each.
static void propose(const ct_schedule *schedule, const ct_problem *problem, ct_candidates *list) {
    int length = ct_row_length(&problem->inputs->shape);
    int lanes = schedule->target.family.reduction_lanes;
    int vector = ct_vector_widths(&schedule->target, length).widths[0];
    if (vector && length >= lanes)
        ct_offer(list, &(ct_tile){.vector = vector, .group_rows = lanes, .group_columns = 1}, 0,
                 "%dv%d", lanes, vector);
}

static void emit(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    enum { ELEMENT_WORK = 64 };
    ct_loss_desc desc;
    CT_GET_OWN(problem->operation, &desc);
    const ct_view *inputs = problem->inputs;
    int length = ct_row_length(&inputs->shape), rows = ct_row_count(&inputs->shape);
    ct_view incoming = {0};
    if (desc.result != CT_LOSS_VALUE)
        incoming = ct_make_dense(schedule, &inputs[INCOMING], 1);

    ct_step *step = ct_add_step(schedule, &ct_loss_source, tile->vector);
    ct_define(step, "LOSS", (int)desc.loss);
    ct_define(step, "LOGITS", desc.logits);
    ct_define(step, "RESULT", (int)desc.result);
    ct_share_cells(schedule, step, tile, rows, (double)ELEMENT_WORK * length);
    ct_pass_input(step, "predictions", &inputs[PREDICTIONS]);
    ct_pass_input(step, "targets", &inputs[TARGETS]);
    if (incoming.block)
        ct_pass_tensor(step, "incoming", &incoming, CT_FLAT);
    if (desc.loss == CLEAT_SPARSE_CROSS_ENTROPY)
        ct_pass_faults(step);
    ct_pass_output(step, "output", &problem->output);
    CT_PASS_INTS(step, rows);
    CT_PASS_INTS(step, length);
    int classes = desc.loss == CLEAT_BINARY_CROSS_ENTROPY ? 2 : length;
    CT_PASS_FLOATS(step, 1 - desc.smoothing, desc.smoothing / (float)classes);
}

static cleat_status prepare(const void *given, const cleat_shape *const *inputs, int input_count,
                            ct_operation *operation, cleat_shape *output) {
    (void)input_count;
    const ct_loss_desc *desc = given;
    CT_SET_OWN(operation, desc);
    *output = *inputs[PREDICTIONS];
    if (desc->result == CT_LOSS_VALUE)
        output->dims[output->rank - 1] = 1;
    return CLEAT_OK;
}

static double flops(const ct_problem *problem) {
    return ct_elements(&problem->inputs->shape);
}

static const ct_variant variants[] = {
    {"rows", propose, emit},
    {"generic", NULL, emit},
};

const ct_operator ct_loss_op = {
    .name = "loss", .prepare = prepare, .variants = variants, .flops = flops};
