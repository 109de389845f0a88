// The precision f16: which tensors become float16.
#include "base/half.h"
#include "graph/passes.h"
#include "ops/norm.h"
#include "ops/product.h"

#include <math.h>

// Below this, a constant that is no product's weights is not worth its rounding.
enum { LARGE_CONSTANT = 4096 };

typedef struct narrowing {
    cleat_graph *graph;
    bool *pinned; // Its reader needs float32, or shares its memory and is settled.
    bool *wide;   // It needs float32's range or digits.
    bool *masked; // It may hold a huge constant, as attention scores do before their softmax.
    cleat_value *halves; // What stands for each constant that has been looked at.
} narrowing;

static bool is_reshape(const ct_node *node) {
    return node->operation.op == &ct_reshape_op;
}

static void pin_outputs(narrowing *n) {
    for (int i = 0; i < n->graph->outputs.count; i++)
        n->pinned[n->graph->outputs.items[i].value] = true;
    for (int i = n->graph->nodes.count - 1; i >= 0; i--) {
        const ct_node *node = &n->graph->nodes.items[i];
        bool in_place = is_reshape(node) || node->operation.op == &ct_concat_op;
        // A softmax turns the absolute errors of its input into relative ones.
        bool pins = node->operation.op == &ct_reinterpret_op ||
                    node->operation.op == &ct_softmax_op || (in_place && n->pinned[node->output]);
        for (int j = 0; pins && j < node->input_count; j++)
            n->pinned[node->inputs[j]] = true;
    }
}

static bool stretches_range(const ct_node *node) {
    const ct_operation *operation = &node->operation;
    if (operation->op == &ct_unary_op)
        return operation->as.unary == CLEAT_SQUARE || operation->as.unary == CLEAT_EXP;
    if (operation->op == &ct_binary_op)
        return operation->as.binary == CLEAT_SQUARED_DIFFERENCE ||
               operation->as.binary == CLEAT_POWER ||
               (operation->as.binary == CLEAT_MULTIPLY && node->inputs[0] == node->inputs[1]);
    return operation->op == &ct_reduce_op || operation->op == &ct_moments_op ||
           operation->op == &ct_batch_norm_sums_op || operation->op == &ct_layer_norm_sums_op;
}

// A square or a total may leave float16's range on its way to a norm or a mean, and an integer may
// have more digits. What is made from nothing else is as delicate, until it meets weights.
static bool needs_width(const narrowing *n, const ct_node *node) {
    if (stretches_range(node))
        return true;
    if (ct_is_product(&node->operation))
        return false;
    for (int i = 0; i < node->input_count; i++) {
        cleat_value input = node->inputs[i];
        ct_type type = ct_type_of_value(n->graph, input);
        bool long_integer = ct_is_exact(type) && cleat_dtype_size(type.dtype) >= sizeof(float);
        if (input && !n->wide[input] && !long_integer && !ct_is_fixed(n->graph, input))
            return false;
    }
    return true;
}

// Of the finite elements of a float32 constant. 0 for any other value.
static float largest_magnitude(const cleat_graph *graph, cleat_value value) {
    const cleat_tensor_desc *desc = &graph->values.items[value].desc;
    const float *floats = desc->dtype == CLEAT_FLOAT32 ? desc->data : NULL;
    float largest = 0;
    for (int i = 0, count = floats ? ct_elements(&desc->shape) : 0; i < count; i++)
        if (fabsf(floats[i]) > largest && !isinf(floats[i]))
            largest = fabsf(floats[i]);
    return largest;
}

static bool is_masked(const narrowing *n, const ct_node *node) {
    const ct_operation *operation = &node->operation;
    bool masked = operation->op == &ct_pad_op && fabs(operation->as.pad.value) > CT_LARGEST_HALF;
    for (int i = ct_is_product(operation) ? CT_BIAS : 0; i < node->input_count && !masked; i++)
        masked = n->masked[node->inputs[i]] ||
                 largest_magnitude(n->graph, node->inputs[i]) > CT_LARGEST_HALF;
    return masked && operation->op != &ct_softmax_op;
}

