#include "ops/walk.h"

#include "base/numbers.h"
#include "kernel_sources.h"
#include "ops/activation.h"

ct_walk ct_plan_walk(const ct_view *output, const int *output_strides, const ct_view *inputs,
                     const int *input_strides, int input_count) {
    ct_walk w = {.views = {*output}, .operand_count = input_count + 1, .sizes = {1, 1, 1, 1, 1, 1}};
    for (int i = 0; i < input_count; i++)
        w.views[i + 1] = inputs[i];
    int own[CT_WALK_OPERANDS][CLEAT_MAX_RANK], rank = 0;
    const int *given[CT_WALK_OPERANDS] = {output_strides, input_strides};
    for (int i = 0; i < w.operand_count; i++)
        if (!given[i])
            ct_axis_strides(&w.views[i], own[i]);
    for (int back = 1; back <= output->shape.rank; back++) {
        int size = output->shape.dims[output->shape.rank - back], strides[CT_WALK_OPERANDS];
        if (size == 1)
            continue;
        bool merges = rank > 0;
        for (int i = 0; i < w.operand_count; i++) {
            int axis = w.views[i].shape.rank - back;
            bool repeats = axis < 0 || w.views[i].shape.dims[axis] == 1;
            strides[i] = repeats ? 0 : (given[i] ? given[i] : own[i])[axis];
            merges = merges && strides[i] == (int64_t)w.strides[i][rank - 1] * w.sizes[rank - 1];
        }
        for (int i = 0; i < w.operand_count && !merges; i++)
            w.strides[i][rank] = strides[i];
        rank += !merges;
        w.sizes[rank - 1] *= size;
    }
    return w;
}

// The length of the runs that vectors can cover.
static int contiguous_length(const ct_walk *w) {
    for (int i = 0; i < w->operand_count; i++)
        if (w->strides[i][0] != 0 && w->strides[i][0] != 1)
            return 1;
    return w->sizes[0];
}

bool ct_walk_has_whole_vectors(const ct_walk *w, int vector) {
    bool whole = w->sizes[0] % vector == 0;
    for (int i = 0; i < w->operand_count && vector == 4; i++)
        for (int axis = 0; axis < CLEAT_MAX_RANK && w->strides[i][0] != 0; axis++)
            whole = whole && (axis ? w->strides[i][axis] : w->views[i].offset) % 4 == 0;
    return whole;
}

static void emit_walk(ct_schedule *schedule, const ct_walk *w, const ct_formula *formula,
                      int vector) {
    static const char *const names[] = {"output", "a", "b", "c"};
    static const char *const repeats[] = {NULL, "a_REPEATS", "b_REPEATS", "c_REPEATS"};
    ct_step *step = ct_add_step(schedule, &ct_elementwise_source, vector);
    if (formula->exact)
        ct_compute_exactly(step, ct_any_int64(w->views, w->operand_count));
    ct_define(step, "WHOLE", ct_walk_has_whole_vectors(w, vector));
    ct_define(step, "INPUTS", w->operand_count - 1);
    ct_define(step, "DIVIDES", formula->divides);
    ct_define(step, "RESCALED", formula->rescaled);
    ct_define_word(step, "FUNCTION", formula->function);
    ct_define_activation(step, &formula->activation);

    const int *sizes = w->sizes;
    ct_pass_grid(schedule, step, ct_divide_up(sizes[0], vector), sizes[1],
                 sizes[2] * sizes[3] * sizes[4] * sizes[5], 8.0 * vector);
    ct_pass_numbers(step, sizes + 2, 4 * sizeof *sizes);
    ct_pass_number(step, formula->activation.parameters[0]);
    ct_pass_number(step, formula->activation.parameters[1]);
    CT_PASS_INTS(step, sizes[0]);
    if (formula->divides)
        ct_pass_faults(step);
    for (int i = 0; formula->rescaled && i < CT_COUNT(formula->rescalings); i++)
        ct_pass_numbers(step, formula->rescalings[i], sizeof formula->rescalings[i]);
    for (int i = 0; i < w->operand_count; i++) {
        if (i > 0)
            ct_define(step, repeats[i], vector > 1 && w->strides[i][0] == 0);
        ct_pass_numbers(step, w->strides[i] + 2, 4 * sizeof(int));
        ct_pass_numbers(step, w->strides[i], 2 * sizeof(int));
        ct_pass_tensor(step, names[i], &w->views[i], CT_FLAT | (i == 0 ? CT_WRITTEN : 0));
    }
}

int ct_walk_run(const ct_problem *problem) {
    ct_walk w = ct_plan_walk(&problem->output, NULL, problem->inputs, NULL, problem->input_count);
    return contiguous_length(&w);
}

void ct_emit_walk(ct_schedule *schedule, const ct_problem *problem, const ct_formula *formula,
                  int vector) {
    ct_walk w = ct_plan_walk(&problem->output, NULL, problem->inputs, NULL, problem->input_count);
    for (int i = 0; formula->rescaled && i < w.operand_count; i++)
        w.views[i].type = CT_PLAIN(w.views[i].type.dtype);
    emit_walk(schedule, &w, formula, vector);
}

int ct_copy_run(const ct_view *from, const int *from_strides, const ct_view *to) {
    ct_walk w = ct_plan_walk(to, NULL, from, from_strides, 1);
    return contiguous_length(&w);
}

void ct_emit_strided_copy(ct_schedule *schedule, const ct_view *from, const int *from_strides,
                          const ct_view *to, const int *to_strides, int vector) {
    if (ct_elements(&from->shape) == 0)
        return;
    ct_walk w = ct_plan_walk(to, to_strides, from, from_strides, 1);
    int fitting = ct_power_of_two_below(CT_MIN(contiguous_length(&w), vector));
    for (int i = 0; i < 2 && ct_same_type(from->type, to->type); i++)
        w.views[i] = ct_as_bits(&w.views[i]);
    ct_formula copy = {.function = "identity",
                       .activation = ct_no_activation(),
                       .exact = ct_is_exact(w.views[0].type) && ct_is_exact(w.views[1].type)};
    emit_walk(schedule, &w, &copy, fitting < 4 ? 1 : fitting);
}

void ct_emit_copy(ct_schedule *schedule, const ct_view *from, const ct_view *to, int vector) {
    ct_emit_strided_copy(schedule, from, NULL, to, NULL, vector);
}

ct_view ct_make_dense(ct_schedule *schedule, const ct_view *view, int vector) {
    ct_view dense = *view;
    dense.row_stride = ct_row_length(&view->shape);
    if (!ct_is_dense(view)) {
        dense = ct_add_scratch(schedule, view->type, &view->shape);
        ct_emit_copy(schedule, view, &dense, vector);
    }
    return dense;
}
