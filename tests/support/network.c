#include "support/network.h"

#include "base/numbers.h"
#include "base/shape.h"
#include "base/text.h"
#include "support/compare.h"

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

network *network_draw(const char *name, network_generator *generate, int index, bool tiny) {
    random_stream random = random_start(name, index);
    for (int draws = 1;; draws++) {
        network *net = start(name, index, random);
        net->tiny = tiny;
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
    network_note(net, "%s %d: %s, row stride %d, offset %d", role, value->id,
                 CT_SHAPE_TEXT(&value->desc.shape), value->desc.row_stride, value->desc.offset);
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
    return (spec->positive ? 0.5f + fabsf(value) : value) * (spec->scale != 0 ? spec->scale : 1);
}

cleat_value network_operand(network *net, operand_spec spec) {
    network_value value = {.desc = lay_out(net, spec.shape, spec.layout),
                           .expected = reference_zeros(&net->arena, spec.shape)};
    float *data = CT_NEW(&net->arena, float, value.expected.count);
    cr_assert_not_null(data);
    for (int i = 0; i < value.expected.count; i++) {
        data[i] = spec.values ? spec.values[i] : draw_value(net, &spec);
        value.expected.cells[i] = reference_exact(data[i]);
    }

    bool constant = spec.kind == OPERAND_CONSTANT;
    value.desc.data = constant ? data : NULL;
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

cleat_value network_weights(network *net, cleat_shape shape, int terms, operand_kind kind) {
    return network_operand(net, (operand_spec){.shape = shape,
                                               .kind = kind,
                                               .layout = network_any_layout(net),
                                               .scale = 1 / sqrtf((float)CT_MAX(terms, 1))});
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

cleat_value network_node(network *net, const test_operator *op, const void *desc,
                         operand_list operands) {
    const reference_tensor *expected[MAX_OPERANDS] = {NULL};
    char listed[100] = "";
    for (int i = 0; i < MAX_OPERANDS; i++)
        if (operands.at[i] != CLEAT_NO_VALUE) {
            expected[i] = &network_find(net, operands.at[i])->expected;
            ct_append(listed, sizeof listed, " %d", operands.at[i]);
        }
    network_value value = {.expected = op->reference(&net->arena, desc, expected)};
    value.desc = CLEAT_TENSOR(.shape = value.expected.shape);

    cleat_status status =
        op->add_node(net->graph, desc, operands.at, count_operands(&operands), &value.id);
    network_note(net, "%d: %s of%s, %s", value.id, op->name, listed,
                 CT_SHAPE_TEXT(&value.desc.shape));
    cr_assert_eq(status, CLEAT_OK, "%s\n%s", cleat_last_error(), net->story);
    const cleat_shape *shape = &cleat_graph_value(net->graph, value.id)->shape;
    cr_assert(ct_same_shape(shape, &value.desc.shape), "the last node has the shape %s in\n%s",
              CT_SHAPE_TEXT(shape), net->story);

    append(net, &net->values, value);
    net->last_operator = op;
    net->last_desc = network_keep(net, desc, *(const size_t *)desc);
    net->last_operands = operands;
    return value.id;
}

static void add_output(network *net, cleat_value id, cleat_tensor_desc layout) {
    network_value output = *network_find(net, id);
    output.desc = CLEAT_TENSOR(.shape = output.desc.shape, .row_stride = layout.row_stride,
                               .offset = layout.offset);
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
