// Neighbouring elementwise operators share a launch, and give what they would have apart.
#include "graph/layers.h"

static network *net;

static void start(void) {
    net = network_create("chain", 0);
}

TestSuite(chain, .init = start);

static cleat_value operand(cleat_shape shape, type_choice type, operand_kind kind) {
    return network_operand(net, (operand_spec){.shape = shape, .type = type, .kind = kind});
}

static cleat_value matrix(void) {
    return network_input(net, CLEAT_SHAPE(3, 20));
}

static cleat_value sum(cleat_value a, cleat_value b) {
    return add_binary(net, CLEAT_ADD, a, b);
}

static cleat_value product(cleat_value a, cleat_value b) {
    return add_binary(net, CLEAT_MULTIPLY, a, b);
}

static void check_in(const char *const *families, cleat_value value, const char *layers) {
    network_output(net, value, LAYOUT_ALIGNED);
    watch_programs_with_clang();
    for (; *families; families++)
        check_family(net, *families, layers);
    network_destroy(net);
}

Test(small, normalisation_of_a_picture_is_one_chain, .init = start) {
    cleat_value value = operand(CLEAT_SHAPE(2, 3, 7, 3), U8, OPERAND_INPUT);
    value = add_binary(net, CLEAT_SUBTRACT, add_conversion(net, value, F32),
                       network_constant(net, CLEAT_SHAPE(3)));
    value = product(network_constant(net, CLEAT_SHAPE(1, 3)), value);
    check_in(FAMILIES("cpu"), add_with_scalar(net, CLEAT_ADD, value, 0.5f),
             "convert+subtract+multiply+add");
}

Test(small, chain_broadcasts_along_each_of_four_axes, .init = start) {
    operand_spec spec = {.shape = CLEAT_SHAPE(2, 3, 1, 2, 9), .layout = LAYOUT_UNALIGNED};
    cleat_value value = network_operand(net, spec);
    value = product(value, network_input(net, CLEAT_SHAPE(2, 1, 1, 1, 9)));
    value = sum(network_input(net, CLEAT_SHAPE(3, 1, 2, 1)), value);
    check_in(FAMILIES("cpu", "nvidia"), add_unary(net, CLEAT_ABS, value), "multiply+add+absolute");
}

Test(chain, five_axes_are_too_many) {
    cleat_value value = network_input(net, CLEAT_SHAPE(2, 2, 2, 2, 3));
    value = product(value, network_input(net, CLEAT_SHAPE(2, 1, 2, 1, 3)));
    check_rewrite(net, sum(value, network_input(net, CLEAT_SHAPE(2, 1, 2, 1))), "multiply add");
}

Test(small, gates_of_a_recurrent_cell_take_two_launches, .init = start) {
    cleat_value all = network_input(net, CLEAT_SHAPE(3, 80)), gates[4];
    for (int i = 0; i < 4; i++) {
        cleat_slice_desc part = CLEAT_SLICE(.start = {0, 20 * i}, .shape = CLEAT_SHAPE(3, 20));
        gates[i] = add_activation(net, i == 2 ? CLEAT_TANH : CLEAT_SIGMOID,
                                  network_node(net, &slice_operator, &part, OPERANDS(all)));
    }
    cleat_value kept = product(gates[1], matrix()), cell = sum(kept, product(gates[0], gates[2]));
    network_output(net, cell, LAYOUT_DENSE);
    check_in(FAMILIES("cpu"), product(gates[3], add_activation(net, CLEAT_TANH, cell)),
             "sigmoid+sigmoid+tanh+multiply+multiply+add sigmoid+tanh+multiply");
}

Test(chain, value_may_have_several_readers_inside) {
    cleat_value x = add_unary(net, CLEAT_NEGATE, matrix());
    cleat_value positive = add_with_scalar(net, CLEAT_GREATER, x, 0);
    cleat_value small = add_with_scalar(net, CLEAT_MULTIPLY, x, 0.25f);
    check_in(FAMILIES("midgard"),
             network_node(net, &select_operator, &CLEAT_SELECT(.name = ""),
                          OPERANDS(positive, x, small)),
             "negate+greater+multiply+select");
}

