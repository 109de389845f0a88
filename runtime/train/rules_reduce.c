// The gradients of operators that work along axes: reductions, softmax and running sums.
#include "ops/lines.h"
#include "train/rules.h"

// Equal extremes share the gradient evenly.
static cleat_value extreme_gradient(const ct_backward *b, cleat_value g, cleat_value extreme) {
    cleat_value found = ct_binary_term(b, CLEAT_EQUAL, b->node.inputs[0], extreme);
    cleat_value ties = ct_reduced(b, CLEAT_REDUCE_SUM, found, b->node.operation.as.reduce.axes);
    cleat_value share = ct_binary_term(b, CLEAT_DIVIDE, g, ties);
    return ct_select_term(b, found, share, ct_number_term(b, 0));
}

// The slope is the product of the other factors. Zeros are counted, and not divided by.
static cleat_value product_gradient(const ct_backward *b, cleat_value g) {
    const bool *axes = b->node.operation.as.reduce.axes;
    cleat_value x = b->node.inputs[0], is_zero = ct_unary_term(b, CLEAT_NOT, x);
    cleat_value factors = ct_select_term(b, is_zero, ct_number_term(b, 1), x);
    cleat_value all = ct_reduced(b, CLEAT_REDUCE_PRODUCT, factors, axes);
    cleat_value zeros = ct_reduced(b, CLEAT_REDUCE_SUM, is_zero, axes);
    cleat_value no_other_zero = ct_binary_term(b, CLEAT_EQUAL, zeros, is_zero);
    cleat_value others = ct_binary_term(b, CLEAT_DIVIDE, all, factors);
    cleat_value slope = ct_select_term(b, no_other_zero, others, ct_number_term(b, 0));
    return ct_binary_term(b, CLEAT_MULTIPLY, g, slope);
}

cleat_status ct_reduce_rule(const ct_backward *b) {
    cleat_shape input = ct_input_shape(b, 0), kept = input;
    if (ct_elements(&input) == 0)
        return CLEAT_OK;
    for (int axis = 0; axis < input.rank; axis++)
        if (b->node.operation.as.reduce.axes[axis])
            kept.dims[axis] = 1;
    cleat_reduction kind = b->node.operation.as.reduce.kind;
    float share = (float)((double)ct_elements(&kept) / ct_elements(&input));
    cleat_value g = ct_scaled(b, b->gradient, kind == CLEAT_REDUCE_MEAN ? share : 1);
    g = ct_reshaped(b, g, kept);
    if (kind == CLEAT_REDUCE_MAX || kind == CLEAT_REDUCE_MIN)
        b->gradients[0] = extreme_gradient(b, g, ct_reshaped(b, b->node.output, kept));
    else if (kind == CLEAT_REDUCE_PRODUCT)
        b->gradients[0] = product_gradient(b, g);
    else
        b->gradients[0] = ct_broadcast_to(b, g, input);
    return CLEAT_OK;
}

// With y the result, it is y * (g - sum(g * y)), or for the logarithm g - exp(y) * sum(g).
cleat_status ct_softmax_rule(const ct_backward *b) {
    bool axes[CLEAT_MAX_RANK] = {false};
    axes[b->node.operation.as.softmax.axis] = true;
    cleat_value g = b->gradient, y = b->node.output;
    if (b->node.operation.as.softmax.logarithm) {
        cleat_value sum = ct_reduced(b, CLEAT_REDUCE_SUM, g, axes);
        cleat_value taken = ct_binary_term(b, CLEAT_MULTIPLY, ct_unary_term(b, CLEAT_EXP, y), sum);
        g = ct_binary_term(b, CLEAT_SUBTRACT, g, taken);
    } else {
        cleat_value weighted = ct_binary_term(b, CLEAT_MULTIPLY, g, y);
        cleat_value sum = ct_reduced(b, CLEAT_REDUCE_SUM, weighted, axes);
        g = ct_binary_term(b, CLEAT_MULTIPLY, y, ct_binary_term(b, CLEAT_SUBTRACT, g, sum));
    }
    b->gradients[0] = ct_scaled(b, g, b->node.operation.as.softmax.scale);
    return CLEAT_OK;
}

cleat_status ct_cumsum_rule(const ct_backward *b) {
    cleat_cumsum_desc back = ct_describe_cumsum(&b->node.operation);
    back.reverse = !back.reverse;
    b->gradients[0] = ct_term(b, &ct_cumsum_op, &back, &b->gradient, 1);
    return CLEAT_OK;
}