static void narrow_result(narrowing *n, const ct_node *node) {
    cleat_tensor_desc *result = &n->graph->values.items[node->output].desc;
    n->wide[node->output] = needs_width(n, node);
    n->masked[node->output] = is_masked(n, node);
    bool follows_input =
        is_reshape(node) && ct_type_of_value(n->graph, node->inputs[0]).dtype == CLEAT_FLOAT32;
    if (result->dtype == CLEAT_FLOAT32 && node->operation.op->converts && !follows_input &&
        !n->pinned[node->output] && !n->wide[node->output] && !n->masked[node->output]) {
        result->dtype = CLEAT_FLOAT16;
        n->graph->values.items[node->output].narrowed = true;
    }
}

// A constant that is too large for float16, or so small that it would lose digits, stays as it is.
static cleat_status narrow_constant(cleat_graph *graph, cleat_value value, cleat_value *result) {
    cleat_tensor_desc desc = graph->values.items[value].desc;
    const float *floats = desc.data;
    int count = floats ? ct_elements(&desc.shape) : 0;
    *result = value;
    float largest = largest_magnitude(graph, value);
    if (largest > CT_LARGEST_HALF || (largest > 0 && largest < 0x1p-12))
        return CLEAT_OK;
    uint16_t *halves = CT_NEW(&graph->arena, uint16_t, count);
    if (!halves)
        return CT_NO_MEMORY();
    for (int i = 0; i < count; i++)
        halves[i] = ct_half_of_float(floats[i]);
    *result = ct_graph_add_value(graph, CT_FIXED, desc.name, CT_PLAIN(CLEAT_FLOAT16), &desc.shape,
                                 floats ? halves : NULL);
    return *result ? CLEAT_OK : CT_NO_MEMORY();
}

// Its few weights take little memory, and their sums are too short for rounding errors to cancel.
static bool is_depthwise(const cleat_graph *graph, const ct_node *node) {
    return node->operation.op == &ct_conv2d_op && node->operation.as.conv.groups > 1 &&
           node->operation.as.conv.groups ==
               ct_row_length(ct_shape_of(graph, node->inputs[CT_INPUT]));
}

static cleat_status narrow_constants(narrowing *n, ct_node *node) {
    for (int i = 0; i < node->input_count && node->operation.op->converts; i++) {
        cleat_value input = node->inputs[i];
        bool worthwhile = ct_is_product(&node->operation)
                              ? i == CT_WEIGHTS && !is_depthwise(n->graph, node)
                              : ct_elements(ct_shape_of(n->graph, input)) >= LARGE_CONSTANT;
        if (!worthwhile || !ct_is_fixed(n->graph, input) ||
            ct_type_of_value(n->graph, input).dtype != CLEAT_FLOAT32)
            continue;
        if (!n->halves[input])
            CT_TRY(narrow_constant(n->graph, input, &n->halves[input]));
        node->inputs[i] = n->halves[input];
    }
    return CLEAT_OK;
}

cleat_status ct_narrow_to_half(cleat_graph *graph) {
    narrowing n = {graph, CT_NEW(&graph->arena, bool, graph->values.count),
                   CT_NEW(&graph->arena, bool, graph->values.count),
                   CT_NEW(&graph->arena, bool, graph->values.count),
                   CT_NEW(&graph->arena, cleat_value, graph->values.count)};
    if (!n.pinned || !n.wide || !n.masked || !n.halves)
        return CT_NO_MEMORY();
    pin_outputs(&n);
    for (int i = 0; i < graph->nodes.count; i++) {
        narrow_result(&n, &graph->nodes.items[i]);
        CT_TRY(narrow_constants(&n, &graph->nodes.items[i]));
    }
    return CLEAT_OK;
}
