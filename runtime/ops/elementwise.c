// Activations, unary functions, broadcasting binary operators and select.
#include "ops/elementwise.h"

#include "base/descriptor.h"
#include "base/numbers.h"
#include "ops/activation.h"
#include "ops/rescale.h"
#include "ops/walk.h"

// What a function gives.
typedef enum result_rule {
    REAL,       // Always float32.
    ARITHMETIC, // The operands' type if that is a plain integer.
    ROUNDED,    // The same, and such operands stay as they are.
    QUOTIENT,   // The same, and an integer divisor of 0 is a fault.
    CHOICE,     // The operands' type.
    TRUTH,
} result_rule;

typedef struct function_row {
    const char *name; // In kernels/arithmetic.h too, unless the next is given.
    result_rule result;
    const char *in_kernel;
} function_row;

static const function_row binary_functions[] = {
    [CLEAT_ADD] = {"add", ARITHMETIC, NULL},
    [CLEAT_SUBTRACT] = {"subtract", ARITHMETIC, NULL},
    [CLEAT_MULTIPLY] = {"multiply", ARITHMETIC, NULL},
    [CLEAT_DIVIDE] = {"divide", QUOTIENT, NULL},
    [CLEAT_MINIMUM] = {"minimum", CHOICE, NULL},
    [CLEAT_MAXIMUM] = {"maximum", CHOICE, NULL},
    [CLEAT_POWER] = {"power", ARITHMETIC, NULL},
    [CLEAT_SQUARED_DIFFERENCE] = {"squared_difference", ARITHMETIC, NULL},
    [CLEAT_PRELU] = {"prelu", ARITHMETIC, "leak"},
    [CLEAT_FLOOR_DIVIDE] = {"floor_divide", QUOTIENT, NULL},
    [CLEAT_FLOOR_MODULO] = {"floor_modulo", QUOTIENT, NULL},
    [CLEAT_ATAN2] = {"atan2", REAL, NULL},
    [CLEAT_EQUAL] = {"equal", TRUTH, NULL},
    [CLEAT_NOT_EQUAL] = {"not_equal", TRUTH, NULL},
    [CLEAT_LESS] = {"less", TRUTH, NULL},
    [CLEAT_LESS_EQUAL] = {"less_equal", TRUTH, NULL},
    [CLEAT_GREATER] = {"greater", TRUTH, NULL},
    [CLEAT_GREATER_EQUAL] = {"greater_equal", TRUTH, NULL},
    [CLEAT_AND] = {"logical_and", TRUTH, NULL},
    [CLEAT_OR] = {"logical_or", TRUTH, NULL},
};

static const function_row unary_functions[] = {
    [CLEAT_ABS] = {"absolute", ARITHMETIC, NULL},
    [CLEAT_NEGATE] = {"negate", ARITHMETIC, NULL},
    [CLEAT_SIGN] = {"signum", ARITHMETIC, NULL},
    [CLEAT_FLOOR] = {"floor", ROUNDED, NULL},
    [CLEAT_CEIL] = {"ceil", ROUNDED, NULL},
    [CLEAT_ROUND] = {"rint", ROUNDED, NULL},
    [CLEAT_SQUARE] = {"square", ARITHMETIC, NULL},
    [CLEAT_SQRT] = {"sqrt", REAL, NULL},
    [CLEAT_RSQRT] = {"rsqrt", REAL, NULL},
    [CLEAT_EXP] = {"exp", REAL, NULL},
    [CLEAT_LOG] = {"log", REAL, NULL},
    [CLEAT_SIN] = {"sin", REAL, NULL},
    [CLEAT_COS] = {"cos", REAL, NULL},
    [CLEAT_NOT] = {"logical_not", TRUTH, NULL},
};

static const function_row *function_of(const ct_operation *operation) {
    if (operation->op == &ct_binary_op)
        return &binary_functions[operation->as.binary];
    return operation->op == &ct_unary_op ? &unary_functions[operation->as.unary] : NULL;
}

const char *ct_elementwise_function(const ct_operation *operation) {
    return function_of(operation) ? function_of(operation)->name : NULL;
}

static ct_formula formula_of(const ct_operation *operation) {
    const function_row *function = function_of(operation);
    ct_formula formula = {
        .function = "identity", .activation = operation->activation, .exact = operation->exact};
    if (function && !(operation->exact && function->result == ROUNDED))
        formula.function = function->in_kernel ? function->in_kernel : function->name;
    formula.divides = function && operation->exact && function->result == QUOTIENT;
    return formula;
}

const char *ct_kernel_function(const ct_operation *operation) {
    return formula_of(operation).function;
}

