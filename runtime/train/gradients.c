// Gradients as further nodes of a graph. The nodes are visited from the last, and each operator's
// rule turns the gradient of its result into those of its inputs.
#include "base/numbers.h"
#include "ops/activation.h"
#include "ops/activation_gradient.h"
#include "ops/dropout.h"
#include "ops/loss.h"
#include "ops/norm.h"
#include "train/rules.h"

#include <cleat/train.h>

// An operator whose rule is NULL gives a result that counts as a constant.
static const struct {
    const ct_operator *op;
    ct_rule *rule;
} rules[] = {
    // clang-format off
    {&ct_activation_op, ct_copy_rule},
    {&ct_batch_norm_op, ct_batch_norm_rule},
    {&ct_binary_op, ct_binary_rule},
    {&ct_broadcast_op, ct_broadcast_rule},
    {&ct_concat_op, ct_concat_rule},
    {&ct_conv2d_op, ct_conv2d_rule},
    {&ct_convert_op, ct_copy_rule},
    {&ct_cumsum_op, ct_cumsum_rule},
    {&ct_dropout_op, ct_dropout_rule},
    {&ct_gather_op, ct_gather_rule},
    {&ct_gemm_op, ct_gemm_rule},
    {&ct_layer_norm_op, ct_layer_norm_rule},
    {&ct_loss_op, ct_loss_rule},
    {&ct_pad_op, ct_pad_rule},
    {&ct_pool2d_op, ct_pool2d_rule},
    {&ct_reduce_op, ct_reduce_rule},
    {&ct_reinterpret_op, ct_copy_rule},
    {&ct_reshape_op, ct_copy_rule},
    {&ct_resize_op, ct_resize_rule},
    {&ct_select_op, ct_select_rule},
    {&ct_slice_op, ct_slice_rule},
    {&ct_softmax_op, ct_softmax_rule},
    {&ct_transpose_op, ct_transpose_rule},
    {&ct_transposed_conv2d_op, ct_transposed_conv2d_rule},
    {&ct_unary_op, ct_unary_rule},
    // clang-format on
};

// The lists have an entry for each value of the forward graph.
typedef struct walk {
    cleat_graph *graph;
    ct_arena scratch;
    cleat_status status;
    bool gives_zeros;  // Otherwise a value that no gradient reaches gets CLEAT_NO_VALUE.
    bool *varies;      // It is a wanted value, or one flows into it.
    cleat_value *sums; // Of the gradients that have reached it.
} walk;

static int row_of(const ct_operator *op) {
    for (int row = 0; row < (int)CT_COUNT(rules); row++)
        if (rules[row].op == op)
            return row;
    return -1;
}

static bool flows_through(const walk *w, const ct_node *node) {
    const ct_operation *operation = &node->operation;
    int row = row_of(operation->op);
    if (!ct_is_float(ct_type_of_value(w->graph, node->output)) || (row >= 0 && !rules[row].rule) ||
        (operation->op == &ct_reshape_op && operation->as.stops_gradient))
        return false;
    for (int i = 0; i < node->input_count; i++)
        if (w->varies[node->inputs[i]])
            return true;
    return false;
}

// ---- Activations ----

static bool hides_activation_input(const ct_operation *operation) {
    return operation->op != &ct_activation_op && !ct_gradient_reads_result(&operation->activation);
}

// Gives the node's activation a node of its own, and so the value between them a name. Where no
// gradient reads that value, fusion joins them again.
static cleat_status split_activation(walk *w, ct_node *node, ct_node *activation) {
    cleat_graph *graph = w->graph;
    const char *label = cleat_activation_name(node->operation.activation.kind);
    cleat_shape shape = *ct_shape_of(graph, node->output);
    cleat_value between =
        ct_graph_add_value(graph, CT_COMPUTED, node->name, CT_PLAIN(CLEAT_FLOAT32), &shape, NULL);
    *activation =
        (ct_node){.operation = {.op = &ct_activation_op, .activation = node->operation.activation},
                  .name = node->name,
                  .label = label,
                  .inputs = ct_duplicate(&graph->arena, &between, 1, sizeof between),
                  .input_count = 1,
                  .output = node->output};
    node->operation.activation = ct_no_activation();
    node->label = ct_format(&graph->arena, "%.*s", (int)strcspn(node->label, "+"), node->label);
    node->output = between;
    w->varies[between] = true;
    return between && activation->inputs && node->label ? CLEAT_OK : CT_NO_MEMORY();
}

