#include "ops/activation_gradient.h"

#include "ops/activation.h"
#include "ops/chain.h"

bool ct_gradient_reads_result(const ct_activation *activation) {
    cleat_activation kind = activation->kind;
    // A negative factor makes the results of both halves positive.
    if (kind == CLEAT_LEAKY_RELU || kind == CLEAT_ELU)
        return activation->parameters[0] >= 0;
    return ct_is_clamp(activation) || kind == CLEAT_SIGMOID || kind == CLEAT_TANH ||
           kind == CLEAT_SOFTPLUS;
}

const char *ct_gradient_function(const ct_activation *activation) {
    static const char *const functions[] = {
        [CLEAT_LEAKY_RELU] = "leaky_relu_back",
        [CLEAT_ELU] = "elu_back",
        [CLEAT_SIGMOID] = "sigmoid_back",
        [CLEAT_TANH] = "tanh_back",
        [CLEAT_SILU] = "silu_back",
        [CLEAT_HARD_SWISH] = "hard_swish_back",
        [CLEAT_GELU] = "gelu_back",
        [CLEAT_GELU_TANH] = "gelu_tanh_back",
        [CLEAT_MISH] = "mish_back",
        [CLEAT_SOFTPLUS] = "softplus_back",
    };
    if (activation->kind == CLEAT_ELU && !ct_gradient_reads_result(activation))
        return "folded_elu_back";
    return ct_is_clamp(activation) ? "clamped_back" : functions[activation->kind];
}

static cleat_status prepare(const void *given, const cleat_shape *const *inputs, int input_count,
                            ct_operation *operation, cleat_shape *output) {
    (void)input_count;
    const ct_activation_gradient_desc *desc = given;
    operation->as.differentiated = desc->activation;
    *output = *inputs[0];
    return CLEAT_OK;
}

// Alone, it runs as a chain of one link.
typedef struct lone_link {
    ct_chain chain;
    ct_operation operation;
    ct_problem problem;
} lone_link;

static const ct_problem *as_chain(const ct_problem *problem, lone_link *lone) {
    const ct_chain_value operands[] = {{.place = 0}, {.place = 1}};
    *lone = (lone_link){.operation = {.op = &ct_chain_op, .as.chain = &lone->chain},
                        .problem = *problem};
    lone->chain.result =
        ct_chain_append(&lone->chain, problem->operation, operands, problem->output.type, true);
    lone->problem.operation = &lone->operation;
    return &lone->problem;
}

static void propose(const ct_schedule *schedule, const ct_problem *problem, ct_candidates *list) {
    lone_link lone;
    ct_chain_op.variants->propose(schedule, as_chain(problem, &lone), list);
}

static void emit(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    lone_link lone;
    ct_chain_op.variants->emit(schedule, as_chain(problem, &lone), tile);
}

static const ct_variant variants[] = {{"vector", propose, emit}, {"generic", NULL, emit}};

const ct_operator ct_activation_gradient_op = {
    .name = "activation_gradient", .prepare = prepare, .variants = variants};
