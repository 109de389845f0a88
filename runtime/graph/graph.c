#include "graph/graph.h"

#include "base/descriptor.h"
#include "base/numbers.h"
#include "ops/activation.h"
#include "ops/elementwise.h"

#include <string.h>

cleat_status cleat_graph_create(cleat_graph **graph) {
    CT_REQUIRE(graph);
    *graph = ct_allocate_owner(sizeof **graph);
    if (*graph && CT_APPEND(&(*graph)->arena, &(*graph)->values))
        return CLEAT_OK;
    cleat_graph_destroy(*graph);
    *graph = NULL;
    return CT_NO_MEMORY();
}

void cleat_graph_destroy(cleat_graph *graph) {
    if (graph)
        ct_arena_free(&graph->arena);
}

#define COPY_LIST(to, from, list)                                                                  \
    ((to)->list.count = (to)->list.capacity = (from)->list.count,                                  \
     (to)->list.items = ct_duplicate(&(to)->arena, (from)->list.items, (size_t)(from)->list.count, \
                                     sizeof *(from)->list.items))

cleat_status ct_graph_copy(const cleat_graph *graph, cleat_graph **copy) {
    cleat_graph *made = *copy = ct_allocate_owner(sizeof *made);
    bool whole = made && COPY_LIST(made, graph, values) && COPY_LIST(made, graph, nodes) &&
                 COPY_LIST(made, graph, inputs) && COPY_LIST(made, graph, outputs);
    for (int i = 0; whole && i < made->nodes.count; i++) {
        ct_node *node = &made->nodes.items[i];
        node->inputs = ct_duplicate(&made->arena, node->inputs, (size_t)node->input_count,
                                    sizeof(cleat_value));
        whole = node->inputs != NULL;
    }
    if (whole)
        return CLEAT_OK;
    cleat_graph_destroy(made);
    *copy = NULL;
    return CT_NO_MEMORY();
}

// Descriptions never change, and the arena keeps a list's old storage, so the pointer lasts.
const cleat_tensor_desc *cleat_graph_value(const cleat_graph *graph, cleat_value value) {
    return graph && value > 0 && value < graph->values.count ? &graph->values.items[value].desc
                                                             : NULL;
}

cleat_value ct_graph_add_value(cleat_graph *graph, ct_value_kind kind, const char *name,
                               const cleat_shape *shape, const void *data) {
    ct_value value = {kind, CLEAT_TENSOR(.name = name, .shape = *shape, .data = data,
                                         .row_stride = ct_row_length(shape))};
    ct_value *added = CT_APPEND(&graph->arena, &graph->values);
    if (!added)
        return CLEAT_NO_VALUE;
    *added = value;
    return graph->values.count - 1;
}

static cleat_status add_described(cleat_graph *graph, ct_value_kind kind, bool copy_data,
                                  const cleat_tensor_desc *desc, cleat_value *value) {
    CT_REQUIRE(value);
    *value = CLEAT_NO_VALUE;
    CT_REQUIRE(graph);
    CT_REQUIRE(desc);
    cleat_tensor_desc read;
    CT_TRY(ct_read_tensor_desc(&graph->arena, desc, &read));
    if (kind == CT_GIVEN ? read.data != NULL : !read.data && ct_elements(&read.shape) > 0) {
        ct_set_error(read.data ? "an input has no data: add it as a constant instead"
                               : "a constant needs data: give it, or add an input instead");
        ct_blame("tensor", read.name);
        return CLEAT_ERROR_ARGUMENT;
    }
    if (copy_data) {
        read.data = ct_duplicate(&graph->arena, read.data, (size_t)ct_elements(&read.shape),
                                 cleat_dtype_size(read.dtype));
        if (!read.data)
            return CT_NO_MEMORY();
    }
    cleat_value added = ct_graph_add_value(graph, kind, read.name, &read.shape, read.data);
    ct_port *port = added && kind == CT_GIVEN ? CT_APPEND(&graph->arena, &graph->inputs) : NULL;
    if (!added || (kind == CT_GIVEN && !port))
        return CT_NO_MEMORY();
    graph->values.items[added].desc.dtype = read.dtype;
    if (port)
        *port = (ct_port){added, read};
    *value = added;
    return CLEAT_OK;
}

cleat_status cleat_graph_input(cleat_graph *graph, const cleat_tensor_desc *desc,
                               cleat_value *value) {
    return add_described(graph, CT_GIVEN, false, desc, value);
}

cleat_status cleat_graph_constant(cleat_graph *graph, const cleat_tensor_desc *desc,
                                  cleat_value *value) {
    return add_described(graph, CT_FIXED, true, desc, value);
}

