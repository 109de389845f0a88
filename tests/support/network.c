#include "support/network.h"

#include "base/numbers.h"
#include "base/shape.h"
#include "base/text.h"
#include "support/compare.h"
#include "support/elements.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static network *start(const char *name, int index, random_stream random) {
    network *net = ct_allocate_owner(sizeof *net);
    cr_assert_not_null(net);
    net->random = random;
    cr_assert_eq(cleat_graph_create(&net->graph), CLEAT_OK, "%s", cleat_last_error());
    network_note(net, "CLEAT_TEST_SEED=%d, %s, case %d", random_seed(), name, index);
    return net;
}

network *network_create(const char *name, int index) {
    return start(name, index, random_start(name, index));
}

void network_destroy(network *net) {
    cleat_graph_destroy(net->graph);
    ct_arena_free(&net->arena);
}

network *network_draw(const char *name, network_generator *generate, int index,
                      network_options options) {
    random_stream random = random_start(name, index);
    for (int draws = 1;; draws++) {
        network *net = start(name, index, random);
        net->options = options;
        generate(net, index);
        bool telling = true;
        for (int i = 0; i < net->outputs.count; i++)
            telling = telling && !constant_would_match(&net->outputs.items[i].expected);
        if (telling || net->constant_result)
            return net;
        cr_assert_lt(draws, 100, "a constant matches every draw of\n%s", net->story);
        random = net->random;
        network_destroy(net);
    }
}

void network_note(network *net, const char *format, ...) {
    char line[300];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    ct_append(net->story, sizeof net->story, "  %s\n", line);
}

const void *network_keep(network *net, const void *data, size_t size) {
    const void *copy = ct_duplicate(&net->arena, data, 1, size);
    cr_assert_not_null(copy);
    return copy;
}

const network_value *network_find(const network *net, cleat_value id) {
    int i = net->values.count - 1;
    while (i >= 0 && net->values.items[i].id != id)
        i--;
    cr_assert_geq(i, 0, "there is no value %d in\n%s", id, net->story);
    return &net->values.items[i];
}

cleat_shape network_shape(const network *net, cleat_value id) {
    return network_find(net, id)->desc.shape;
}

static void append(network *net, network_values *list, network_value value) {
    network_value *slot = CT_APPEND(&net->arena, list);
    cr_assert_not_null(slot);
    *slot = value;
}

static void note_tensor(network *net, const char *role, const network_value *value) {
    network_note(net, "%s %d: %s %s, row stride %d, offset %d", role, value->id,
                 CT_SHAPE_TEXT(&value->desc.shape), type_text(value->expected.type),
                 value->desc.row_stride, value->desc.offset);
}

static cleat_tensor_desc lay_out(network *net, cleat_shape shape, tensor_layout layout) {
    cleat_tensor_desc desc = CLEAT_TENSOR(.shape = shape);
    if (layout == LAYOUT_DENSE)
        return desc;
    int row = ct_row_length(&shape);
    desc.row_stride = (int)ct_round_up(row + 1, 4) + 4 * random_int(&net->random, 0, 2);
    desc.offset = 4 * random_int(&net->random, 0, 3);
    if (layout == LAYOUT_UNALIGNED) {
        int flaw = random_int(&net->random, 0, 2);
        desc.offset += flaw == 0 ? 0 : random_int(&net->random, 1, 3);
        desc.row_stride += flaw == 1 ? 0 : random_int(&net->random, 1, 3);
        if (flaw == 2 && random_one_in(&net->random, 2))
            desc.row_stride = row;
    }
    return desc;
}

static float draw_value(network *net, const operand_spec *spec) {
    float value = random_value(&net->random);
    value = spec->coarse ? roundf(2 * value) / 2 : value;
    return (spec->positive ? 0.5f + fabsf(value) : value) * (spec->scale != 0 ? spec->scale : 1);
}

static int64_t draw_whole_value(network *net, const operand_spec *spec, cleat_dtype dtype) {
    if (spec->positive)
        return random_int(&net->random, 1, 40);
    int64_t value = draw_integer(&net->random, dtype);
    return value == 0 && spec->nonzero ? 7 : value;
}

static reference_type choose_type(network *net, type_choice choice, const reference_tensor *values,
                                  int channel_axis) {
    if (choice == LIKE_FIRST)
        return net->values.items[0].expected.type;
    if (choice == BIAS_I32)
        return bias_type(&net->arena, &net->values.items[0].expected,
                         &net->values.items[1].expected);
    return draw_type(&net->arena, &net->random, choice, values, channel_axis,
                     net->options.typing.exact_scales);
}

