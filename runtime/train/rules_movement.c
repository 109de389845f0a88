// The gradients of operators that move data: each moves the gradient the other way.
#include "ops/reverse.h"
#include "train/rules.h"

cleat_status ct_copy_rule(const ct_backward *b) {
    b->gradients[0] = ct_reshaped(b, b->gradient, ct_input_shape(b, 0));
    return CLEAT_OK;
}

cleat_status ct_broadcast_rule(const ct_backward *b) {
    b->gradients[0] = ct_summed_to(b, b->gradient, ct_input_shape(b, 0));
    return CLEAT_OK;
}

cleat_status ct_transpose_rule(const ct_backward *b) {
    cleat_transpose_desc back = CLEAT_TRANSPOSE();
    for (int axis = 0; axis < ct_input_shape(b, 0).rank; axis++)
        back.order[b->node.operation.as.rearrange[axis].axis] = axis;
    b->gradients[0] = ct_term(b, &ct_transpose_op, &back, &b->gradient, 1);
    return CLEAT_OK;
}

cleat_status ct_pad_rule(const ct_backward *b) {
    cleat_slice_desc inside = CLEAT_SLICE(.shape = ct_input_shape(b, 0));
    memcpy(inside.start, b->node.operation.as.pad.before, sizeof inside.start);
    b->gradients[0] = ct_term(b, &ct_slice_op, &inside, &b->gradient, 1);
    return CLEAT_OK;
}

cleat_status ct_concat_rule(const ct_backward *b) {
    int axis = b->node.operation.as.concat_axis;
    cleat_slice_desc part = CLEAT_SLICE();
    for (int i = 0; i < b->node.input_count; i++) {
        part.shape = ct_input_shape(b, i);
        if (b->wanted[i])
            b->gradients[i] = ct_term(b, &ct_slice_op, &part, &b->gradient, 1);
        part.start[axis] += part.shape.dims[axis];
    }
    return CLEAT_OK;
}

static cleat_status reverse(const ct_backward *b, const ct_operator *op) {
    ct_reverse_desc desc = CLEAT_DESCRIPTOR(ct_reverse_desc, .forward = &b->node.operation,
                                            .shape = ct_input_shape(b, 0));
    int count = b->node.input_count;
    const cleat_value inputs[] = {b->gradient, b->node.inputs[count - 1]};
    b->gradients[0] = ct_term(b, op, &desc, inputs, count);
    return CLEAT_OK;
}

// Without steps it is a pad, which is one launch and fuses.
cleat_status ct_slice_rule(const ct_backward *b) {
    cleat_shape whole = ct_input_shape(b, 0), part = *ct_shape_of(b->graph, b->gradient);
    cleat_pad_desc round = CLEAT_PAD();
    for (int axis = 0; axis < whole.rank; axis++) {
        ct_axis_source from = b->node.operation.as.rearrange[axis];
        if (from.step != 1)
            return reverse(b, &ct_slice_gradient_op);
        round.before[axis] = from.start;
        round.after[axis] = whole.dims[axis] - part.dims[axis] - from.start;
    }
    b->gradients[0] = ct_term(b, &ct_pad_op, &round, &b->gradient, 1);
    return CLEAT_OK;
}

cleat_status ct_resize_rule(const ct_backward *b) {
    return reverse(b, &ct_resize_gradient_op);
}

cleat_status ct_gather_rule(const ct_backward *b) {
    return reverse(b, &ct_gather_gradient_op);
}
