// Losses as nodes of a graph, and their gradients.
#include "base/descriptor.h"
#include "ops/activation.h"
#include "ops/loss.h"
#include "train/rules.h"

#include <math.h>

static cleat_status check_desc(const cleat_loss_desc *desc) {
    if ((unsigned)desc->loss > CLEAT_ABSOLUTE_ERROR)
        return CT_INVALID("%d is not a cleat_loss", (int)desc->loss);
    if ((unsigned)desc->reduction > CLEAT_LOSS_EACH)
        return CT_INVALID("%d is not a cleat_loss_reduction", (int)desc->reduction);
    if (!(desc->label_smoothing >= 0 && desc->label_smoothing <= 1))
        return CT_INVALID("the label smoothing is %g, but must lie between 0 and 1",
                          desc->label_smoothing);
    if (desc->loss > CLEAT_BINARY_CROSS_ENTROPY && (desc->from_logits || desc->label_smoothing > 0))
        return CT_INVALID("only a cross-entropy takes logits or smooths labels: leave those out");
    return CLEAT_OK;
}

static cleat_status reshape(cleat_graph *graph, cleat_shape shape, cleat_value *value) {
    return cleat_graph_reshape(graph, &CLEAT_RESHAPE(.shape = shape), *value, value);
}

static cleat_shape without_last_axis(cleat_shape shape) {
    shape.dims[--shape.rank] = 0;
    return shape;
}

// Gives the targets the shape that the operator takes.
static cleat_status fit_targets(cleat_graph *graph, cleat_loss loss, cleat_shape predictions,
                                cleat_value *targets) {
    enum { MOST_CLASSES = 1 << 24 }; // The kernel reads a class number as a float.
    if (predictions.rank == 0 || ct_elements(&predictions) == 0)
        return CT_INVALID("the predictions are %s, but need an axis and an element",
                          CT_SHAPE_TEXT(&predictions));
    bool sparse = loss == CLEAT_SPARSE_CROSS_ENTROPY;
    if (sparse && ct_row_length(&predictions) > MOST_CLASSES)
        return CT_FAIL(CLEAT_ERROR_UNSUPPORTED,
                       "there are %d classes, but at most %d can be "
                       "numbered: use dense targets",
                       ct_row_length(&predictions), MOST_CLASSES);
    cleat_shape wanted = predictions, rows = without_last_axis(predictions);
    if (sparse)
        wanted.dims[wanted.rank - 1] = 1;
    const cleat_shape *given = ct_shape_of(graph, *targets);
    if (ct_same_shape(given, &wanted))
        return CLEAT_OK;
    if (ct_row_length(&wanted) == 1 && ct_same_shape(given, &rows))
        return reshape(graph, wanted, targets);
    return CT_INVALID("the targets are %s, but predictions of %s need %s of %s",
                      CT_SHAPE_TEXT(given), CT_SHAPE_TEXT(&predictions),
                      sparse ? "class numbers" : "targets",
                      CT_SHAPE_TEXT(sparse ? &rows : &wanted));
}

// Adds the node again without its activation. It goes unless the probabilities are used too.
static cleat_status repeat_without_activation(cleat_graph *graph, ct_node node,
                                              cleat_value *logits) {
    cleat_tensor_desc result = *cleat_graph_value(graph, node.output);
    node.operation.activation = ct_no_activation();
    node.label = node.operation.op->name;
    node.output =
        ct_graph_add_value(graph, CT_COMPUTED, node.name, ct_type_of(&result), &result.shape, NULL);
    ct_node *added = node.output ? CT_APPEND(&graph->arena, &graph->nodes) : NULL;
    if (!added)
        return CT_NO_MEMORY();
    *added = node;
    *logits = node.output;
    return CLEAT_OK;
}

// Steps back from probabilities to the logits that they were made from, if the graph has those.
static cleat_status find_logits(cleat_graph *graph, ct_loss_desc *desc, cleat_value *predictions) {
    int index = graph->nodes.count - 1;
    while (index >= 0 && graph->nodes.items[index].output != *predictions)
        index--;
    if (index < 0 || desc->logits || desc->loss > CLEAT_BINARY_CROSS_ENTROPY)
        return CLEAT_OK;
    const ct_node *node = &graph->nodes.items[index];
    const ct_operation *operation = &node->operation;
    bool binary = desc->loss == CLEAT_BINARY_CROSS_ENTROPY;
    desc->logits =
        binary ? operation->activation.kind == CLEAT_SIGMOID
               : operation->op == &ct_softmax_op && !operation->as.softmax.logarithm &&
                     operation->as.softmax.scale == 1 &&
                     operation->as.softmax.axis == ct_shape_of(graph, node->output)->rank - 1;
    if (desc->logits && binary && operation->op != &ct_activation_op)
        return repeat_without_activation(graph, *node, predictions);
    if (desc->logits)
        *predictions = node->inputs[0];
    return CLEAT_OK;
}

static cleat_status reduce(cleat_graph *graph, const char *name, cleat_reduction how,
                           cleat_value *value) {
    cleat_reduce_desc desc = CLEAT_REDUCE(.name = name, .reduction = how);
    for (int axis = 0; axis < ct_shape_of(graph, *value)->rank; axis++)
        desc.axes[axis] = true;
    return cleat_graph_reduce(graph, &desc, *value, value);
}