static reference_tensor draw_tensor(network *net, const operand_spec *spec) {
    reference_tensor tensor = reference_zeros(&net->arena, spec->shape);
    for (int i = 0; i < tensor.count; i++)
        tensor.cells[i] = reference_exact(spec->values ? spec->values[i] : draw_value(net, spec));
    tensor.type =
        choose_type(net, spec->type ? spec->type : net->options.typing.operands[spec->role],
                    &tensor, spec->channel_axis);
    for (int i = 0; i < tensor.count; i++) {
        if (!reference_is_whole(tensor.type) || (spec->values && !spec->integers))
            reference_store(&tensor, i, tensor.cells[i]);
        else
            tensor.cells[i] =
                reference_integer(spec->integers ? spec->integers[i]
                                                 : draw_whole_value(net, spec, tensor.type.dtype));
        tensor.cells[i].error = 0;
    }
    return tensor;
}

static void set_type(network_value *value) {
    value->desc.dtype = value->expected.type.dtype;
    value->desc.quantisation = value->expected.type.quantisation;
}

cleat_value network_operand(network *net, operand_spec spec) {
    network_value value = {.desc = lay_out(net, spec.shape, spec.layout)};
    value.expected = draw_tensor(net, &spec);
    set_type(&value);
    if (value.desc.quantisation.channel_scales)
        spec.kind = OPERAND_CONSTANT;

    bool constant = spec.kind == OPERAND_CONSTANT;
    value.desc.data = constant ? elements_of(&net->arena, &value.expected) : NULL;
    cleat_status status = constant ? cleat_graph_constant(net->graph, &value.desc, &value.id)
                                   : cleat_graph_input(net->graph, &value.desc, &value.id);
    note_tensor(net, constant ? "constant" : "input", &value);
    cr_assert_eq(status, CLEAT_OK, "%s\n%s", cleat_last_error(), net->story);
    append(net, &net->values, value);
    if (spec.kind == OPERAND_INPUT)
        append(net, &net->inputs, value);
    return value.id;
}

cleat_value network_input(network *net, cleat_shape shape) {
    return network_operand(net, (operand_spec){.shape = shape});
}

cleat_value network_constant(network *net, cleat_shape shape) {
    return network_operand(net, (operand_spec){.shape = shape, .kind = OPERAND_CONSTANT});
}

operand_spec weights_spec(network *net, cleat_shape shape, int terms, operand_kind kind) {
    return (operand_spec){.shape = shape,
                          .kind = kind,
                          .layout = network_any_layout(net),
                          .scale = 1 / sqrtf((float)CT_MAX(terms, 1))};
}

cleat_value network_weights(network *net, cleat_shape shape, int terms, operand_kind kind) {
    return network_operand(net, weights_spec(net, shape, terms, kind));
}

tensor_layout network_any_layout(network *net) {
    return (tensor_layout)random_int(&net->random, LAYOUT_DENSE, LAYOUT_UNALIGNED);
}

int count_operands(const operand_list *operands) {
    int count = 0;
    while (operands->at[count] != CLEAT_NO_VALUE)
        count++;
    return count;
}

// Rounding to float16 costs up to this much of a number, or half the smallest step.
static const double half_rounding = 0x1p-11, half_underflow = 0x1p-25;
// The most products that may add up in float16 before they join an fp32 sum.
enum { HALF_BLOCK = 16 };

static bool is_input(const network *net, cleat_value id) {
    for (int i = 0; i < net->inputs.count; i++)
        if (net->inputs.items[i].id == id)
            return true;
    return false;
}

// The operand with the errors that CLEAT_PRECISION_F16 adds: that of keeping it as float16, and for
// a factor of a product those of multiplying and adding in float16, half of them on each side.
static const reference_tensor *as_computed(network *net, cleat_value id, bool factor) {
    const reference_tensor *exact = &network_find(net, id)->expected;
    if (net->options.typing.precision != CLEAT_PRECISION_F16)
        return exact;
    double roundings = exact->type.dtype == CLEAT_FLOAT32 && !is_input(net, id);
    if (factor && net->options.half_products)
        roundings += 1 + HALF_BLOCK / 2.0;
    reference_tensor rounded = reference_typed(&net->arena, exact->shape, exact->type);
    for (int i = 0; i < rounded.count; i++) {
        reference_cell cell = exact->cells[i];
        if (isfinite(cell.value))
            cell.error +=
                roundings * fmax(half_rounding * (fabs(cell.value) + cell.error), half_underflow);
        rounded.cells[i] = cell;
    }
    return network_keep(net, &rounded, sizeof rounded);
}