// Finds what varies. Any node that is split is so in a new list, since a failure restores the old.
static cleat_status walk_forwards(walk *w) {
    cleat_graph *graph = w->graph;
    int count = graph->nodes.count, splits = 0;
    for (int i = 0; i < count; i++) {
        const ct_node *node = &graph->nodes.items[i];
        bool flows = flows_through(w, node);
        w->varies[node->output] |= flows;
        splits += flows && hides_activation_input(&node->operation);
    }
    if (splits == 0)
        return CLEAT_OK;
    ct_node *nodes = CT_NEW(&graph->arena, ct_node, count + splits), *next = nodes;
    if (!nodes)
        return CT_NO_MEMORY();
    for (int i = 0; i < count; i++) {
        ct_node *node = next++;
        *node = graph->nodes.items[i];
        if (flows_through(w, node) && hides_activation_input(&node->operation))
            CT_TRY(split_activation(w, node, next++));
    }
    graph->nodes.items = nodes;
    graph->nodes.count = graph->nodes.capacity = count + splits;
    return CLEAT_OK;
}

static cleat_value before_activation(const ct_backward *b, cleat_value gradient) {
    const ct_activation *activation = &b->node.operation.activation;
    if (activation->kind == CLEAT_IDENTITY)
        return gradient;
    cleat_value read = ct_gradient_reads_result(activation) ? b->node.output : b->node.inputs[0];
    return ct_term(b, &ct_activation_gradient_op,
                   &CLEAT_DESCRIPTOR(ct_activation_gradient_desc, .activation = *activation),
                   (cleat_value[]){gradient, read}, 2);
}

// ---- The walk back ----

static cleat_status name_after(cleat_graph *graph, const ct_node *forward, int first_added) {
    const char *name =
        ct_format(&graph->arena, "%s/gradient", *forward->name ? forward->name : forward->label);
    for (int i = first_added; name && i < graph->nodes.count; i++) {
        ct_node *node = &graph->nodes.items[i];
        if (!*node->name)
            node->name = graph->values.items[node->output].desc.name = name;
    }
    return name ? CLEAT_OK : CT_NO_MEMORY();
}

static cleat_status pass_back(walk *w, const ct_node *node) {
    int row = row_of(node->operation.op), first_added = w->graph->nodes.count;
    if (row < 0)
        return CT_FAIL(CLEAT_ERROR_UNSUPPORTED,
                       "it has no gradient: freeze the weights before it, or put "
                       "cleat_graph_stop_gradient after it");
    bool *wanted = CT_NEW(&w->scratch, bool, node->input_count);
    cleat_value *gradients = CT_NEW(&w->scratch, cleat_value, node->input_count);
    if (!wanted || !gradients)
        return CT_NO_MEMORY();
    for (int i = 0; i < node->input_count; i++)
        wanted[i] = w->varies[node->inputs[i]];
    ct_backward b = {w->graph, *node, CLEAT_NO_VALUE, wanted, gradients, &w->status};
    b.gradient = before_activation(&b, w->sums[node->output]);
    CT_TRY(w->status);
    cleat_status status = rules[row].rule(&b);
    CT_TRY(w->status);
    CT_TRY(status);
    for (int i = 0; i < node->input_count; i++) {
        cleat_value *sum = &w->sums[node->inputs[i]];
        if (wanted[i] && gradients[i])
            *sum = *sum ? ct_binary_term(&b, CLEAT_ADD, *sum, gradients[i]) : gradients[i];
    }
    CT_TRY(w->status);
    return name_after(w->graph, node, first_added);
}

static cleat_value filled(const ct_backward *b, float number, cleat_value like) {
    cleat_value one = ct_number_term(b, number);
    return ct_broadcast_to(b, one, *ct_shape_of(b->graph, like));
}

