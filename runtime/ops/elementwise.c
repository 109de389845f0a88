// Activations, unary functions and broadcasting binary operators.
#include "ops/elementwise.h"

#include "base/descriptor.h"
#include "base/numbers.h"
#include "kernel_sources.h"
#include "ops/activation.h"

// These are the names in kernels/elementwise.cl too.
static const char *const binary_names[] = {
    [CLEAT_ADD] = "add",           [CLEAT_SUBTRACT] = "subtract",
    [CLEAT_MULTIPLY] = "multiply", [CLEAT_DIVIDE] = "divide",
    [CLEAT_MINIMUM] = "minimum",   [CLEAT_MAXIMUM] = "maximum",
    [CLEAT_POWER] = "power",       [CLEAT_SQUARED_DIFFERENCE] = "squared_difference",
    [CLEAT_PRELU] = "prelu",
};

static const char *const unary_names[] = {
    [CLEAT_ABS] = "absolute",  [CLEAT_NEGATE] = "negate", [CLEAT_SIGN] = "signum",
    [CLEAT_FLOOR] = "floor",   [CLEAT_CEIL] = "ceil",     [CLEAT_ROUND] = "rint",
    [CLEAT_SQUARE] = "square", [CLEAT_SQRT] = "sqrt",     [CLEAT_RSQRT] = "rsqrt",
    [CLEAT_EXP] = "exp",       [CLEAT_LOG] = "log",       [CLEAT_SIN] = "sin",
    [CLEAT_COS] = "cos",
};

const char *ct_elementwise_function(const ct_operation *operation) {
    if (operation->op == &ct_binary_op)
        return binary_names[operation->as.binary];
    return operation->op == &ct_unary_op ? unary_names[operation->as.unary] : NULL;
}

enum { MOST_OPERANDS = 3 };

// A walk through the output, operand 0, and the inputs together. Its axes run from the fastest,
// and neighbours that every operand steps through evenly are merged.
typedef struct walk {
    const ct_view *views[MOST_OPERANDS];
    int operand_count;
    int sizes[CLEAT_MAX_RANK];
    int strides[MOST_OPERANDS][CLEAT_MAX_RANK];
} walk;

