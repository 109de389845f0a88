// Transpose, slice, broadcast and gather.
#include "reference/reference.h"

reference_tensor reference_transpose(ct_arena *arena, const void *descriptor,
                                     const reference_tensor *const *operands) {
    const cleat_transpose_desc *desc = descriptor;
    cleat_shape shape = operands[0]->shape;
    for (int axis = 0; axis < shape.rank; axis++)
        shape.dims[axis] = operands[0]->shape.dims[desc->order[axis]];
    reference_tensor output = reference_typed(arena, shape, reference_shared_type(operands));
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
    reference_tensor output = reference_typed(arena, desc->shape, reference_shared_type(operands));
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
    reference_tensor output = reference_typed(arena, desc->shape, reference_shared_type(operands));
    for (int i = 0; i < output.count; i++) {
        reference_index to = reference_unravel(&output.shape, i), from = {{0}};
        for (int axis = 0; axis < input->rank; axis++)
            from.at[axis] = to.at[output.shape.rank - input->rank + axis] % input->dims[axis];
        output.cells[i] = *reference_at(operands[0], from);
    }
    return output;
}

// Every index must be in range.
reference_tensor reference_gather(ct_arena *arena, const void *descriptor,
                                  const reference_tensor *const *operands) {
    const cleat_gather_desc *desc = descriptor;
    const reference_tensor *indices = operands[1];
    reference_type type = reference_shared_type((const reference_tensor *[]){operands[0], NULL});
    const reference_tensor *input = reference_read_for(arena, operands[0], type);
    int axis = reference_axis(&input->shape, desc->axis);
    int index_rank = indices->shape.rank - desc->coordinates;
    int depth = desc->coordinates ? indices->shape.dims[index_rank] : 1;

    cleat_shape shape = input->shape;
    shape.rank = axis;
    for (int i = desc->batch_dims; i < index_rank; i++)
        shape.dims[shape.rank++] = indices->shape.dims[i];
    int first_left = shape.rank;
    for (int i = axis + depth; i < input->shape.rank; i++)
        shape.dims[shape.rank++] = input->shape.dims[i];

    reference_tensor output = reference_typed(arena, shape, type);
    for (int i = 0; i < output.count; i++) {
        reference_index to = reference_unravel(&shape, i), from = to, pick = {{0}};
        for (int j = 0; j < index_rank; j++)
            pick.at[j] = to.at[j < desc->batch_dims ? j : axis + j - desc->batch_dims];
        for (int j = 0; j < depth; j++)
            from.at[axis + j] = (int)reference_at(indices, pick)[j].integer;
        for (int j = first_left; j < shape.rank; j++)
            from.at[axis + depth + j - first_left] = to.at[j];
        output.cells[i] = *reference_at(input, from);
    }
    return output;
}
