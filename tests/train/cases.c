#include "train/cases.h"

// After each activation come the two whose results do not tell their slopes.
void generate_sloped_activation(network *net, int index) {
    enum { FOLDED_LEAKY_RELU = CLEAT_SOFTPLUS + 1, FOLDED_ELU, KINDS };
    int kind = index % KINDS;
    cleat_activation_desc desc = CLEAT_ACTIVATION(.activation = (cleat_activation)kind,
                                                  .activation_params = case_activation_params(net));
    desc.activation_params.slope = (float)case_int(net, 0, 12) / 8;
    if (kind >= FOLDED_LEAKY_RELU)
        desc = CLEAT_ACTIVATION(.activation = kind == FOLDED_ELU ? CLEAT_ELU : CLEAT_LEAKY_RELU,
                                .activation_params = {.slope = -0.3f, .alpha = -0.7f});
    network_note(net, "%s, slope %g", cleat_activation_name(desc.activation),
                 desc.activation_params.slope);
    operand_spec spec = {.shape = case_shape(net, case_int(net, 2, CLEAT_MAX_RANK)),
                         .layout = network_any_layout(net),
                         .scale = 4};
    case_end(net, &activation_operator, &desc, OPERANDS(network_operand(net, spec)));
}

void generate_sloped_unary(network *net, int index) {
    static const cleat_unary_op ops[] = {CLEAT_ABS,  CLEAT_NEGATE, CLEAT_SQUARE,
                                         CLEAT_SQRT, CLEAT_RSQRT,  CLEAT_EXP,
                                         CLEAT_LOG,  CLEAT_SIN,    CLEAT_COS};
    generate_one_unary(net, ops[index % CT_COUNT(ops)]);
}

void generate_sloped_binary(network *net, int index) {
    int op = index % CLEAT_ATAN2;
    generate_one_binary(net, op + (op >= CLEAT_FLOOR_DIVIDE));
}

// Large values and single elements give gradients of 0.
void generate_sloped_softmax(network *net, int index) {
    static const int cases[] = {0, 1, 4, 2};
    int chosen = cases[index / 2 % CT_COUNT(cases)];
    (index % 2 ? generate_log_softmax : generate_softmax)(net, chosen);
}