static void rescale_as_tflite(const ct_problem *problem, ct_formula *formula) {
    const ct_operation *operation = problem->operation;
    if (operation->op != &ct_binary_op)
        return;
    const ct_type types[] = {problem->output.type, problem->inputs[0].type,
                             problem->inputs[1].type};
    ct_byte_arithmetic bytes;
    if (!ct_find_byte_arithmetic(operation->as.binary, &operation->activation, types, &bytes))
        return;
    memcpy(formula->rescalings, bytes.rescalings, sizeof bytes.rescalings);
    formula->activation =
        (ct_activation){CLEAT_CLAMP, {(float)bytes.levels[0], (float)bytes.levels[1]}};
    formula->exact = true;
    formula->rescaled = operation->as.binary == CLEAT_MULTIPLY ? 1 : 2;
}

// No device divides integers in vectors, and a power's loop differs from lane to lane.
static void propose(const ct_schedule *schedule, const ct_problem *problem, ct_candidates *list) {
    const ct_operation *operation = problem->operation;
    if (ct_is_curved(&operation->activation))
        ct_offer_long_vectors(list, &schedule->target, ct_walk_run(problem));
    else if (!formula_of(operation).divides &&
             !(operation->exact && function_of(operation) == &binary_functions[CLEAT_POWER]))
        ct_offer_vectors(list, &schedule->target, ct_walk_run(problem));
}

static void emit(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    ct_formula formula = formula_of(problem->operation);
    rescale_as_tflite(problem, &formula);
    ct_emit_walk(schedule, problem, &formula, tile->vector);
}

static const ct_variant variants[] = {{"vector", propose, emit}, {"generic", NULL, emit}};

static cleat_status function_type(const ct_operation *operation, const ct_type *inputs,
                                  int input_count, ct_type *output) {
    result_rule rule = function_of(operation)->result;
    ct_type common = ct_common_type(inputs, input_count);
    bool bare = operation->activation.kind == CLEAT_IDENTITY;
    if (rule == TRUTH && !bare)
        return CT_INVALID("a comparison takes no activation: leave it 0");
    bool integers =
        ct_is_exact(common) && common.dtype != CLEAT_BOOL && ct_is_clamp(&operation->activation);
    if (rule == TRUTH)
        *output = CT_PLAIN(CLEAT_BOOL);
    else if ((rule == CHOICE && bare) || (rule != REAL && integers))
        *output = common;
    return CLEAT_OK;
}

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
    if ((unsigned)desc.op >= CT_COUNT(unary_functions))
        return CT_INVALID("%d is not a cleat_unary_op", (int)desc.op);
    operation->as.unary = desc.op;
    *output = *inputs[0];
    return CLEAT_OK;
}

static cleat_status broadcast(const cleat_shape *a, const cleat_shape *b, cleat_shape *output) {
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
    return CLEAT_OK;
}

static cleat_status prepare_binary(const void *given, const cleat_shape *const *inputs,
                                   int input_count, ct_operation *operation, cleat_shape *output) {
    (void)input_count;
    cleat_binary_desc desc;
    CT_TRY(CT_READ_DESCRIPTOR(&desc, given));
    if ((unsigned)desc.op >= CT_COUNT(binary_functions))
        return CT_INVALID("%d is not a cleat_binary_op", (int)desc.op);
    operation->as.binary = desc.op;
    CT_TRY(broadcast(inputs[0], inputs[1], output));
    return ct_read_activation(desc.activation, &desc.activation_params, &operation->activation);
}

// The condition comes last among its inputs.
static cleat_status prepare_select(const void *given, const cleat_shape *const *inputs,
                                   int input_count, ct_operation *operation, cleat_shape *output) {
    (void)input_count, (void)operation;
    cleat_select_desc desc;
    CT_TRY(CT_READ_DESCRIPTOR(&desc, given));
    cleat_shape data = {0};
    CT_TRY(broadcast(inputs[0], inputs[1], &data));
    return broadcast(inputs[2], &data, output);
}

static cleat_status select_type(const ct_operation *operation, const ct_type *inputs,
                                int input_count, ct_type *output) {
    if (inputs[2].dtype != CLEAT_BOOL)
        return CT_INVALID("the condition is %s, but must be bool: convert it",
                          cleat_dtype_name(inputs[2].dtype));
    return ct_keep_type(operation, inputs, input_count - 1, output);
}

static const char *const select_inputs[] = {"a", "b", "condition", NULL};

const ct_operator ct_activation_op = {
    .name = "activation", .prepare = prepare_activation, .variants = variants, .converts = true};
const ct_operator ct_unary_op = {.name = "unary",
                                 .prepare = prepare_unary,
                                 .variants = variants,
                                 .type = function_type,
                                 .converts = true};
const ct_operator ct_binary_op = {.name = "binary",
                                  .prepare = prepare_binary,
                                  .variants = variants,
                                  .type = function_type,
                                  .converts = true};
const ct_operator ct_select_op = {.name = "select",
                                  .required_inputs = select_inputs,
                                  .prepare = prepare_select,
                                  .variants = variants,
                                  .type = select_type,
                                  .converts = true};
