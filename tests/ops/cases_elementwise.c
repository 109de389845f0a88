// Cases of activations, unary functions, softmax and broadcasting arithmetic.
#include "ops/cases.h"

#include <math.h>

enum { ACTIVATION_COUNT = CLEAT_SOFTPLUS + 1, BINARY_OP_COUNT = CLEAT_PRELU + 1 };

// Where formulas change over, exp overflows, and squares and cubes overflow.
static cleat_value extreme_input(network *net, cleat_activation activation) {
    static const float magnitudes[] = {0,  1e-30f, 1e-6f, 1e-3f, 0.5f, 1,    2.999f, 3,
                                       6,  6.001f, 9,     15,    20,   21,   44,     45,
                                       87, 89,     104,   710,   1e4f, 1e8f, 1e20f,  1e30f};
    float values[2 * CT_COUNT(magnitudes) + 3];
    int count = 0;
    for (int i = 0; i < CT_COUNT(magnitudes); i++) {
        values[count++] = magnitudes[i];
        values[count++] = -magnitudes[i];
    }
    if (activation == CLEAT_IDENTITY || activation == CLEAT_RELU) {
        values[count++] = NAN;
        values[count++] = INFINITY;
        values[count++] = -INFINITY;
    }
    return network_operand(net, (operand_spec){.shape = CLEAT_SHAPE(count), .values = values});
}

void generate_activation(network *net, int index) {
    enum { ORDINARY, EXTREME, IN_PLACE, SCALAR_OR_EMPTY, KINDS };
    int kind = index % KINDS;
    cleat_activation_desc desc =
        CLEAT_ACTIVATION(.activation = (cleat_activation)(index / KINDS % ACTIVATION_COUNT),
                         .activation_params = case_activation_params(net));
    if (net->options.tiny)
        desc.activation = (cleat_activation)(CLEAT_SOFTPLUS - 4 * (index % 4));
    network_note(net, "%s", cleat_activation_name(desc.activation));

    operand_spec spec = {.shape = case_shape(net, case_int(net, 1, CLEAT_MAX_RANK)), .scale = 4};
    if (kind == IN_PLACE) {
        net->primitive = true;
    } else {
        case_begin(net);
        spec.layout = network_any_layout(net);
    }
    if (kind == SCALAR_OR_EMPTY && index / KINDS % 2)
        spec.shape.rank = 0;
    else if (kind == SCALAR_OR_EMPTY)
        case_empty(net, &spec.shape);
    cleat_value input =
        kind == EXTREME ? extreme_input(net, desc.activation) : network_operand(net, spec);
    net->overwritten = kind == IN_PLACE ? input : CLEAT_NO_VALUE;
    case_end(net, &activation_operator, &desc, OPERANDS(input));
}

void generate_unary(network *net, int index) {
    static const float edges[] = {-2.5f, -1.5f, -1, -0.5f, 0, 0.25f, 0.5f, 1, 1.5f, 2.5f, 3.5f, 80};
    case_begin(net);
    cleat_unary_desc desc = CLEAT_UNARY(.op = (cleat_unary_op)(index / 2 % (CLEAT_COS + 1)));
    network_note(net, "function %d", desc.op);
    operand_spec spec = {.shape = CLEAT_SHAPE(CT_COUNT(edges)), .values = edges};
    if (index % 2 == 0)
        spec = (operand_spec){.shape = case_shape(net, case_int(net, 1, CLEAT_MAX_RANK)),
                              .scale = 3,
                              .layout = network_any_layout(net)};
    case_end(net, &unary_operator, &desc, OPERANDS(network_operand(net, spec)));
}

void generate_one_unary(network *net, int index) {
    case_begin(net);
    network_note(net, "function %d", index);
    operand_spec spec = {.shape = case_shape(net, case_int(net, 2, CLEAT_MAX_RANK)),
                         .layout = network_any_layout(net),
                         .coarse = index == CLEAT_NOT,
                         .positive = index >= CLEAT_SQRT && index <= CLEAT_LOG};
    case_end(net, &unary_operator, &CLEAT_UNARY(.op = (cleat_unary_op)index),
             OPERANDS(network_operand(net, spec)));
}

static void softmax_case(network *net, int index, bool logarithm) {
    enum { LAST_AXIS, ANY_AXIS, LONG_ROWS, LARGE_VALUES, SCALED, EMPTY_OR_SINGLE, KINDS };
    int kind = index % KINDS;
    case_begin(net);
    cleat_softmax_desc desc = CLEAT_SOFTMAX(.name = "softmax", .logarithm = logarithm);
    operand_spec spec = {.shape = case_shape(net, 1 + (index + index / KINDS) % CLEAT_MAX_RANK),
                         .layout = network_any_layout(net),
                         .scale = kind == LARGE_VALUES ? 1000.0f : 3.0f};
    if (kind == ANY_AXIS && spec.shape.rank == 1)
        spec.shape = case_shape(net, 3);
    if (kind == LONG_ROWS)
        spec.shape =
            CLEAT_SHAPE(case_int(net, 1, 3), net->options.tiny ? 131 : case_int(net, 999, 1025));

    int rank = spec.shape.rank, axis = rank - 1;
    if (kind != LAST_AXIS && kind != LONG_ROWS) {
        axis = kind == ANY_AXIS ? case_int(net, 0, rank - 2) : case_int(net, 0, axis);
        int written = case_axis(net, axis, rank);
        desc.axis = network_keep(net, &written, sizeof written);
    }
    if (kind == SCALED) {
        // The last would overflow if the largest value were found before scaling.
        static const float scales[] = {0.25f, 1.7f, -30};
        desc.scale = &scales[index / KINDS % CT_COUNT(scales)];
        network_note(net, "scale %g", *desc.scale);
    }
    if (kind == EMPTY_OR_SINGLE && index / KINDS % 2) {
        spec.shape.dims[axis] = 1;
        net->constant_result = true;
    } else if (kind == EMPTY_OR_SINGLE) {
        case_empty(net, &spec.shape);
    }
    case_end(net, &softmax_operator, &desc, OPERANDS(network_operand(net, spec)));
}

