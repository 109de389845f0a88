// The gradients of operators that move data: each moves the gradient the other way.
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
