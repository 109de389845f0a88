// Conversions fuse, half precision saves memory, and numbers out of range are reported.
#include "graph/layers.h"

#include <string.h>

static network *net;

static void start(void) {
    net = network_create("types", 0);
}

TestSuite(types, .init = start);

static cleat_value typed_input(cleat_shape shape, type_choice type) {
    return network_operand(net, (operand_spec){.shape = shape, .type = type});
}

static cleat_value integers(cleat_shape shape, const int64_t *values) {
    return network_operand(net, (operand_spec){.shape = shape, .type = I32, .integers = values});
}

static cleat_value convert(cleat_value value, type_choice type) {
    return add_conversion(net, value, type);
}

enum { ANY_NUMBER = -1 };

// In one family, since every pairing of types costs programs, and the passes are the same in all.
static void check_layers(cleat_value value, int layers) {
    network_output(net, value, LAYOUT_DENSE);
    cleat_context *context = network_context_create(net, "generic");
    cleat_plan *plan = checked_plan_create(net, context);
    cr_expect(layers == ANY_NUMBER || cleat_plan_layer_count(plan) == layers,
              "there are %d layers, not %d, in\n%s", cleat_plan_layer_count(plan), layers,
              net->story);
    check_plan(net, context, plan);
    cleat_plan_destroy(plan);
    watched_context_destroy(context);
    network_destroy(net);
}

static cleat_value float_conv(void) {
    return add_conv(net, network_input(net, CLEAT_SHAPE(1, 4, 5, 6)), 3, 7);
}

Test(types, conversion_joins_its_producer_after_an_activation) {
    check_layers(convert(add_activation(net, CLEAT_RELU, float_conv()), QU8), 1);
}

Test(types, conversion_joins_its_producer_through_a_reshape) {
    check_layers(convert(add_reshape(net, float_conv(), CLEAT_SHAPE(20, 7)), QU8), 1);
}

Test(types, conversion_costs_no_layer_after_a_transpose) {
    cleat_transpose_desc desc = CLEAT_TRANSPOSE(.order = {0, 3, 1, 2});
    check_layers(
        convert(network_node(net, &transpose_operator, &desc, OPERANDS(float_conv())), QU8), 2);
}

Test(types, conversion_leaves_a_value_with_a_second_reader_alone) {
    cleat_value conv = float_conv();
    network_output(net, convert(conv, QU8), LAYOUT_DENSE);
    check_layers(add_max_pool(net, conv, 1), 3);
}

Test(types, conversion_does_not_pass_a_reshape_whose_input_is_an_output) {
    cleat_value conv = float_conv();
    network_output(net, conv, LAYOUT_DENSE);
    check_layers(convert(add_reshape(net, conv, CLEAT_SHAPE(20, 7)), QU8), 2);
}

Test(types, rounding_between_two_conversions_is_kept) {
    check_layers(convert(convert(float_conv(), QU8), F32), 2);
}

Test(types, nothing_moves_ahead_of_a_conversion) {
    cleat_value rounded = convert(float_conv(), QU8);
    check_layers(add_binary(net, CLEAT_MULTIPLY, rounded, network_constant(net, CLEAT_SHAPE(7))),
                 2);
}

Test(types, narrow_integers_wrap_before_they_widen) {
    cleat_value a = typed_input(CLEAT_SHAPE(50), U8), b = typed_input(CLEAT_SHAPE(50), U8);
    check_layers(convert(add_binary(net, CLEAT_ADD, a, b), I32), ANY_NUMBER);
}

Test(types, padding_of_a_quantised_image_is_the_real_zero) {
    cleat_value image = typed_input(CLEAT_SHAPE(1, 4, 5, 6), QU8);
    cleat_value padded = add_pad(net, CLEAT_PAD(.before = {0, 1, 2}, .after = {0, 1}), image);
    check_layers(add_conv_with(net, CLEAT_CONV2D(.groups = 1), padded, 3, 7), 1);
}