// A quantised product may round twice, as TFLite's does: first to half a step or finer.
static const reference_tensor *rounded_once(network *net, const reference_tensor *exact,
                                            const cleat_convert_desc *conversion) {
    reference_tensor rounded = reference_typed(&net->arena, exact->shape, exact->type);
    for (int i = 0; i < rounded.count; i++) {
        rounded.cells[i] = exact->cells[i];
        rounded.cells[i].error += conversion->quantisation.scale / 4;
    }
    return network_keep(net, &rounded, sizeof rounded);
}

static void check_node(network *net, const network_value *value) {
    const cleat_tensor_desc *actual = cleat_graph_value(net->graph, value->id);
    reference_type type = {actual->dtype, actual->quantisation};
    cr_assert(ct_same_shape(&actual->shape, &value->desc.shape) &&
                  reference_same_type(type, value->expected.type),
              "the last node gives %s %s in\n%s", CT_SHAPE_TEXT(&actual->shape), type_text(type),
              net->story);
}

cleat_value network_node(network *net, const test_operator *op, const void *desc,
                         operand_list operands) {
    const reference_tensor *expected[MAX_OPERANDS] = {NULL};
    char listed[100] = "";
    bool product = op->reference == reference_gemm || op->reference == reference_conv2d;
    for (int i = 0; i < MAX_OPERANDS; i++)
        if (operands.at[i] != CLEAT_NO_VALUE) {
            expected[i] = as_computed(net, operands.at[i], product && i < 2);
            ct_append(listed, sizeof listed, " %d", operands.at[i]);
        }
    if (product && reference_is_quantised(expected[0]->type))
        net->has_quantised_product = true;
    if (op->reference == reference_convert && net->has_quantised_product &&
        expected[0]->type.dtype == CLEAT_FLOAT32)
        expected[0] = rounded_once(net, expected[0], desc);
    network_value value = {.expected = op->reference(&net->arena, desc, expected)};
    value.desc = CLEAT_TENSOR(.shape = value.expected.shape);
    set_type(&value);

    cleat_status status =
        op->add_node(net->graph, desc, operands.at, count_operands(&operands), &value.id);
    network_note(net, "%d: %s of%s, %s %s", value.id, op->name, listed,
                 CT_SHAPE_TEXT(&value.desc.shape), type_text(value.expected.type));
    cr_assert_eq(status, CLEAT_OK, "%s\n%s", cleat_last_error(), net->story);
    check_node(net, &value);

    append(net, &net->values, value);
    net->last_operator = op;
    net->last_desc = network_keep(net, desc, *(const size_t *)desc);
    net->last_operands = operands;
    network_step *step = CT_APPEND(&net->arena, &net->nodes);
    cr_assert_not_null(step);
    *step = (network_step){op, net->last_desc, operands, value.id};
    return value.id;
}

cleat_convert_desc network_conversion(network *net, cleat_value value, type_choice choice) {
    reference_type type = choose_type(net, choice, &network_find(net, value)->expected, 0);
    return CLEAT_CONVERT(.dtype = type.dtype, .quantisation = type.quantisation);
}

static void add_output(network *net, cleat_value id, cleat_tensor_desc layout) {
    network_value output = *network_find(net, id);
    output.desc = CLEAT_TENSOR(.shape = output.desc.shape, .row_stride = layout.row_stride,
                               .offset = layout.offset);
    set_type(&output);
    note_tensor(net, "output", &output);
    cr_assert_eq(cleat_graph_output(net->graph, id, &output.desc), CLEAT_OK, "%s\n%s",
                 cleat_last_error(), net->story);
    append(net, &net->outputs, output);
}

void network_output(network *net, cleat_value value, tensor_layout layout) {
    add_output(net, value, lay_out(net, network_shape(net, value), layout));
}

void network_output_like(network *net, cleat_value value, cleat_value model) {
    add_output(net, value, network_find(net, model)->desc);
}

cleat_status network_compile(const network *net, cleat_context *context, cleat_plan **plan) {
    if (!net->primitive)
        return cleat_graph_compile(context, net->graph, plan);
    const cleat_tensor_desc *operands[MAX_OPERANDS] = {NULL};
    for (int i = 0; i < MAX_OPERANDS; i++)
        if (net->last_operands.at[i] != CLEAT_NO_VALUE)
            operands[i] = &network_find(net, net->last_operands.at[i])->desc;
    return net->last_operator->create_primitive(context, net->last_desc, operands,
                                                count_operands(&net->last_operands), plan);
}
