// Activations, softmax and a broadcast addition, each from one tensor to another.
#include "suite.h"

#include <math.h>

// Inputs reach past the bends of ReLU6 and hard-swish.
static const float spread = 8;
static const float leaky_slope = 0.1F;
// What a device's exp, log and division may lose together, as a share of the value.
static const double function_error = 1e-5;

// The first is the default of --shape.
static const elementwise_shape operations[] = {
    {.activation = CLEAT_RELU},       {.activation = CLEAT_RELU6},
    {.activation = CLEAT_LEAKY_RELU}, {.activation = CLEAT_ELU},
    {.activation = CLEAT_SIGMOID},    {.activation = CLEAT_TANH},
    {.activation = CLEAT_SILU},       {.activation = CLEAT_HARD_SWISH},
    {.activation = CLEAT_GELU},       {.activation = CLEAT_MISH},
    {.activation = CLEAT_SOFTPLUS},   {.kind = ELEMENTWISE_SOFTMAX},
    {.kind = ELEMENTWISE_ADD_ROW},
};

static const char *name_of(const elementwise_shape *shape) {
    if (shape->kind == ELEMENTWISE_ACTIVATION)
        return cleat_activation_name(shape->activation);
    return shape->kind == ELEMENTWISE_SOFTMAX ? "softmax" : "add";
}

static const char *word(int index) {
    return index < TOOL_COUNT(operations) ? name_of(&operations[index]) : NULL;
}

static tool_status from_numbers(const int *numbers, int operation, workload *work) {
    work->elementwise = operations[operation];
    work->elementwise.rows = numbers[0];
    work->elementwise.columns = numbers[1];
    return TOOL_OK;
}

static problem describe(const workload *work) {
    const elementwise_shape *shape = &work->elementwise;
    cleat_shape tensor = CLEAT_SHAPE(shape->rows, shape->columns);
    return (problem){
        .text = suite_shape_text(tensor.dims, tensor.rank, name_of(shape)),
        .operands = {tensor, CLEAT_SHAPE(shape->columns)},
        .input_count = shape->kind == ELEMENTWISE_ADD_ROW ? 2 : 1,
        .spread = spread,
        .output = tensor,
        .terms = shape->kind == ELEMENTWISE_SOFTMAX ? shape->columns : 1,
    };
}

static cleat_status create_plan(cleat_context *context, const workload *work,
                                const cleat_tensor_desc *operands, cleat_plan **plan) {
    const elementwise_shape *shape = &work->elementwise;
    if (shape->kind == ELEMENTWISE_SOFTMAX)
        return cleat_softmax_create(context, &CLEAT_SOFTMAX(.name = work->name), &operands[0],
                                    plan);
    if (shape->kind == ELEMENTWISE_ADD_ROW)
        return cleat_binary_create(context, &CLEAT_BINARY(.name = work->name, .op = CLEAT_ADD),
                                   &operands[0], &operands[1], plan);
    cleat_activation_desc desc =
        CLEAT_ACTIVATION(.name = work->name, .activation = shape->activation,
                         .activation_params = {.slope = leaky_slope});
    return cleat_activation_create(context, &desc, &operands[0], plan);
}

static double activate(cleat_activation activation, double x) {
    switch (activation) {
    case CLEAT_RELU:
        return fmax(x, 0);
    case CLEAT_RELU6:
        return fmin(fmax(x, 0), 6);
    case CLEAT_LEAKY_RELU:
        return fmax(x, leaky_slope * x);
    case CLEAT_ELU:
        return x < 0 ? expm1(x) : x;
    case CLEAT_SIGMOID:
        return 1 / (1 + exp(-x));
    case CLEAT_TANH:
        return tanh(x);
    case CLEAT_SILU:
        return x / (1 + exp(-x));
    case CLEAT_HARD_SWISH:
        return x * fmin(fmax(x / 6 + 0.5, 0), 1);
    case CLEAT_GELU:
        return x / 2 * erfc(-x / sqrt(2));
    case CLEAT_MISH:
        return x * tanh(log1p(exp(x)));
    case CLEAT_SOFTPLUS:
        return log1p(exp(x));
    default:
        return NAN;
    }
}

static expectation expect_softmax(const float *row, int columns, int column) {
    exact_sum sum = {0};
    for (int i = 0; i < columns; i++)
        sum_add(&sum, exp((double)row[i]));
    double value = exp((double)row[column]) / sum.value;
    double sum_error = sum_expectation(sum).tolerance / sum.value;
    return (expectation){value, value * (function_error + sum_error)};
}

static expectation expect(const workload *work, float *const *operands, int index) {
    const elementwise_shape *shape = &work->elementwise;
    int column = index % shape->columns;
    if (shape->kind == ELEMENTWISE_SOFTMAX)
        return expect_softmax(operands[0] + index - column, shape->columns, column);
    if (shape->kind == ELEMENTWISE_ADD_ROW) {
        exact_sum sum = {0};
        sum_add(&sum, operands[0][index]);
        sum_add(&sum, operands[1][column]);
        return sum_expectation(sum);
    }
    double value = activate(shape->activation, operands[0][index]);
    return (expectation){value, function_error * fmax(fabs(value), 1)};
}

const suite activation_suite = {
    .name = "activation",
    .workloads = activation_workloads,
    .memory_bound = true,
    .shape_syntax = "ROWS,COLUMNS",
    .number_count = 2,
    .word = word,
    .from_numbers = from_numbers,
    .describe = describe,
    .create_plan = create_plan,
    .expect = expect,
};
