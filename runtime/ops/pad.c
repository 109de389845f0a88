// Padding with a constant.
#include "base/descriptor.h"
#include "base/numbers.h"
#include "kernel_sources.h"
#include "ops/operator.h"

#include <math.h>

// The axes from the fastest, as the lanes of an int8.
typedef struct pad_axes {
    int32_t sizes[8], before[8], input_sizes[8], input_strides[8], output_strides[8];
} pad_axes;

// Axes that are not padded merge into the next slower one where memory allows, which gives an
// image with three channels rows long enough for vectors.
static pad_axes arrange_axes(const ct_problem *problem) {
    const ct_view *input = problem->inputs, *output = &problem->output;
    int input_strides[CLEAT_MAX_RANK], output_strides[CLEAT_MAX_RANK], last = -1;
    ct_axis_strides(input, input_strides);
    ct_axis_strides(output, output_strides);
    pad_axes a = {.sizes = {1, 1, 1, 1, 1, 1}, .input_sizes = {1, 1, 1, 1, 1, 1}};
    for (int axis = output->shape.rank - 1; axis >= 0; axis--) {
        if (last < 0 || a.sizes[last] != a.input_sizes[last] ||
            input_strides[axis] != a.input_strides[last] * a.sizes[last] ||
            output_strides[axis] != a.output_strides[last] * a.sizes[last]) {
            last++;
            a.input_strides[last] = input_strides[axis];
            a.output_strides[last] = output_strides[axis];
        }
        a.before[last] = problem->operation->as.pad.before[axis] * a.sizes[last];
        a.input_sizes[last] *= input->shape.dims[axis];
        a.sizes[last] *= output->shape.dims[axis];
    }
    return a;
}

static void propose(const ct_schedule *schedule, const ct_problem *problem, ct_candidates *list) {
    pad_axes a = arrange_axes(problem);
    int edges = a.sizes[0] | a.before[0] | a.input_sizes[0];
    ct_offer_vectors(list, &schedule->target, edges & -edges);
}

static void emit(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    pad_axes a = arrange_axes(problem);
    int places = problem->inputs->offset | problem->output.offset;
    for (int axis = 1; axis < CLEAT_MAX_RANK; axis++)
        places |= a.input_strides[axis] | a.output_strides[axis];

    ct_step *step = ct_add_typed_step(schedule, &ct_pad_source, tile->vector, problem);
    ct_define_aligned(step, tile->vector, places % 4 == 0);
    ct_pass_grid(schedule, step, a.sizes[0] / tile->vector, a.sizes[1],
                 a.sizes[2] * a.sizes[3] * a.sizes[4] * a.sizes[5], 8.0 * tile->vector);
    ct_pass_input(step, "input", problem->inputs);
    ct_pass_output(step, "output", &problem->output);
    ct_pass_numbers(step, a.sizes + 2, 4 * sizeof *a.sizes);
    ct_pass_numbers(step, a.before, sizeof a.before);
    ct_pass_numbers(step, a.input_sizes, sizeof a.input_sizes);
    ct_pass_numbers(step, a.input_strides, sizeof a.input_strides);
    ct_pass_numbers(step, a.output_strides, sizeof a.output_strides);
    double value = problem->operation->as.pad.value, limits[2];
    ct_element_limits(problem->output.type.dtype, limits);
    if (problem->output.type.dtype == CLEAT_BOOL)
        value = value != 0;
    ct_pass_number(step,
                   problem->operation->exact ? fmin(fmax(value, limits[0]), limits[1]) : value);
}

static cleat_status prepare(const void *given, const cleat_shape *const *inputs, int input_count,
                            ct_operation *operation, cleat_shape *output) {
    (void)input_count;
    cleat_pad_desc desc;
    CT_TRY(CT_READ_DESCRIPTOR(&desc, given));
    *output = *inputs[0];
    for (int axis = 0; axis < CLEAT_MAX_RANK; axis++) {
        int before = desc.before[axis], after = desc.after[axis];
        if (before < 0 || after < 0)
            return CT_INVALID("the padding of axis %d is %d and %d, but it cannot be negative",
                              axis, before, after);
        if (axis >= output->rank && (before || after))
            return CT_INVALID("axis %d is padded, but the input %s has rank %d", axis,
                              CT_SHAPE_TEXT(inputs[0]), output->rank);
        int64_t size = (int64_t)output->dims[axis] + before + after;
        output->dims[axis] = (int)CT_MIN(size, INT32_MAX);
        operation->as.pad.before[axis] = before;
    }
    operation->as.pad.value = desc.value;
    return CLEAT_OK;
}

static const ct_variant variants[] = {{"vector", propose, emit}, {"generic", NULL, emit}};

const ct_operator ct_pad_op = {.name = "pad",
                               .prepare = prepare,
                               .variants = variants,
                               .type = ct_keep_type,
                               .converts = true};
