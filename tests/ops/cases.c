#include "ops/cases.h"

int case_int(network *net, int low, int high) {
    return random_int(&net->random, low, high);
}

bool case_one_in(network *net, int chances) {
    return random_one_in(&net->random, chances);
}

int case_size(network *net, int limit) {
    return random_size(&net->random, net->options.tiny ? CT_MIN(limit, 2 + limit / 8) : limit);
}

int case_channels(network *net, int limit) {
    return net->options.tiny ? case_int(net, 16, 20) : case_size(net, limit);
}

cleat_shape case_shape(network *net, int rank) {
    cleat_shape shape = {.rank = rank};
    int room = net->options.tiny ? 200 : 4000;
    for (int axis = rank - 1; axis >= 0; axis--) {
        shape.dims[axis] =
            axis == rank - 1 ? case_channels(net, 129) : case_size(net, CT_MIN(room, 17));
        room /= shape.dims[axis];
    }
    return shape;
}

void case_empty(network *net, cleat_shape *shape) {
    shape->dims[case_int(net, 0, shape->rank - 1)] = 0;
}

bool case_is_typed(const network *net) {
    const case_typing *typing = &net->options.typing;
    return typing->operands[ROLE_FIRST] || typing->operands[ROLE_SECOND] || typing->result;
}

void case_begin(network *net) {
    net->primitive = case_one_in(net, 3) && !net->options.typing.result;
    network_note(net, net->primitive ? "as a primitive" : "as a graph");
}

cleat_value case_input(network *net, cleat_shape shape) {
    return network_operand(net, (operand_spec){.shape = shape, .layout = network_any_layout(net)});
}

// Typed cases are few, so most have constants, as models do.
operand_kind case_kind(network *net) {
    if (case_is_typed(net))
        return case_one_in(net, 6) ? OPERAND_INPUT : OPERAND_CONSTANT;
    return case_one_in(net, 2) ? OPERAND_CONSTANT : OPERAND_INPUT;
}

cleat_value case_weights(network *net, cleat_shape shape, int terms, int channel_axis,
                         operand_kind kind) {
    operand_spec spec = weights_spec(net, shape, terms, kind);
    spec.role = ROLE_SECOND;
    spec.channel_axis = channel_axis;
    return network_operand(net, spec);
}

cleat_value case_bias(network *net, int channels) {
    operand_spec spec = weights_spec(net, CLEAT_SHAPE(channels), 1, case_kind(net));
    spec.role = ROLE_BIAS;
    return network_operand(net, spec);
}

int case_axis(network *net, int axis, int rank) {
    int written = case_one_in(net, 2) ? axis : axis - rank;
    network_note(net, "axis %d", written);
    return written;
}

cleat_activation_params case_activation_params(network *net) {
    cleat_activation_params params = {.slope = (float)case_int(net, -4, 12) / 8,
                                      .alpha = (float)case_int(net, 0, 3) / 2,
                                      .min = (float)case_int(net, -8, 1) / 4,
                                      .max = (float)case_int(net, 2, 8) / 4};
    network_note(net, "slope %g, ELU's alpha %g, min %g, max %g", params.slope, params.alpha,
                 params.min, params.max);
    return params;
}

cleat_activation case_clamping(network *net) {
    return case_one_in(net, 2) ? CLEAT_IDENTITY
                               : (cleat_activation)case_int(net, CLEAT_RELU, CLEAT_CLAMP);
}

void case_end(network *net, const test_operator *op, const void *desc, operand_list operands) {
    cleat_value output = network_node(net, op, desc, operands);
    if (net->options.typing.result) {
        cleat_convert_desc conversion = network_conversion(net, output, net->options.typing.result);
        output = network_node(net, &convert_operator, &conversion, OPERANDS(output));
    }
    network_output(net, output, net->primitive ? LAYOUT_DENSE : network_any_layout(net));
}