Test(types, reinterpreting_keeps_the_elements) {
    cleat_value bytes = typed_input(CLEAT_SHAPE(3, 11), QU8);
    cleat_convert_desc desc = CLEAT_CONVERT(.dtype = CLEAT_UINT8, .reinterpret = true);
    network_output(net, network_node(net, &convert_operator, &desc, OPERANDS(bytes)), LAYOUT_DENSE);
    desc.quantisation = (cleat_quantisation){.scale = 0.37f, .zero_point = 9};
    check_layers(convert(network_node(net, &convert_operator, &desc, OPERANDS(bytes)), F32),
                 ANY_NUMBER);
}

// ---- Half precision ----

static void add_tower(void) {
    cleat_value value = network_input(net, CLEAT_SHAPE(1, 8, 8, 32));
    for (int i = 0; i < 3; i++)
        value = add_conv(net, value, 1, 32);
    network_output(net, value, LAYOUT_DENSE);
}

static cleat_memory_info memory_in(const char *family, cleat_precision precision) {
    cleat_memory_info memory = CLEAT_MEMORY_INFO();
    cleat_context *context =
        watched_context_create(CLEAT_CONTEXT(.family = family, .precision = precision));
    MUST(cleat_graph_memory(context, net->graph, &memory));
    watched_context_destroy(context);
    return memory;
}

Test(types, half_precision_nearly_halves_weights_and_scratch) {
    add_tower();
    for (int i = 0; cleat_family_name(i); i++) {
        const char *family = cleat_family_name(i);
        cleat_memory_info full = memory_in(family, CLEAT_PRECISION_F32);
        cleat_memory_info half = memory_in(family, CLEAT_PRECISION_F16);
        cr_expect_lt(half.weights * 10, full.weights * 6, "family %s", family);
        cr_expect_lt(half.scratch * 10, full.scratch * 6, "family %s", family);
        cr_expect_eq(half.inputs_outputs, full.inputs_outputs, "family %s", family);
    }
    network_destroy(net);
}

Test(types, sum_beyond_half_is_right_once_scaled_back) {
    enum { SIDE = 112, CHANNELS = 4, COUNT = SIDE * SIDE * CHANNELS };
    net->options.typing.precision = CLEAT_PRECISION_F16;
    float *values = CT_NEW(&net->arena, float, COUNT);
    for (int i = 0; i < COUNT; i++)
        values[i] = (float)(8 + i % CHANNELS);
    cleat_value image = network_operand(
        net, (operand_spec){.shape = CLEAT_SHAPE(1, SIDE, SIDE, CHANNELS), .values = values});
    cleat_value sum = network_node(net, &reduce_operator,
                                   &CLEAT_REDUCE(.axes = {false, true, true}), OPERANDS(image));
    cleat_value factor = network_operand(
        net, (operand_spec){.kind = OPERAND_CONSTANT, .values = &(float){1.0f / SIDE / SIDE}});
    check_output(net, add_binary(net, CLEAT_MULTIPLY, sum, factor), NULL);
}

Test(types, reinterpreting_a_float_keeps_it_float32_in_half_precision) {
    net->options.typing.precision = CLEAT_PRECISION_F16;
    cleat_value value = add_activation(net, CLEAT_RELU6, network_input(net, CLEAT_SHAPE(21)));
    cleat_convert_desc desc = CLEAT_CONVERT(.reinterpret = true);
    check_layers(network_node(net, &convert_operator, &desc, OPERANDS(value)), 1);
}

// ---- Numbers out of range ----

Test(types, fault_is_reported_by_every_read_until_the_next_run) {
    cleat_context *context = network_context_create(net, "generic");
    cleat_plan *plan;
    cleat_tensor *input, *output;
    float numbers[] = {1, 7e4f};
    uint16_t halves[2];
    cleat_tensor_desc desc = CLEAT_TENSOR(.shape = CLEAT_SHAPE(2));
    MUST(cleat_convert_create(context, &CLEAT_CONVERT(.dtype = CLEAT_FLOAT16), &desc, &plan));
    desc.data = numbers;
    MUST(cleat_tensor_create(context, &desc, &input));
    MUST(cleat_tensor_create(context, cleat_plan_output(plan, 0), &output));
    MUST(cleat_plan_run(plan, &input, &output));
    numbers[1] = 2;
    MUST(cleat_tensor_write(input, numbers, sizeof numbers));
    for (int i = 0; i < 2; i++)
        cr_expect_eq(cleat_tensor_read(output, halves, sizeof halves), CLEAT_ERROR_RANGE);
    MUST(cleat_plan_run(plan, &input, &output));
    MUST(cleat_tensor_read(output, halves, sizeof halves));
    cr_expect_eq(halves[1], 0x4000);
    cleat_tensor_destroy(input);
    cleat_tensor_destroy(output);
    cleat_plan_destroy(plan);
    watched_context_destroy(context);
    network_destroy(net);
}

