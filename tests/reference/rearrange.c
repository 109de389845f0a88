// Transpose, slice and broadcast.
#include "reference/reference.h"

reference_tensor reference_transpose(ct_arena *arena, const void *descriptor,
                                     const reference_tensor *const *operands) {
    const cleat_transpose_desc *desc = descriptor;
    cleat_shape shape = operands[0]->shape;
    for (int axis = 0; axis < shape.rank; axis++)
        shape.dims[axis] = operands[0]->shape.dims[desc->order[axis]];
    reference_tensor output = reference_zeros(arena, shape);
    for (int i = 0; i < output.count; i++) {
        reference_index to = reference_unravel(&shape, i), from = {{0}};
        for (int axis = 0; axis < shape.rank; axis++)
            from.at[desc->order[axis]] = to.at[axis];
        output.cells[i] = *reference_at(operands[0], from);
    }
    return output;
}

reference_tensor reference_slice(ct_arena *arena, const void *descriptor,
                                 const reference_tensor *const *operands) {
    const cleat_slice_desc *desc = descriptor;
    reference_tensor output = reference_zeros(arena, desc->shape);
    for (int i = 0; i < output.count; i++) {
        reference_index index = reference_unravel(&output.shape, i);
        for (int axis = 0; axis < output.shape.rank; axis++)
            index.at[axis] =
                desc->start[axis] + index.at[axis] * (desc->step[axis] ? desc->step[axis] : 1);
        output.cells[i] = *reference_at(operands[0], index);
    }
    return output;
}

reference_tensor reference_broadcast(ct_arena *arena, const void *descriptor,
                                     const reference_tensor *const *operands) {
    const cleat_broadcast_desc *desc = descriptor;
    const cleat_shape *input = &operands[0]->shape;
    reference_tensor output = reference_zeros(arena, desc->shape);
    for (int i = 0; i < output.count; i++) {
        reference_index to = reference_unravel(&output.shape, i), from = {{0}};
        for (int axis = 0; axis < input->rank; axis++)
            from.at[axis] = to.at[output.shape.rank - input->rank + axis] % input->dims[axis];
        output.cells[i] = *reference_at(operands[0], from);
    }
    return output;
}
