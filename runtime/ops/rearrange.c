// Transposing, slicing and broadcasting. Each is a copy that walks the input with its own strides.
#include "base/descriptor.h"
#include "ops/movement.h"
#include "ops/reverse.h"
#include "ops/walk.h"

// The input under the output's shape, and the strides that go with it.
static ct_view source_of(const ct_problem *problem, int strides[CLEAT_MAX_RANK]) {
    int own[CLEAT_MAX_RANK];
    ct_view source = *problem->inputs;
    ct_axis_strides(&source, own);
    source.shape = problem->output.shape;
    for (int axis = 0; axis < source.shape.rank; axis++) {
        const ct_axis_source *from = &problem->operation->as.rearrange[axis];
        strides[axis] = from->step ? from->step * own[from->axis] : 0;
        source.offset += from->start ? from->start * own[from->axis] : 0;
    }
    return source;
}

bool ct_rearranges(const ct_operation *operation) {
    const ct_operator *op = operation->op;
    return op == &ct_slice_op || op == &ct_transpose_op || op == &ct_broadcast_op;
}

bool ct_view_rearranged(const ct_operation *operation, const ct_view *input,
                        const cleat_shape *shape, ct_view *result) {
    int strides[CLEAT_MAX_RANK], row = ct_row_length(shape);
    *result = source_of(&(ct_problem){operation, input, 1, {.shape = *shape}}, strides);
    result->row_stride = row;
    int64_t next = 0; // The stride that the next axis needs, once one has set the rows'.
    for (int axis = shape->rank - 2; axis >= 0; axis--) {
        if (shape->dims[axis] == 1)
            continue;
        if (next ? strides[axis] != next : strides[axis] < row)
            return false;
        result->row_stride = next ? result->row_stride : strides[axis];
        next = (int64_t)strides[axis] * shape->dims[axis];
    }
    return shape->rank == 0 || row == 1 || strides[shape->rank - 1] == 1;
}

static void propose(const ct_schedule *schedule, const ct_problem *problem, ct_candidates *list) {
    int strides[CLEAT_MAX_RANK];
    ct_view source = source_of(problem, strides);
    ct_offer_vectors(list, &schedule->target, ct_copy_run(&source, strides, &problem->output));
}

static void emit(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    int strides[CLEAT_MAX_RANK];
    ct_view shared;
    if (ct_view_rearranged(problem->operation, problem->inputs, &problem->output.shape, &shared) &&
        ct_same_place(&shared, &problem->output))
        return;
    ct_view source = source_of(problem, strides);
    ct_emit_strided_copy(schedule, &source, strides, &problem->output, NULL, tile->vector);
}

static cleat_status prepare_transpose(const void *given, const cleat_shape *const *inputs,
                                      int input_count, ct_operation *operation,
                                      cleat_shape *output) {
    (void)input_count;
    cleat_transpose_desc desc;
    CT_TRY(CT_READ_DESCRIPTOR(&desc, given));
    bool taken[CLEAT_MAX_RANK] = {false};
    output->rank = inputs[0]->rank;
    for (int axis = 0; axis < output->rank; axis++) {
        int from = desc.order[axis];
        if (from < 0 || from >= output->rank || taken[from])
            return CT_INVALID("the order has %d at place %d, but it must name each axis of the "
                              "input %s once",
                              from, axis, CT_SHAPE_TEXT(inputs[0]));
        taken[from] = true;
        output->dims[axis] = inputs[0]->dims[from];
        operation->as.rearrange[axis] = (ct_axis_source){from, 0, 1};
    }
    return CLEAT_OK;
}

