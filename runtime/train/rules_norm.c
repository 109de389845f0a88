// The gradients of normalisation, dropout and pooling.
#include "ops/activation_gradient.h"
#include "ops/dropout.h"
#include "ops/norm.h"
#include "ops/pool_gradient.h"
#include "train/rules.h"

static const ct_node *producer_of(const cleat_graph *graph, cleat_value value) {
    for (int i = graph->nodes.count - 1; i >= 0; i--)
        if (graph->nodes.items[i].output == value)
            return &graph->nodes.items[i];
    return NULL;
}

// If the gradient has only just passed back through an activation of the node's result, gives the
// one from before that. The kernels find that result again, which saves storing it and a pass.
static cleat_value skip_activation(const ct_backward *b, ct_activation *activation) {
    const ct_node *passed = producer_of(b->graph, b->gradient);
    if (!passed || passed->operation.op != &ct_activation_gradient_op)
        return b->gradient;
    const ct_activation *found = &passed->operation.as.differentiated;
    cleat_value activated = passed->inputs[1];
    if (ct_gradient_reads_result(found)) {
        const ct_node *forward = producer_of(b->graph, activated);
        bool alone = forward && forward->operation.op == &ct_activation_op;
        activated = alone ? forward->inputs[0] : CLEAT_NO_VALUE;
    }
    if (activated != b->node.output)
        return b->gradient;
    *activation = *found;
    return passed->inputs[0];
}

static cleat_value row_of(const ct_backward *b, cleat_value sums, int row) {
    int channels = ct_row_length(ct_shape_of(b->graph, b->node.output));
    cleat_slice_desc desc = CLEAT_SLICE(.start = {row}, .shape = CLEAT_SHAPE(1, channels));
    return ct_reshaped(b, ct_term(b, &ct_slice_op, &desc, &sums, 1), CLEAT_SHAPE(channels));
}

static cleat_value times_scale(const ct_backward *b, cleat_value value) {
    cleat_value scale = b->node.inputs[CT_NORM_SCALE];
    return scale ? ct_binary_term(b, CLEAT_MULTIPLY, value, scale) : value;
}

// Terms that nothing wants are dropped when the graph is compiled.
cleat_status ct_batch_norm_rule(const ct_backward *b) {
    bool training = b->node.operation.as.norm.training;
    ct_norm_desc desc = CLEAT_DESCRIPTOR(ct_norm_desc, .training = training);
    cleat_value operands[CT_NORM_OPERANDS], *gradients = b->gradients;
    memcpy(operands, b->node.inputs, sizeof operands);
    operands[CT_NORM_OTHER] = skip_activation(b, &desc.activation);
    cleat_value sums = ct_term(b, &ct_batch_norm_sums_op, &desc, operands, CT_NORM_OPERANDS);
    gradients[CT_NORM_SCALE] = row_of(b, sums, CT_SCALE_GRADIENT);
    gradients[CT_NORM_SHIFT] = row_of(b, sums, CT_SHIFT_GRADIENT);
    operands[CT_NORM_SUMS] = training ? sums : CLEAT_NO_VALUE;
    gradients[CT_NORM_INPUT] =
        ct_term(b, &ct_batch_norm_gradient_op, &desc, operands, CT_NORM_OPERANDS);
    // In training, the input's gradient includes what passes through its moments.
    cleat_value inverse = operands[CT_NORM_INVERSE];
    if (!training && b->wanted[CT_NORM_MEAN])
        gradients[CT_NORM_MEAN] = ct_binary_term(b, CLEAT_MULTIPLY, ct_scaled(b, inverse, -1),
                                                 times_scale(b, gradients[CT_NORM_SHIFT]));
    if (!training && b->wanted[CT_NORM_INVERSE])
        gradients[CT_NORM_INVERSE] =
            ct_binary_term(b, CLEAT_DIVIDE, times_scale(b, gradients[CT_NORM_SCALE]), inverse);
    return CLEAT_OK;
}

cleat_status ct_layer_norm_rule(const ct_backward *b) {
    const ct_norm_desc desc =
        CLEAT_DESCRIPTOR(ct_norm_desc, .epsilon = b->node.operation.as.norm.epsilon);
    cleat_value operands[CT_NORM_OPERANDS] = {b->node.inputs[CT_NORM_INPUT]};
    cleat_value moments = ct_term(b, &ct_row_moments_op, &desc, operands, CT_NORM_OPERANDS);
    operands[CT_NORM_OTHER] = b->gradient;
    operands[CT_NORM_SUMS] = moments;
    cleat_value sums = ct_term(b, &ct_layer_norm_sums_op, &desc, operands, CT_NORM_OPERANDS);
    b->gradients[CT_NORM_SCALE] = row_of(b, sums, CT_SCALE_GRADIENT);
    b->gradients[CT_NORM_SHIFT] = row_of(b, sums, CT_SHIFT_GRADIENT);
    operands[CT_NORM_SUMS] = CLEAT_NO_VALUE;
    operands[CT_NORM_SCALE] = b->node.inputs[CT_NORM_SCALE];
    b->gradients[CT_NORM_INPUT] =
        ct_term(b, &ct_layer_norm_gradient_op, &desc, operands, CT_NORM_OPERANDS);
    return CLEAT_OK;
}

cleat_status ct_dropout_rule(const ct_backward *b) {
    cleat_dropout_desc desc = ct_dropout_desc_of(&b->node.operation);
    b->gradients[0] =
        ct_term(b, &ct_dropout_op, &desc, (cleat_value[]){b->gradient, b->node.inputs[1]}, 2);
    return CLEAT_OK;
}

cleat_status ct_pool2d_rule(const ct_backward *b) {
    const ct_pool_gradient_desc desc = CLEAT_DESCRIPTOR(
        ct_pool_gradient_desc, .pool = &b->node.operation, .shape = ct_input_shape(b, 0));
    cleat_value input = b->node.operation.as.pool.largest ? b->node.inputs[0] : CLEAT_NO_VALUE;
    b->gradients[0] =
        ct_term(b, &ct_pool_gradient_op, &desc, (cleat_value[]){b->gradient, input}, 2);
    return CLEAT_OK;
}
