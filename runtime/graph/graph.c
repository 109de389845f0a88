#include "graph/graph.h"

#include "base/descriptor.h"
#include "base/numbers.h"
#include "ops/activation.h"
#include "ops/elementwise.h"
#include "ops/product.h"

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
                 COPY_LIST(made, graph, inputs) && COPY_LIST(made, graph, outputs) &&
                 COPY_LIST(made, graph, states);
    for (int i = 0; whole && i < made->nodes.count; i++) {
        ct_node *node = &made->nodes.items[i];
        node->inputs = ct_duplicate(&made->arena, node->inputs, (size_t)node->input_count,
                                    sizeof(cleat_value));
        whole = node->inputs != NULL;
    }
    if (whole) {
        made->lacks_weights = graph->lacks_weights;
        made->keeps_loss = graph->keeps_loss;
        return CLEAT_OK;
    }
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
                               ct_type type, const cleat_shape *shape, const void *data) {
    ct_value value = {.kind = kind,
                      .desc = CLEAT_TENSOR(.name = name, .dtype = type.dtype,
                                           .quantisation = type.quantisation, .shape = *shape,
                                           .data = data, .row_stride = ct_row_length(shape))};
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
    if (kind == CT_GIVEN)
        CT_TRY(ct_check_type(ct_type_of(&read), NULL));
    if (copy_data) {
        read.data = ct_duplicate(&graph->arena, read.data, (size_t)ct_elements(&read.shape),
                                 cleat_dtype_size(read.dtype));
        if (!read.data)
            return CT_NO_MEMORY();
    }
    cleat_value added =
        ct_graph_add_value(graph, kind, read.name, ct_type_of(&read), &read.shape, read.data);
    ct_port *port = added && kind == CT_GIVEN ? CT_APPEND(&graph->arena, &graph->inputs) : NULL;
    if (!added || (kind == CT_GIVEN && !port))
        return CT_NO_MEMORY();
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
    return cleat_graph_value(graph, value) ? CLEAT_OK
                                           : CT_INVALID("%d is not a value of this graph", value);
}

// Only a product's epilogue knows about a scale for each channel, and no kernel about one for
// int64. Anything else reads such a constant as float32.
static cleat_status widen_if_needed(cleat_graph *graph, cleat_value *value) {
    cleat_tensor_desc desc = graph->values.items[*value].desc;
    ct_type type = ct_type_of(&desc);
    if (!type.quantisation.channel_scales && !(type.dtype == CLEAT_INT64 && ct_is_quantised(type)))
        return CLEAT_OK;
    float *reals = CT_NEW(&graph->arena, float, ct_elements(&desc.shape));
    if (!reals)
        return CT_NO_MEMORY();
    ct_widen(type, &desc.shape, desc.data, reals);
    *value =
        ct_graph_add_value(graph, CT_FIXED, desc.name, CT_PLAIN(CLEAT_FLOAT32), &desc.shape, reals);
    return *value ? CLEAT_OK : CT_NO_MEMORY();
}

cleat_status cleat_graph_output(cleat_graph *graph, cleat_value value,
                                const cleat_tensor_desc *layout) {
    CT_REQUIRE(graph);
    CT_TRY(check_value(graph, value));
    CT_TRY(widen_if_needed(graph, &value));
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
    if (graph->nodes.count >= CT_MAX_NODES)
        return CT_INVALID("a graph has at most %d nodes: split it", CT_MAX_NODES);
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

static bool epilogue_scales(const cleat_graph *graph, const ct_node *node, int input) {
    const cleat_tensor_desc *desc = &graph->values.items[node->inputs[input]].desc;
    return ct_is_product(&node->operation) &&
           (input == CT_BIAS || (input == CT_WEIGHTS &&
                                 desc->quantisation.channel_axis ==
                                     ct_weights_channel_axis(&node->operation, desc->shape.rank)));
}

static cleat_status find_type(cleat_graph *graph, ct_arena *scratch, ct_node *node, ct_type *type) {
    ct_type *types = CT_NEW(scratch, ct_type, node->input_count);
    if (!types)
        return CT_NO_MEMORY();
    bool exact = true;
    for (int i = 0; i < node->input_count; i++) {
        if (!epilogue_scales(graph, node, i))
            CT_TRY(widen_if_needed(graph, &node->inputs[i]));
        types[i] = ct_type_of_value(graph, node->inputs[i]);
        exact = exact && (!node->inputs[i] || ct_is_exact(types[i]));
    }
    if (node->operation.op->type)
        CT_TRY(node->operation.op->type(&node->operation, types, node->input_count, type));
    node->operation.exact = exact && ct_is_exact(*type);
    return CLEAT_OK;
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
    ct_type type = CT_PLAIN(CLEAT_FLOAT32);
    if (status == CLEAT_OK)
        status = find_type(graph, &scratch, &node, &type);
    ct_arena_free(&scratch);
    if (status == CLEAT_OK)
        status = ct_check_bytes(type.dtype, &shape);
    if (status != CLEAT_OK) {
        ct_blame(op->name, node.name);
        return status;
    }
    node.label = label_of(arena, &node.operation);
    node.output = ct_graph_add_value(graph, CT_COMPUTED, node.name, type, &shape, NULL);
    ct_node *added = node.label && node.output ? CT_APPEND(arena, &graph->nodes) : NULL;
    if (!added)
        return CT_NO_MEMORY();
    *added = node;
    *output = node.output;
    return CLEAT_OK;
}