static cleat_status prepare_slice(const void *given, const cleat_shape *const *inputs,
                                  int input_count, ct_operation *operation, cleat_shape *output) {
    (void)input_count;
    cleat_slice_desc desc;
    CT_TRY(CT_READ_DESCRIPTOR(&desc, given));
    CT_TRY(ct_check_shape(&desc.shape));
    if (desc.shape.rank != inputs[0]->rank)
        return CT_INVALID("the slice's shape is %s, but it needs the rank of the input %s",
                          CT_SHAPE_TEXT(&desc.shape), CT_SHAPE_TEXT(inputs[0]));
    *output = desc.shape;
    for (int axis = 0; axis < output->rank; axis++) {
        int start = desc.start[axis], step = desc.step[axis] ? desc.step[axis] : 1;
        int count = output->dims[axis], size = inputs[0]->dims[axis];
        int64_t last = start + (int64_t)(count - 1) * step;
        if (count > 0 && (start < 0 || start >= size || last < 0 || last >= size))
            return CT_INVALID("along axis %d the slice runs from %d to %lld, outside the input %s",
                              axis, start, (long long)last, CT_SHAPE_TEXT(inputs[0]));
        // A step that is never taken may be of any size.
        operation->as.rearrange[axis] = (ct_axis_source){axis, start, count > 1 ? step : 1};
    }
    return CLEAT_OK;
}

static cleat_status prepare_broadcast(const void *given, const cleat_shape *const *inputs,
                                      int input_count, ct_operation *operation,
                                      cleat_shape *output) {
    (void)input_count;
    cleat_broadcast_desc desc;
    CT_TRY(CT_READ_DESCRIPTOR(&desc, given));
    CT_TRY(ct_check_shape(&desc.shape));
    *output = desc.shape;
    int added = output->rank - inputs[0]->rank;
    for (int axis = 0; axis < inputs[0]->rank; axis++) {
        int size = inputs[0]->dims[axis];
        if (added < 0 || (size != 1 && size != output->dims[added + axis]))
            return CT_INVALID("the input %s does not broadcast to %s: counted from the right, each "
                              "of its dimensions must be the same or 1",
                              CT_SHAPE_TEXT(inputs[0]), CT_SHAPE_TEXT(output));
        operation->as.rearrange[added + axis] = (ct_axis_source){axis, 0, size != 1};
    }
    return CLEAT_OK;
}

static const ct_variant variants[] = {{"vector", propose, emit}, {"generic", NULL, emit}};

const ct_operator ct_transpose_op = {.name = "transpose",
                                     .prepare = prepare_transpose,
                                     .variants = variants,
                                     .type = ct_keep_type,
                                     .converts = true};
const ct_operator ct_slice_op = {.name = "slice",
                                 .prepare = prepare_slice,
                                 .variants = variants,
                                 .type = ct_keep_type,
                                 .converts = true};
const ct_operator ct_broadcast_op = {.name = "broadcast",
                                     .prepare = prepare_broadcast,
                                     .variants = variants,
                                     .type = ct_keep_type,
                                     .converts = true};

// ---- The gradient of a slice: zeros, and then the same copy the other way ----

static void propose_gradient(const ct_schedule *schedule, const ct_problem *problem,
                             ct_candidates *list) {
    ct_offer_vectors(list, &schedule->target, ct_elements(&problem->output.shape));
}

static void emit_gradient(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    int strides[CLEAT_MAX_RANK] = {0};
    ct_view zeros = ct_zeros(schedule, problem->output.type, 1);
    zeros.shape = problem->output.shape;
    ct_emit_strided_copy(schedule, &zeros, strides, &problem->output, NULL, tile->vector);
    ct_view part = source_of(
        &(ct_problem){problem->operation, &problem->output, 1, *problem->inputs}, strides);
    ct_emit_strided_copy(schedule, problem->inputs, NULL, &part, strides, tile->vector);
}

static const ct_variant gradient_variants[] = {{"vector", propose_gradient, emit_gradient},
                                               {"generic", NULL, emit_gradient}};

const ct_operator ct_slice_gradient_op = {
    .name = "slice_gradient", .prepare = ct_prepare_reverse, .variants = gradient_variants};