static cleat_status weigh(cleat_graph *graph, const char *name, cleat_value weights,
                          cleat_value *losses) {
    cleat_shape rows = *ct_shape_of(graph, *losses), given = *ct_shape_of(graph, weights);
    bool fits = given.rank <= rows.rank;
    for (int back = 1; fits && back <= given.rank; back++)
        fits = given.dims[given.rank - back] == 1 ||
               given.dims[given.rank - back] == rows.dims[rows.rank - back];
    if (!fits)
        return CT_INVALID("the weights are %s, which does not broadcast to the losses' %s",
                          CT_SHAPE_TEXT(&given), CT_SHAPE_TEXT(&rows));
    return cleat_graph_binary(graph, &CLEAT_BINARY(.name = name, .op = CLEAT_MULTIPLY), *losses,
                              weights, losses);
}

// Weights that add up to 0 give a loss of 0, and no gradient.
static cleat_status divide_by_weights(cleat_graph *graph, const char *name, cleat_value weights,
                                      cleat_value *loss) {
    const float endless = INFINITY;
    cleat_value none, infinity;
    CT_TRY(cleat_graph_convert(graph, &CLEAT_CONVERT(.dtype = CLEAT_FLOAT32), weights, &weights));
    CT_TRY(reduce(graph, name, CLEAT_REDUCE_SUM, &weights));
    CT_TRY(cleat_graph_unary(graph, &CLEAT_UNARY(.op = CLEAT_NOT), weights, &none));
    CT_TRY(cleat_graph_constant(graph, &CLEAT_TENSOR(.data = &endless), &infinity));
    CT_TRY(cleat_graph_select(graph, NULL, none, infinity, weights, &weights));
    return cleat_graph_binary(graph, &CLEAT_BINARY(.name = name, .op = CLEAT_DIVIDE), *loss,
                              weights, loss);
}

static cleat_status add_loss(cleat_graph *graph, const cleat_loss_desc *desc,
                             cleat_value predictions, cleat_value targets, cleat_value weights,
                             cleat_value *loss) {
    CT_TRY(check_desc(desc));
    if (!cleat_graph_value(graph, predictions) || !cleat_graph_value(graph, targets) ||
        (weights && !cleat_graph_value(graph, weights)))
        return CT_INVALID(
            "the predictions, the targets or the weights are not a value of this graph");
    cleat_shape shape = *ct_shape_of(graph, predictions);
    ct_loss_desc own = {
        sizeof own,   desc->name, desc->loss, desc->from_logits, desc->label_smoothing,
        CT_LOSS_VALUE};
    CT_TRY(fit_targets(graph, desc->loss, shape, &targets));
    CT_TRY(find_logits(graph, &own, &predictions));
    CT_TRY(ct_graph_add(graph, &ct_loss_op, &own, (cleat_value[]){predictions, targets}, 2, loss));
    CT_TRY(reshape(graph, without_last_axis(shape), loss));
    if (weights)
        CT_TRY(weigh(graph, desc->name, weights, loss));
    if (desc->reduction == CLEAT_LOSS_EACH)
        return CLEAT_OK;
    bool weighted_mean = desc->reduction == CLEAT_LOSS_WEIGHTED_MEAN && weights;
    bool sum = weighted_mean || desc->reduction == CLEAT_LOSS_SUM;
    CT_TRY(reduce(graph, desc->name, sum ? CLEAT_REDUCE_SUM : CLEAT_REDUCE_MEAN, loss));
    return weighted_mean ? divide_by_weights(graph, desc->name, weights, loss) : CLEAT_OK;
}

cleat_status cleat_graph_loss(cleat_graph *graph, const cleat_loss_desc *desc,
                              cleat_value predictions, cleat_value targets, cleat_value weights,
                              cleat_value *loss) {
    CT_REQUIRE(loss);
    *loss = CLEAT_NO_VALUE;
    CT_REQUIRE(graph);
    cleat_loss_desc read;
    CT_TRY(CT_READ_DESCRIPTOR(&read, desc));
    int values = graph->values.count, nodes = graph->nodes.count;
    cleat_status status = add_loss(graph, &read, predictions, targets, weights, loss);
    if (status != CLEAT_OK) {
        graph->values.count = values;
        graph->nodes.count = nodes;
        *loss = CLEAT_NO_VALUE;
        ct_blame("loss", read.name);
    }
    return status;
}

cleat_status ct_loss_rule(const ct_backward *b) {
    ct_loss_desc desc;
    CT_GET_OWN(&b->node.operation, &desc);
    if (desc.result != CT_LOSS_VALUE)
        return CT_FAIL(CLEAT_ERROR_UNSUPPORTED, "a loss's gradient has no gradient of its own");
    desc.name = b->node.name;
    const cleat_value inputs[] = {b->node.inputs[0], b->node.inputs[1], b->gradient};
    for (int i = 0; i < (desc.loss == CLEAT_SPARSE_CROSS_ENTROPY ? 1 : 2); i++) {
        desc.result = i == 0 ? CT_BY_PREDICTIONS : CT_BY_TARGETS;
        if (b->wanted[i])
            CT_TRY(ct_graph_add(b->graph, &ct_loss_op, &desc, inputs, 3, &b->gradients[i]));
    }
    return CLEAT_OK;
}
