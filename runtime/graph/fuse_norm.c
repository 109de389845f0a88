// What a batch norm takes over from the nodes after it.
#include "graph/fusion.h"
#include "ops/norm.h"

// The batch norm that makes `value`, if it has no activation yet.
static ct_node *open_norm(const ct_fusion *f, cleat_value value) {
    ct_node *node = ct_float_producer(f, value);
    bool open = node && node->operation.op == &ct_batch_norm_op &&
                node->operation.activation.kind == CLEAT_IDENTITY;
    return open ? node : NULL;
}

static ct_node *take_residual(const ct_fusion *f, const ct_node *sum, int side) {
    ct_node *norm = open_norm(f, sum->inputs[side]);
    if (!norm || norm->inputs[CT_NORM_OTHER] ||
        !ct_same_shape(ct_shape_of(f->graph, sum->inputs[0]),
                       ct_shape_of(f->graph, sum->inputs[1])))
        return NULL;
    norm->inputs[CT_NORM_OTHER] = sum->inputs[!side];
    return norm;
}

void ct_fuse_into_norm(ct_fusion *f, ct_node *node) {
    const ct_operation *operation = &node->operation;
    ct_node *norm = operation->op == &ct_activation_op ? open_norm(f, node->inputs[0]) : NULL;
    bool adds = operation->op == &ct_binary_op && operation->as.binary == CLEAT_ADD;
    for (int turn = 0; turn < 2 && adds && !norm; turn++)
        norm = take_residual(f, node, ct_later_side(node) ^ turn);
    if (!norm)
        return;
    norm->operation.activation = operation->activation;
    ct_absorb(f, norm, node);
}
