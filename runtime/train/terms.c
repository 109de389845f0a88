// The nodes that rules build their formulas from.
#include "base/shape.h"
#include "train/rules.h"

cleat_value ct_term(const ct_backward *b, const ct_operator *op, const void *desc,
                    const cleat_value *inputs, int input_count) {
    cleat_value result = CLEAT_NO_VALUE;
    if (*b->status == CLEAT_OK)
        *b->status = ct_graph_add(b->graph, op, desc, inputs, input_count, &result);
    return result;
}

cleat_value ct_number_term(const ct_backward *b, float number) {
    cleat_value result = CLEAT_NO_VALUE;
    if (*b->status == CLEAT_OK)
        *b->status = cleat_graph_constant(b->graph, &CLEAT_TENSOR(.data = &number), &result);
    return result;
}

cleat_value ct_unary_term(const ct_backward *b, cleat_unary_op op, cleat_value value) {
    return ct_term(b, &ct_unary_op, &CLEAT_UNARY(.op = op), &value, 1);
}

cleat_value ct_binary_term(const ct_backward *b, cleat_binary_op op, cleat_value left,
                           cleat_value right) {
    return ct_term(b, &ct_binary_op, &CLEAT_BINARY(.op = op), (cleat_value[]){left, right}, 2);
}

cleat_value ct_select_term(const ct_backward *b, cleat_value condition, cleat_value yes,
                           cleat_value no) {
    return ct_term(b, &ct_select_op, NULL, (cleat_value[]){yes, no, condition}, 3);
}

cleat_value ct_reduced(const ct_backward *b, cleat_reduction reduction, cleat_value value,
                       const bool axes[CLEAT_MAX_RANK]) {
    cleat_reduce_desc desc = CLEAT_REDUCE(.reduction = reduction, .keep_dims = true);
    memcpy(desc.axes, axes, sizeof desc.axes);
    return ct_term(b, &ct_reduce_op, &desc, &value, 1);
}

cleat_value ct_as_float32(const ct_backward *b, cleat_value value) {
    if (ct_type_of_value(b->graph, value).dtype == CLEAT_FLOAT32)
        return value;
    return ct_term(b, &ct_convert_op, NULL, &value, 1);
}

cleat_value ct_scaled(const ct_backward *b, cleat_value value, float factor) {
    return factor == 1 ? value
                       : ct_binary_term(b, CLEAT_MULTIPLY, value, ct_number_term(b, factor));
}

cleat_value ct_reshaped(const ct_backward *b, cleat_value value, cleat_shape shape) {
    if (ct_same_shape(ct_shape_of(b->graph, value), &shape))
        return value;
    return ct_term(b, &ct_reshape_op, &CLEAT_RESHAPE(.shape = shape), &value, 1);
}

cleat_value ct_broadcast_to(const ct_backward *b, cleat_value value, cleat_shape shape) {
    const cleat_shape *own = ct_shape_of(b->graph, value);
    if (ct_elements(own) == ct_elements(&shape))
        return ct_reshaped(b, value, shape);
    return ct_term(b, &ct_broadcast_op, &CLEAT_BROADCAST(.shape = shape), &value, 1);
}

cleat_value ct_summed_to(const ct_backward *b, cleat_value value, cleat_shape shape) {
    const cleat_shape *own = ct_shape_of(b->graph, value);
    bool axes[CLEAT_MAX_RANK] = {false}, sums = false;
    for (int axis = 0, added = own->rank - shape.rank; axis < own->rank; axis++) {
        axes[axis] = own->dims[axis] != 1 && (axis < added || shape.dims[axis - added] == 1);
        sums |= axes[axis];
    }
    return ct_reshaped(b, sums ? ct_reduced(b, CLEAT_REDUCE_SUM, value, axes) : value, shape);
}