// The strides of the output and of the first input may be given, or be NULL for their views' own.
static walk plan_walk(const ct_view *output, const int *output_strides, const ct_view *inputs,
                      const int *input_strides, int input_count) {
    walk w = {{output, inputs, inputs + input_count - 1},
              input_count > 1 ? MOST_OPERANDS : 2,
              {1, 1, 1, 1, 1, 1},
              {{0}}};
    int own[MOST_OPERANDS][CLEAT_MAX_RANK], rank = 0;
    const int *given[MOST_OPERANDS] = {output_strides, input_strides, NULL};
    for (int i = 0; i < w.operand_count; i++)
        if (!given[i])
            ct_axis_strides(w.views[i], own[i]);
    for (int back = 1; back <= output->shape.rank; back++) {
        int size = output->shape.dims[output->shape.rank - back], strides[MOST_OPERANDS];
        if (size == 1)
            continue;
        bool merges = rank > 0;
        for (int i = 0; i < w.operand_count; i++) {
            int axis = w.views[i]->shape.rank - back;
            bool repeats = axis < 0 || w.views[i]->shape.dims[axis] == 1;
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
static int contiguous_length(const walk *w) {
    for (int i = 0; i < w->operand_count; i++)
        if (w->strides[i][0] != 0 && w->strides[i][0] != 1)
            return 1;
    return w->sizes[0];
}

static bool has_whole_vectors(const walk *w, int vector) {
    bool whole = w->sizes[0] % vector == 0;
    for (int i = 0; i < w->operand_count && vector == 4; i++)
        for (int axis = 0; axis < CLEAT_MAX_RANK && w->strides[i][0] != 0; axis++)
            whole = whole && (axis ? w->strides[i][axis] : w->views[i]->offset) % 4 == 0;
    return whole;
}

static void emit_walk(ct_schedule *schedule, const walk *w, int vector, const char *operation,
                      const ct_activation *activation) {
    ct_step *step = ct_add_step(schedule, &ct_elementwise_source, vector);
    ct_define(step, "WHOLE", has_whole_vectors(w, vector));
    ct_define(step, "A_REPEATS", vector > 1 && w->strides[1][0] == 0);
    if (w->operand_count == MOST_OPERANDS)
        ct_define(step, "B_REPEATS", vector > 1 && w->strides[2][0] == 0);
    if (operation)
        ct_define_word(step, w->operand_count == MOST_OPERANDS ? "OPERATION" : "FUNCTION",
                       operation);
    ct_define_activation(step, activation);

    const int *sizes = w->sizes;
    ct_pass_grid(schedule, step, ct_divide_up(sizes[0], vector), sizes[1],
                 sizes[2] * sizes[3] * sizes[4] * sizes[5], 8.0 * vector);
    ct_pass_numbers(step, sizes + 2, 4 * sizeof *sizes);
    CT_PASS_INTS(step, sizes[0]);
    ct_pass_numbers(step, activation->parameters, sizeof activation->parameters);
    for (int i = 0; i < w->operand_count; i++) {
        ct_pass_view(step, w->views[i]);
        ct_pass_numbers(step, w->strides[i], 2 * sizeof(int));
        ct_pass_numbers(step, w->strides[i] + 2, 4 * sizeof(int));
    }
}

int ct_copy_run(const ct_view *from, const int *from_strides, const ct_view *to) {
    walk w = plan_walk(to, NULL, from, from_strides, 1);
    return contiguous_length(&w);
}

void ct_emit_strided_copy(ct_schedule *schedule, const ct_view *from, const int *from_strides,
                          const ct_view *to, const int *to_strides, int vector) {
    if (ct_elements(&from->shape) == 0)
        return;
    walk w = plan_walk(to, to_strides, from, from_strides, 1);
    int fitting = ct_power_of_two_below(CT_MIN(contiguous_length(&w), vector));
    ct_activation none = ct_no_activation();
    emit_walk(schedule, &w, fitting < 4 ? 1 : fitting, NULL, &none);
}

void ct_emit_copy(ct_schedule *schedule, const ct_view *from, const ct_view *to, int vector) {
    ct_emit_strided_copy(schedule, from, NULL, to, NULL, vector);
}

ct_view ct_make_dense(ct_schedule *schedule, const ct_view *view, int vector) {
    ct_view dense = *view;
    dense.row_stride = ct_row_length(&view->shape);
    if (!ct_is_dense(view)) {
        dense = ct_add_scratch(schedule, &view->shape);
        ct_emit_copy(schedule, view, &dense, vector);
    }
    return dense;
}

static void propose(const ct_schedule *schedule, const ct_problem *problem, ct_candidates *list) {
    walk w = plan_walk(&problem->output, NULL, problem->inputs, NULL, problem->input_count);
    ct_offer_vectors(list, &schedule->target, contiguous_length(&w));
}

static void emit(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    const ct_operation *operation = problem->operation;
    walk w = plan_walk(&problem->output, NULL, problem->inputs, NULL, problem->input_count);
    emit_walk(schedule, &w, tile->vector, ct_elementwise_function(operation),
              &operation->activation);
}

static const ct_variant variants[] = {{"vector", propose, emit}, {"generic", NULL, emit}};

static cleat_status prepare_activation(const void *given, const cleat_shape *const *inputs,
                                       int input_count, ct_operation *operation,
                                       cleat_shape *output) {
    (void)input_count;
    cleat_activation_desc desc;
    CT_TRY(CT_READ_DESCRIPTOR(&desc, given));
    *output = *inputs[0];
    return ct_read_activation(desc.activation, &desc.activation_params, &operation->activation);
}

static cleat_status prepare_unary(const void *given, const cleat_shape *const *inputs,
                                  int input_count, ct_operation *operation, cleat_shape *output) {
    (void)input_count;
    cleat_unary_desc desc;
    CT_TRY(CT_READ_DESCRIPTOR(&desc, given));
    if ((unsigned)desc.op >= CT_COUNT(unary_names))
        return CT_INVALID("%d is not a cleat_unary_op", (int)desc.op);
    operation->as.unary = desc.op;
    *output = *inputs[0];
    return CLEAT_OK;
}

static cleat_status prepare_binary(const void *given, const cleat_shape *const *inputs,
                                   int input_count, ct_operation *operation, cleat_shape *output) {
    (void)input_count;
    cleat_binary_desc desc;
    CT_TRY(CT_READ_DESCRIPTOR(&desc, given));
    if ((unsigned)desc.op >= CT_COUNT(binary_names))
        return CT_INVALID("%d is not a cleat_binary_op", (int)desc.op);
    operation->as.binary = desc.op;
    const cleat_shape *a = inputs[0], *b = inputs[1];
    output->rank = CT_MAX(a->rank, b->rank);
    for (int back = 1; back <= output->rank; back++) {
        int left = back <= a->rank ? a->dims[a->rank - back] : 1;
        int right = back <= b->rank ? b->dims[b->rank - back] : 1;
        if (left != right && left != 1 && right != 1)
            return CT_INVALID("the shapes %s and %s do not broadcast: counted from the right, "
                              "dimensions must be equal or 1, but %d meets %d",
                              CT_SHAPE_TEXT(a), CT_SHAPE_TEXT(b), left, right);
        output->dims[output->rank - back] = left == 1 ? right : left;
    }
    return ct_read_activation(desc.activation, &desc.activation_params, &operation->activation);
}

const ct_operator ct_activation_op = {"activation", NULL, prepare_activation, variants, NULL};
const ct_operator ct_unary_op = {"unary", NULL, prepare_unary, variants, NULL};
const ct_operator ct_binary_op = {"binary", NULL, prepare_binary, variants, NULL};