// With one element of an input spoilt, a run must fail and say `words`. The next must be right.
static void check_range_error(const char *family, int input, reference_cell bad,
                              const char *words) {
    cleat_context *context = network_context_create(net, family);
    cleat_plan *plan = checked_plan_create(net, context);
    const reference_tensor *tensor = &net->inputs.items[input].expected;
    reference_cell *last = &tensor->cells[tensor->count - 1], good = *last;
    const void *output;
    *last = bad;
    cr_expect_eq(try_from_host(net, plan, &output), CLEAT_ERROR_RANGE, "%g in family %s", bad.value,
                 family);
    cr_expect_not_null(strstr(cleat_last_error(), words), "\"%s\" does not say \"%s\"",
                       cleat_last_error(), words);
    *last = good;
    check_plan(net, context, plan);
    cleat_plan_destroy(plan);
    watched_context_destroy(context);
}

Test(types, overflow_of_an_intermediate_half_is_reported) {
    net->options.typing.precision = CLEAT_PRECISION_F16;
    net->options.half_products = true;
    cleat_value conv = add_conv(net, network_input(net, CLEAT_SHAPE(1, 4, 5, 6)), 1, 7);
    network_output(net, add_max_pool(net, conv, 1), LAYOUT_DENSE);
    check_range_error("cpu", 0, reference_exact(1e7), "float16");
    check_range_error("nvidia", 0, reference_exact(-1e7), "float16");
    network_destroy(net);
}

Test(types, overflow_of_a_conversion_to_half_is_reported) {
    network_output(net, convert(network_input(net, CLEAT_SHAPE(21)), F16), LAYOUT_DENSE);
    check_range_error("midgard", 0, reference_exact(-65520), "float16");
    network_destroy(net);
}

// Under Oclgrind, this also shows that nothing is read.
Test(small, index_out_of_range_is_reported, .init = start) {
    static const int64_t bad[] = {5, -1, INT32_MAX, INT32_MIN};
    cleat_value table = network_input(net, CLEAT_SHAPE(5, 8));
    cleat_value indices = integers(CLEAT_SHAPE(3), (const int64_t[]){4, 0, 2});
    network_output(
        net,
        network_node(net, &gather_operator, &CLEAT_GATHER(.axis = 0), OPERANDS(table, indices)),
        LAYOUT_DENSE);
    for (int i = 0; i < CT_COUNT(bad); i++)
        check_range_error(i % 2 ? "cpu" : "midgard", 1, reference_integer(bad[i]), "index");
    network_destroy(net);
}

Test(types, coordinate_beyond_its_own_axis_or_beyond_int32_is_reported) {
    cleat_value table = network_input(net, CLEAT_SHAPE(5, 3));
    cleat_value indices = network_operand(net, (operand_spec){.shape = CLEAT_SHAPE(2, 2),
                                                              .type = I64,
                                                              .integers = (int64_t[]){4, 2, 0, 1}});
    cleat_gather_desc desc = CLEAT_GATHER(.coordinates = true);
    network_output(net, network_node(net, &gather_operator, &desc, OPERANDS(table, indices)),
                   LAYOUT_DENSE);
    check_range_error("generic", 1, reference_integer(3), "index");
    check_range_error("generic", 1, reference_integer((INT64_C(1) << 32) + 1), "index");
    network_destroy(net);
}

Test(types, integer_divisor_of_zero_is_reported) {
    cleat_value a = integers(CLEAT_SHAPE(4), (const int64_t[]){7, -7, INT32_MIN, 9});
    cleat_value b = integers(CLEAT_SHAPE(4), (const int64_t[]){-2, 2, -1, 4});
    network_output(net, add_binary(net, CLEAT_DIVIDE, a, b), LAYOUT_DENSE);
    check_range_error("generic", 1, reference_integer(0), "divided by 0");
    network_destroy(net);
}