Test(chain, output_and_value_with_a_reader_outside_are_stored) {
    cleat_value first = sum(matrix(), matrix()), second = product(first, matrix());
    network_output(net, first, LAYOUT_DENSE);
    network_output(net, add_softmax(net, second), LAYOUT_DENSE);
    check_rewrite(net, sum(second, matrix()), "add multiply softmax add");
}

Test(chain, sixth_input_starts_another) {
    cleat_value total = matrix();
    for (int i = 0; i < 5; i++)
        total = sum(total, matrix());
    check_rewrite(net, total, "add add+add+add+add");
}

Test(chain, thirteenth_link_starts_another) {
    cleat_value value = matrix();
    for (int i = 0; i < 13; i++)
        value = add_with_scalar(net, CLEAT_ADD, value, 0.1f * (float)i);
    check_rewrite(net, value, "add add+add+add+add+add+add+add+add+add+add+add+add");
}

Test(chain, large_result_does_not_compute_a_broadcast_operand_again) {
    cleat_value gate = add_activation(net, CLEAT_RELU, network_input(net, CLEAT_SHAPE(64)));
    check_rewrite(net, product(network_input(net, CLEAT_SHAPE(65, 64)), gate), "relu multiply");
}

static cleat_value rounded(cleat_value value, type_choice type, operand_list *between) {
    return between->at[count_operands(between)] = add_conversion(net, value, type);
}

Test(small, quantised_values_round_as_they_would_have, .init = start) {
    const cleat_shape shape = CLEAT_SHAPE(9, 21);
    operand_list between = {{0}};
    cleat_value x = operand(shape, QI8, OPERAND_INPUT), y = operand(shape, QU8, OPERAND_INPUT);
    cleat_value value =
        rounded(add_binary(net, CLEAT_SUBTRACT, operand(CLEAT_SHAPE(1), QI8, OPERAND_CONSTANT), x),
                QI8, &between);
    value = rounded(add_activation(net, CLEAT_RELU, product(value, y)), QU8, &between);
    value = rounded(add_unary(net, CLEAT_NEGATE, value), QI16, &between);
    value = rounded(value, QI8, &between);
    network_output(net, add_conversion(net, sum(value, x), QI8), LAYOUT_DENSE);
    watch_programs_with_clang();
    check_same_as_unfused(net, FAMILIES("cpu", "midgard"),
                          "subtract+multiply+relu+negate+convert+add", between);
}

Test(chain, plain_integers_stay_apart) {
    cleat_value a = operand(CLEAT_SHAPE(50), I32, OPERAND_INPUT);
    cleat_value whole = add_conversion(net, network_input(net, CLEAT_SHAPE(50)), I32);
    check_rewrite(net, add_unary(net, CLEAT_NEGATE, add_binary(net, CLEAT_MINIMUM, a, whole)),
                  "convert minimum negate");
}

Test(chain, conversion_to_half_is_kept) {
    check_rewrite(net, sum(add_conversion(net, matrix(), F16), matrix()), "convert add");
}

Test(chain, half_precision_rounds_nothing_inside) {
    net->options.typing.precision = CLEAT_PRECISION_F16;
    cleat_value large = add_with_scalar(net, CLEAT_MULTIPLY, matrix(), 6e4f);
    check_rewrite(net, product(large, matrix()), "multiply+multiply");
}

// Were the chain's result a half, the squares would overflow it.
Test(chain, half_precision_keeps_its_square_float32) {
    net->options.typing.precision = CLEAT_PRECISION_F16;
    cleat_value squares =
        add_unary(net, CLEAT_SQUARE, add_with_scalar(net, CLEAT_MULTIPLY, matrix(), 1e3f));
    check_rewrite(net,
                  network_node(net, &reduce_operator, &CLEAT_REDUCE(.axes = {false, true}),
                               OPERANDS(squares)),
                  "multiply+square reduce");
}
