#include "ops/dropout.h"

#include "base/descriptor.h"
#include "base/numbers.h"
#include "kernel_sources.h"
#include "ops/walk.h"

cleat_dropout_desc ct_dropout_desc_of(const ct_operation *operation) {
    cleat_dropout_desc desc;
    CT_GET_OWN(operation, &desc);
    return desc;
}

// The choices are a dense tensor that is never stored, and is broadcast along the shared axes.
static ct_walk plan_walk(const ct_problem *problem) {
    cleat_dropout_desc desc = ct_dropout_desc_of(problem->operation);
    ct_view inputs[] = {*problem->inputs, {.shape = problem->output.shape}};
    cleat_shape *choices = &inputs[1].shape;
    for (int axis = 0; axis < choices->rank; axis++)
        choices->dims[axis] = desc.shared_axes[axis] ? 1 : choices->dims[axis];
    inputs[1].row_stride = ct_row_length(choices);
    return ct_plan_walk(&problem->output, NULL, inputs, NULL, CT_COUNT(inputs));
}

static void propose(const ct_schedule *schedule, const ct_problem *problem, ct_candidates *list) {
    ct_walk w = plan_walk(problem);
    if (w.strides[0][0] == 1 && w.strides[1][0] == 1)
        ct_offer_long_vectors(list, &schedule->target, w.sizes[0]);
}

static void emit(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    cleat_dropout_desc desc = ct_dropout_desc_of(problem->operation);
    ct_walk w = plan_walk(problem);
    const int *sizes = w.sizes;
    ct_step *step = ct_add_step(schedule, &ct_dropout_source, tile->vector);
    ct_define_aligned(step, tile->vector, ct_walk_has_whole_vectors(&w, tile->vector));
    ct_pass_grid(schedule, step, ct_divide_up(sizes[0], tile->vector), sizes[1],
                 sizes[2] * sizes[3] * sizes[4] * sizes[5], 64.0 * tile->vector);
    for (int i = 0; i < w.operand_count; i++) {
        ct_pass_numbers(step, w.strides[i], 2 * sizeof(int));
        ct_pass_numbers(step, w.strides[i] + 2, 4 * sizeof(int));
    }
    ct_pass_numbers(step, sizes + 2, 4 * sizeof(int));
    ct_pass_tensor(step, "output", &problem->output, CT_FLAT | CT_WRITTEN);
    ct_pass_tensor(step, "input", &problem->inputs[0], CT_FLAT);
    ct_pass_tensor(step, "counter", &problem->inputs[1], CT_FLAT);
    const uint32_t key[] = {(uint32_t)desc.seed, (uint32_t)(desc.seed >> 32)};
    const uint32_t threshold = (uint32_t)(desc.rate * 0x1p32);
    ct_pass_numbers(step, key, sizeof key);
    ct_pass_numbers(step, &threshold, sizeof threshold);
    CT_PASS_FLOATS(step, (float)(1 / (1.0 - desc.rate)));
    CT_PASS_INTS(step, sizes[0]);
}

static cleat_status prepare(const void *given, const cleat_shape *const *inputs, int input_count,
                            ct_operation *operation, cleat_shape *output) {
    (void)input_count;
    cleat_dropout_desc desc;
    CT_TRY(CT_READ_DESCRIPTOR(&desc, given));
    if (!(desc.rate >= 0 && desc.rate < 1))
        return CT_INVALID("the rate is %g, but it must be at least 0 and less than 1", desc.rate);
    for (int axis = inputs[0]->rank; axis < CLEAT_MAX_RANK; axis++)
        if (desc.shared_axes[axis])
            return CT_INVALID("axis %d is shared, but the input %s has rank %d", axis,
                              CT_SHAPE_TEXT(inputs[0]), inputs[0]->rank);
    if (ct_elements(inputs[1]) != 1)
        return CT_INVALID("the counter is %s, but it must be one number", CT_SHAPE_TEXT(inputs[1]));
    desc.name = NULL;
    CT_SET_OWN(operation, &desc);
    *output = *inputs[0];
    return CLEAT_OK;
}

static cleat_status type(const ct_operation *operation, const ct_type *inputs, int input_count,
                         ct_type *output) {
    (void)operation, (void)input_count, (void)output;
    if (!ct_same_type(inputs[1], CT_PLAIN(CLEAT_INT32)))
        return CT_INVALID("the counter is %s%s, but it must be plain int32",
                          ct_is_quantised(inputs[1]) ? "quantised " : "",
                          cleat_dtype_name(inputs[1].dtype));
    return CLEAT_OK;
}

static const char *const required[] = {"input", "counter", NULL};
static const ct_variant variants[] = {{"vector", propose, emit}, {"generic", NULL, emit}};

const ct_operator ct_dropout_op = {.name = "dropout",
                                   .required_inputs = required,
                                   .prepare = prepare,
                                   .variants = variants,
                                   .type = type,
                                   .converts = true};
