#include "train/cases.h"

// After each activation come the two whose results do not tell their slopes.
void generate_sloped_activation(network *net, int index) {
    enum { FOLDED_LEAKY_RELU = CLEAT_SOFTPLUS + 1, FOLDED_ELU, KINDS };
    // The folded ones come first: they need no forward result, so their gradients run alone.
    int kind = KINDS - 1 - index % KINDS;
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

// A maximum has ties, and a product has zeros.
void generate_sloped_reduce(network *net, int index) {
    cleat_reduce_desc desc =
        CLEAT_REDUCE(.reduction = (cleat_reduction)(index % 5), .keep_dims = case_one_in(net, 2));
    operand_spec spec = {.shape = case_shape(net, case_int(net, 2, 4)),
                         .layout = network_any_layout(net),
                         .coarse = desc.reduction == CLEAT_REDUCE_MAX ||
                                   desc.reduction == CLEAT_REDUCE_PRODUCT};
    int kept = case_int(net, 0, spec.shape.rank - 1), reduced = (kept + 1) % spec.shape.rank;
    spec.shape.dims[kept]++, spec.shape.dims[reduced]++;
    for (int axis = 0; axis < spec.shape.rank; axis++) {
        desc.axes[axis] = axis == reduced || (axis != kept && case_one_in(net, 3));
        network_note(net, "axis %d is %s", axis, desc.axes[axis] ? "reduced" : "kept");
    }
    network_note(net, "reduction %d, keep_dims %d", desc.reduction, desc.keep_dims);
    case_end(net, &reduce_operator, &desc, OPERANDS(network_operand(net, spec)));
}

// Before the operator's own cases comes a batch of embeddings in which one row stands for padding,
// and so is picked again and again.
void generate_sloped_gather(network *net, int index) {
    if (index > 0) {
        generate_gather(net, index - 1);
        return;
    }
    enum { ROWS = 5, MOST_PICKS = 210 };
    int picks = case_int(net, 190, MOST_PICKS), padding = case_int(net, 0, ROWS - 2);
    int64_t indices[2 * MOST_PICKS];
    for (int i = 0; i < 2 * picks; i++)
        indices[i] = case_one_in(net, 4) ? case_int(net, 0, ROWS - 2) : padding;
    cleat_value table = case_input(net, CLEAT_SHAPE(2, 2, ROWS, case_channels(net, 33)));
    operand_spec spec = {.shape = CLEAT_SHAPE(2, picks), .type = I32, .integers = indices};
    case_end(net, &gather_operator, &CLEAT_GATHER(.axis = 2, .batch_dims = 1),
             OPERANDS(table, network_operand(net, spec)));
}

// Values with several readers, round layers whose activations hide their inputs or do not.
void generate_branches(network *net, int index) {
    static const cleat_activation activations[] = {CLEAT_SILU, CLEAT_RELU, CLEAT_TANH};
    cleat_activation activation = activations[index % CT_COUNT(activations)];
    int width = 8;
    cleat_value x = network_input(net, CLEAT_SHAPE(2, case_int(net, 3, 5), width));
    cleat_value weights = network_weights(net, CLEAT_SHAPE(width, width), width, OPERAND_INPUT);
    cleat_value bias = network_input(net, CLEAT_SHAPE(width));
    cleat_value hidden = network_node(net, &gemm_operator, &CLEAT_GEMM(.activation = activation),
                                      OPERANDS(x, weights, CLEAT_NO_VALUE, bias));
    cleat_value tied = network_node(net, &gemm_operator, &CLEAT_GEMM(.transpose_b = true),
                                    OPERANDS(hidden, weights));
    cleat_value sum = network_node(net, &binary_operator, &CLEAT_BINARY(.activation = activation),
                                   OPERANDS(tied, x));
    cleat_value same =
        network_node(net, &convert_operator, &CLEAT_CONVERT(.dtype = CLEAT_FLOAT32), OPERANDS(sum));
    case_end(net, &binary_operator, &CLEAT_BINARY(.op = CLEAT_MULTIPLY), OPERANDS(same, sum));
}