cleat_status cleat_graph_borrow_constant(cleat_graph *graph, const cleat_tensor_desc *desc,
                                         cleat_value *value) {
    return add_described(graph, CT_FIXED, false, desc, value);
}

static cleat_status check_value(const cleat_graph *graph, cleat_value value) {
    const cleat_tensor_desc *desc = cleat_graph_value(graph, value);
    if (!desc)
        return CT_INVALID("%d is not a value of this graph", value);
    if (desc->dtype != CLEAT_FLOAT32)
        return CT_FAIL(CLEAT_ERROR_UNSUPPORTED,
                       "the operand \"%s\" is %s, but Cleat computes on float32 only", desc->name,
                       cleat_dtype_name(desc->dtype));
    return CLEAT_OK;
}

cleat_status cleat_graph_output(cleat_graph *graph, cleat_value value,
                                const cleat_tensor_desc *layout) {
    CT_REQUIRE(graph);
    CT_TRY(check_value(graph, value));
    cleat_tensor_desc wanted, desc = graph->values.items[value].desc;
    CT_TRY(CT_READ_DESCRIPTOR(&wanted, layout));
    desc.name = wanted.name ? wanted.name : desc.name;
    desc.row_stride = wanted.row_stride;
    desc.offset = wanted.offset;
    desc.data = NULL;
    ct_port port = {.value = value};
    CT_TRY(ct_read_tensor_desc(&graph->arena, &desc, &port.desc));
    ct_port *added = CT_APPEND(&graph->arena, &graph->outputs);
    if (!added)
        return CT_NO_MEMORY();
    *added = port;
    return CLEAT_OK;
}

static const char *label_of(ct_arena *arena, const ct_operation *operation) {
    const char *activation = cleat_activation_name(operation->activation.kind);
    if (operation->op == &ct_activation_op)
        return activation;
    const char *function = ct_elementwise_function(operation);
    const char *base = function ? function : operation->op->name;
    return operation->activation.kind ? ct_format(arena, "%s+%s", base, activation) : base;
}

static cleat_status prepare_node(const cleat_graph *graph, ct_arena *scratch, const void *desc,
                                 ct_node *node, cleat_shape *shape) {
    const ct_operator *op = node->operation.op;
    memset(&node->operation.as, 0, sizeof node->operation.as);
    const cleat_shape **shapes = CT_NEW(scratch, const cleat_shape *, node->input_count);
    if (!shapes)
        return CT_NO_MEMORY();
    const char *const *required = op->required_inputs;
    for (int i = 0; i < node->input_count; i++) {
        const char *role = required && *required ? *required++ : NULL;
        if (!node->inputs[i] && role)
            return CT_INVALID("the operand `%s` is missing", role);
        if (!node->inputs[i] && !required)
            return CT_INVALID("input %d is missing", i);
        if (!node->inputs[i])
            continue;
        CT_TRY(check_value(graph, node->inputs[i]));
        shapes[i] = ct_shape_of(graph, node->inputs[i]);
    }
    CT_TRY(op->prepare(desc, shapes, node->input_count, &node->operation, shape));
    return ct_check_shape(shape);
}

// Every operator's descriptor starts with its size and its name.
static const char *name_in(const void *desc) {
    const cleat_activation_desc *start = desc;
    bool named = start && start->struct_size >= offsetof(cleat_activation_desc, activation);
    return named && start->name ? start->name : "";
}

cleat_status ct_graph_add(cleat_graph *graph, const ct_operator *op, const void *desc,
                          const cleat_value *inputs, int input_count, cleat_value *output) {
    if (!graph || !output)
        return CT_INVALID("%s: `%s` must not be NULL", op->name, graph ? "output" : "graph");
    ct_arena *arena = &graph->arena, scratch = {0};
    ct_node node = {.operation = {.op = op, .activation = ct_no_activation()},
                    .name = ct_format(arena, "%s", name_in(desc)),
                    .inputs = ct_duplicate(arena, inputs, (size_t)input_count, sizeof *inputs),
                    .input_count = input_count};
    *output = CLEAT_NO_VALUE;
    if (!node.name || !node.inputs)
        return CT_NO_MEMORY();
    cleat_shape shape = {0};
    cleat_status status = prepare_node(graph, &scratch, desc, &node, &shape);
    ct_arena_free(&scratch);
    if (status != CLEAT_OK) {
        ct_blame(op->name, node.name);
        return status;
    }
    node.label = label_of(arena, &node.operation);
    node.output = ct_graph_add_value(graph, CT_COMPUTED, node.name, &shape, NULL);
    ct_node *added = node.label && node.output ? CT_APPEND(arena, &graph->nodes) : NULL;
    if (!added)
        return CT_NO_MEMORY();
    *added = node;
    *output = node.output;
    return CLEAT_OK;
}
