// Sums, means, extremes and products over any axes. The variants read a tile's vector and its
// work-group.
#include "ops/reduce.h"

#include "base/descriptor.h"
#include "base/numbers.h"
#include "kernel_sources.h"

#include <math.h>

static const struct {
    const char *combination; // In kernels/lanes.h.
    float of_nothing;
} reductions[] = {
    [CLEAT_REDUCE_SUM] = {"SUM", 0},
    [CLEAT_REDUCE_MEAN] = {"SUM", 0},
    [CLEAT_REDUCE_MAX] = {"LARGEST", -INFINITY},
    [CLEAT_REDUCE_MIN] = {"SMALLEST", INFINITY},
    [CLEAT_REDUCE_PRODUCT] = {"PRODUCT", 1},
};

// Axes from the fastest, with neighbours merged where memory allows. Four are enough: axes of the
// other kind part at most three runs, and a row stride parts one of those.
typedef struct axis_list {
    int count;
    int sizes[4], input_strides[4], output_strides[4];
} axis_list;

typedef struct reduction_axes {
    axis_list kept, reduced;
} reduction_axes;

static void add_axis(axis_list *list, int size, int input_stride, int output_stride) {
    int last = list->count - 1;
    if (last < 0 || input_stride != (int64_t)list->input_strides[last] * list->sizes[last] ||
        output_stride != (int64_t)list->output_strides[last] * list->sizes[last]) {
        last = list->count++;
        list->input_strides[last] = input_stride;
        list->output_strides[last] = output_stride;
    }
    list->sizes[last] *= size;
}

static reduction_axes arrange_axes(const ct_problem *problem) {
    const cleat_shape *shape = &problem->inputs->shape;
    int input_strides[CLEAT_MAX_RANK], output_strides[CLEAT_MAX_RANK];
    ct_axis_strides(problem->inputs, input_strides);
    ct_axis_strides(&problem->output, output_strides);
    reduction_axes a = {{.sizes = {1, 1, 1, 1}}, {.sizes = {1, 1, 1, 1}}};
    bool keeps_dims = problem->output.shape.rank == shape->rank;
    bool empty = ct_elements(shape) == 0; // Its strides mean nothing, and would not merge.
    int output_axis = problem->output.shape.rank;
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        bool reduced = problem->operation->as.reduce.axes[axis];
        output_axis -= keeps_dims || !reduced;
        if (shape->dims[axis] != 1)
            add_axis(reduced ? &a.reduced : &a.kept, shape->dims[axis],
                     empty ? 0 : input_strides[axis], reduced ? 0 : output_strides[output_axis]);
    }
    return a;
}

static int product(const int sizes[4]) {
    return sizes[0] * sizes[1] * sizes[2] * sizes[3];
}

static bool runs_along_terms(const reduction_axes *a) {
    return a->reduced.input_strides[0] == 1;
}

// The length of the runs that vectors can cover.
static int contiguous_length(const reduction_axes *a) {
    if (runs_along_terms(a))
        return a->reduced.sizes[0];
    return a->kept.input_strides[0] == 1 && a->kept.output_strides[0] == 1 ? a->kept.sizes[0] : 1;
}

static bool is_aligned(const ct_problem *problem, const reduction_axes *a) {
    bool along = runs_along_terms(a);
    int places = problem->inputs->offset | (along ? 0 : problem->output.offset | a->kept.sizes[0]);
    for (int i = 0; i < 4; i++) {
        if (i > 0 || !along)
            places |= a->reduced.input_strides[i];
        if (i > 0 || along)
            places |= a->kept.input_strides[i] | (along ? 0 : a->kept.output_strides[i]);
    }
    return places % 4 == 0;
}

static void offer_shared(ct_candidates *list, int vector, int lanes, int cells) {
    ct_offer(list, &(ct_tile){.vector = vector, .group_rows = lanes, .group_columns = cells}, 0,
             "%dx%dv%d", lanes, cells, vector);
}

void ct_propose_shared_reduction(const ct_schedule *schedule, const ct_problem *problem,
                                 ct_candidates *list) {
    const ct_defaults *family = &schedule->target.family;
    reduction_axes a = arrange_axes(problem);
    int vector = contiguous_length(&a) >= 4 ? 4 : 1, terms = product(a.reduced.sizes);
    int lanes = family->strided_lanes.group_rows, cells = family->strided_lanes.group_columns;
    if (runs_along_terms(&a)) {
        if (family->reduction_lanes > 1 && terms >= 2 * family->reduction_lanes)
            offer_shared(list, vector, family->reduction_lanes, 1);
        return;
    }
    // Long sums come with few results, so a work-group takes one and not several.
    if (lanes > 1 && terms >= 4 * lanes * cells)
        offer_shared(list, vector, lanes * cells, 1);
    if (lanes > 1 && terms >= 2 * lanes)
        offer_shared(list, vector, lanes, cells);
}