void generate_softmax(network *net, int index) {
    softmax_case(net, index, false);
}

void generate_log_softmax(network *net, int index) {
    softmax_case(net, index, true);
}

// The last `rank` axes of a shape.
static cleat_shape last_axes(cleat_shape shape, int rank) {
    cleat_shape result = {.rank = rank};
    for (int axis = 0; axis < rank; axis++)
        result.dims[axis] = shape.dims[shape.rank - rank + axis];
    return result;
}

static cleat_shape any_broadcast(network *net, cleat_shape shape) {
    cleat_shape result =
        last_axes(shape, case_one_in(net, 2) ? case_int(net, 1, shape.rank) : shape.rank);
    for (int axis = 0; axis < result.rank; axis++)
        if (case_one_in(net, 3))
            result.dims[axis] = 1;
    return result;
}

enum { SAME_SHAPE, CHANNELS, BOTH_GROW, SCALAR, COLUMN, OVERWRITING, ANY_AXES, EMPTY, BROADCASTS };

// `shapes` starts as two of the result's shape. The second ends as the smaller.
static void shrink_operands(network *net, int kind, cleat_shape shapes[2]) {
    if (kind == EMPTY) {
        case_empty(net, &shapes[0]);
        shapes[1] = shapes[0];
    }
    if (kind == CHANNELS || kind == SCALAR)
        shapes[1] = last_axes(shapes[1], kind == CHANNELS);
    else if (kind == COLUMN)
        shapes[1].dims[shapes[1].rank - 1] = 1;
    else if (kind != SAME_SHAPE)
        shapes[1] = any_broadcast(net, shapes[1]);
    if (kind == BOTH_GROW)
        shapes[0] = any_broadcast(net, shapes[0]);
}

// Keeps powers real, and quotients finite.
static operand_spec binary_operand(const network *net, cleat_binary_op op, operand_role role) {
    type_choice type = net->options.typing.operands[ROLE_FIRST];
    bool integers = type >= U8 && type <= I64, second = role == ROLE_SECOND;
    bool divides = op == CLEAT_DIVIDE || op == CLEAT_FLOOR_DIVIDE || op == CLEAT_FLOOR_MODULO;
    return (operand_spec){.role = role,
                          .positive = op == CLEAT_POWER ? second == integers
                                                        : op == CLEAT_DIVIDE && second && !integers,
                          .nonzero = divides && second,
                          .coarse = op >= CLEAT_EQUAL};
}

static void binary_case(network *net, int kind, cleat_binary_desc desc) {
    network_note(net, "operator %d, %s", desc.op, cleat_activation_name(desc.activation));
    if (kind == OVERWRITING)
        net->primitive = true;
    else
        case_begin(net);

    cleat_shape shapes[2];
    shapes[0] = shapes[1] = case_shape(net, case_int(net, 1, CLEAT_MAX_RANK));
    shrink_operands(net, kind, shapes);
    int larger = case_int(net, 0, 1);
    operand_list operands = {{0}};
    for (int i = 0; i < 2; i++) {
        bool overwritten = kind == OVERWRITING && i == larger;
        operand_spec spec = binary_operand(net, desc.op, i ? ROLE_SECOND : ROLE_FIRST);
        spec.shape = shapes[i != larger];
        spec.kind = i == larger ? OPERAND_INPUT : case_kind(net);
        spec.layout = overwritten ? LAYOUT_DENSE : network_any_layout(net);
        operands.at[i] = network_operand(net, spec);
        if (overwritten)
            net->overwritten = operands.at[i];
    }
    case_end(net, &binary_operator, &desc, operands);
}

// The numbers of operators and of broadcasts have no common factor, so every pair comes up.
void generate_binary(network *net, int index) {
    cleat_binary_desc desc = CLEAT_BINARY(.op = (cleat_binary_op)(index % BINARY_OP_COUNT),
                                          .activation_params = case_activation_params(net));
    desc.activation = index % 36 == 1 ? CLEAT_TANH : case_clamping(net);
    binary_case(net, index % BROADCASTS, desc);
}

void generate_one_binary(network *net, int index) {
    cleat_binary_desc desc = CLEAT_BINARY(.op = (cleat_binary_op)index);
    if (desc.op == CLEAT_SUBTRACT)
        desc.activation = case_one_in(net, 2) ? CLEAT_RELU : CLEAT_RELU6;
    binary_case(net, case_int(net, SAME_SHAPE, COLUMN), desc);
}

// The operand that has the result's shape is each of the three in turn.
void generate_select(network *net, int index) {
    case_begin(net);
    cleat_shape shape = case_shape(net, case_int(net, 1, CLEAT_MAX_RANK));
    if (index % 12 == 11)
        case_empty(net, &shape);
    operand_list operands = {{0}};
    for (int i = 0; i < 3; i++) {
        bool whole = i == index % 3 || index % 4 == 0;
        operands.at[i] =
            network_operand(net, (operand_spec){.shape = whole ? shape : any_broadcast(net, shape),
                                                .kind = whole ? OPERAND_INPUT : case_kind(net),
                                                .layout = network_any_layout(net),
                                                .role = i == 2 ? ROLE_SECOND : ROLE_FIRST,
                                                .type = i == 0 ? BOOL8 : AS_USUAL});
    }
    case_end(net, &select_operator, &CLEAT_SELECT(.name = "select"), operands);
}