static cleat_status add_gradients(walk *w, cleat_value output, cleat_value output_gradient,
                                  const cleat_value *values, int count) {
    cleat_graph *graph = w->graph;
    int most_values = graph->values.count + graph->nodes.count; // Once activations are split off.
    w->varies = CT_NEW(&w->scratch, bool, most_values);
    w->sums = CT_NEW(&w->scratch, cleat_value, most_values);
    if (!w->varies || !w->sums)
        return CT_NO_MEMORY();
    for (int i = 0; i < count; i++)
        w->varies[values[i]] = true;
    CT_TRY(walk_forwards(w));

    int forward_nodes = graph->nodes.count;
    const ct_backward b = {.graph = graph, .status = &w->status};
    w->sums[output] = output_gradient ? ct_as_float32(&b, output_gradient) : filled(&b, 1, output);
    for (int i = forward_nodes - 1; i >= 0 && w->status == CLEAT_OK; i--) {
        const ct_node node = graph->nodes.items[i];
        if (!w->sums[node.output] || !flows_through(w, &node) ||
            ct_elements(ct_shape_of(graph, node.output)) == 0)
            continue;
        w->status = pass_back(w, &node);
        if (w->status != CLEAT_OK)
            ct_blame(node.operation.op->name, node.name);
    }
    for (int i = 0; w->gives_zeros && i < count; i++)
        if (!w->sums[values[i]])
            w->sums[values[i]] = filled(&b, 0, values[i]);
    return w->status;
}

// ---- The public calls ----

static cleat_status check_differentiable(const cleat_graph *graph, cleat_value value) {
    const cleat_tensor_desc *desc = cleat_graph_value(graph, value);
    if (!desc)
        return CT_INVALID("gradients: %d is not a value of this graph", value);
    if (ct_is_float(ct_type_of(desc)))
        return CLEAT_OK;
    ct_set_error("it is %s, but gradients need floating-point values: convert it to float32",
                 cleat_dtype_name(desc->dtype));
    ct_blame("tensor", desc->name);
    return CLEAT_ERROR_ARGUMENT;
}

static cleat_status check_request(const cleat_graph *graph, cleat_value output,
                                  cleat_value output_gradient, const cleat_value *values,
                                  int count) {
    if (count < 0)
        return CT_INVALID("gradients: the count is %d, but cannot be negative", count);
    CT_TRY(check_differentiable(graph, output));
    for (int i = 0; i < count; i++)
        CT_TRY(check_differentiable(graph, values[i]));
    if (!output_gradient)
        return CLEAT_OK;
    CT_TRY(check_differentiable(graph, output_gradient));
    const cleat_shape *given = ct_shape_of(graph, output_gradient);
    if (!ct_same_shape(given, ct_shape_of(graph, output)))
        return CT_INVALID("the output's gradient is %s, but needs the output's shape, %s",
                          CT_SHAPE_TEXT(given), CT_SHAPE_TEXT(ct_shape_of(graph, output)));
    return CLEAT_OK;
}

static cleat_status differentiate(walk *w, cleat_value output, cleat_value output_gradient,
                                  const cleat_value *values, int count, cleat_value *gradients) {
    cleat_graph *graph = w->graph;
    const cleat_graph before = *graph;
    cleat_status status = check_request(graph, output, output_gradient, values, count);
    if (status == CLEAT_OK)
        status = add_gradients(w, output, output_gradient, values, count);
    for (int i = 0; i < count; i++)
        gradients[i] = status == CLEAT_OK ? w->sums[values[i]] : CLEAT_NO_VALUE;
    if (status != CLEAT_OK) {
        graph->nodes = before.nodes;
        graph->values = before.values;
    }
    ct_arena_free(&w->scratch);
    return status;
}

cleat_status ct_gradients(cleat_graph *graph, cleat_value output, cleat_value output_gradient,
                          const cleat_value *values, int count, cleat_value *gradients) {
    return differentiate(&(walk){.graph = graph}, output, output_gradient, values, count,
                         gradients);
}

cleat_status cleat_graph_gradients(cleat_graph *graph, cleat_value output,
                                   cleat_value output_gradient, const cleat_value *values,
                                   int count, cleat_value *gradients) {
    CT_REQUIRE(graph);
    if (count > 0) {
        CT_REQUIRE(values);
        CT_REQUIRE(gradients);
    }
    walk w = {.graph = graph, .gives_zeros = true};
    return differentiate(&w, output, output_gradient, values, count, gradients);
}

cleat_status cleat_graph_stop_gradient(cleat_graph *graph, cleat_value input, cleat_value *output) {
    const cleat_tensor_desc *desc = cleat_graph_value(graph, input);
    cleat_reshape_desc same = CLEAT_RESHAPE(.name = desc ? desc->name : NULL);
    if (desc)
        same.shape = desc->shape;
    CT_TRY(cleat_graph_reshape(graph, &same, input, output));
    ct_node *node = &graph->nodes.items[graph->nodes.count - 1];
    node->operation.as.stops_gradient = true;
    node->label = "stop_gradient";
    return CLEAT_OK;
}