static void propose_vectors(const ct_schedule *schedule, const ct_problem *problem,
                            ct_candidates *list) {
    reduction_axes a = arrange_axes(problem);
    ct_offer_vectors(list, &schedule->target, contiguous_length(&a));
}

void ct_emit_reduction(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    cleat_reduction kind = problem->operation->as.reduce.kind;
    reduction_axes a = arrange_axes(problem);
    bool along = tile->vector > 1 && runs_along_terms(&a);
    ct_step *step = ct_add_typed_step(schedule, &ct_reduce_source, tile->vector, problem);
    ct_define_aligned(step, tile->vector, is_aligned(problem, &a));
    ct_define(step, "ALONG", along);
    ct_define_word(step, "COMBINATION", reductions[kind].combination);

    int length = a.kept.sizes[0], width = along ? 1 : tile->vector;
    a.kept.sizes[0] = ct_divide_up(length, width);
    int cells = product(a.kept.sizes), terms = product(a.reduced.sizes);
    ct_share_cells(schedule, step, tile, cells, 4.0 * width * (terms + 1.0));
    ct_pass_input(step, "input", problem->inputs);
    ct_pass_output(step, "output", &problem->output);
    ct_pass_numbers(step, a.kept.sizes, sizeof a.kept.sizes);
    ct_pass_numbers(step, a.kept.input_strides, sizeof a.kept.input_strides);
    ct_pass_numbers(step, a.kept.output_strides, sizeof a.kept.output_strides);
    ct_pass_numbers(step, a.reduced.sizes, sizeof a.reduced.sizes);
    ct_pass_numbers(step, a.reduced.input_strides, sizeof a.reduced.input_strides);
    CT_PASS_INTS(step, length, cells, terms ? terms / a.reduced.sizes[0] : 0, 0);
    double limits[2];
    ct_element_limits(problem->operation->exact ? problem->output.type.dtype : CLEAT_FLOAT32,
                      limits);
    ct_pass_number(step, fmin(fmax(reductions[kind].of_nothing, limits[0]), limits[1]));
    CT_PASS_FLOATS(step, kind == CLEAT_REDUCE_MEAN ? (float)terms : 1);
}

static double flops(const ct_problem *problem) {
    return ct_elements(&problem->inputs->shape);
}

static cleat_status prepare(const void *given, const cleat_shape *const *inputs, int input_count,
                            ct_operation *operation, cleat_shape *output) {
    (void)input_count;
    cleat_reduce_desc desc;
    CT_TRY(CT_READ_DESCRIPTOR(&desc, given));
    if ((unsigned)desc.reduction >= CT_COUNT(reductions))
        return CT_INVALID("%d is not a cleat_reduction", (int)desc.reduction);
    operation->as.reduce.kind = desc.reduction;
    for (int axis = 0; axis < CLEAT_MAX_RANK; axis++) {
        if (desc.axes[axis] && axis >= inputs[0]->rank)
            return CT_INVALID("axis %d is reduced, but the input %s has rank %d", axis,
                              CT_SHAPE_TEXT(inputs[0]), inputs[0]->rank);
        operation->as.reduce.axes[axis] = desc.axes[axis];
        if (axis < inputs[0]->rank && (desc.keep_dims || !desc.axes[axis]))
            output->dims[output->rank++] = desc.axes[axis] ? 1 : inputs[0]->dims[axis];
    }
    return CLEAT_OK;
}

static cleat_status type(const ct_operation *operation, const ct_type *inputs, int input_count,
                         ct_type *output) {
    cleat_reduction kind = operation->as.reduce.kind;
    bool integers = ct_is_exact(*inputs) && inputs->dtype != CLEAT_BOOL;
    bool keeps = kind == CLEAT_REDUCE_MAX || kind == CLEAT_REDUCE_MIN ||
                 (integers && kind != CLEAT_REDUCE_MEAN);
    return keeps ? ct_keep_type(operation, inputs, input_count, output) : CLEAT_OK;
}

static const ct_variant variants[] = {
    {"shared", ct_propose_shared_reduction, ct_emit_reduction},
    {"vector", propose_vectors, ct_emit_reduction},
    {"generic", NULL, ct_emit_reduction},
};

const ct_operator ct_reduce_op = {.name = "reduce",
                                  .prepare = prepare,
                                  .variants = variants,
                                  .flops = flops,
                                  .type = type,
                                  .converts = true};
