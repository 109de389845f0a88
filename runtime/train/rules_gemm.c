// The gradients of a GEMM, which are GEMMs.
#include "train/rules.h"

typedef struct factor {
    cleat_value value;
    bool transposed;
} factor;

static factor flipped(factor f) {
    return (factor){f.value, !f.transposed};
}

static int matrix_count(const ct_backward *b, cleat_value value) {
    const cleat_shape *shape = ct_shape_of(b->graph, value);
    return ct_product_of_dims(shape, 0, shape->rank - 2);
}

// A batch as one tall matrix.
static factor stacked(const ct_backward *b, factor f) {
    const cleat_shape *shape = ct_shape_of(b->graph, f.value);
    f.value = ct_reshaped(b, f.value, CLEAT_SHAPE(ct_row_count(shape), ct_row_length(shape)));
    return f;
}

// A batch gets the leading ones that the other operand gave the result.
static factor operand(const ct_backward *b, int input, bool transposed) {
    cleat_value value = b->node.inputs[input];
    cleat_shape own = ct_input_shape(b, input), shape = *ct_shape_of(b->graph, b->gradient);
    for (int back = 1; back <= 2; back++)
        shape.dims[shape.rank - back] = own.dims[own.rank - back];
    return (factor){matrix_count(b, value) == 1 ? value : ct_reshaped(b, value, shape), transposed};
}

// The gradient of an operand that is stored as `left * right`, or as the transpose of that.
static cleat_value product(const ct_backward *b, int input, bool transposed, factor left,
                           factor right) {
    factor first = transposed ? flipped(right) : left, second = transposed ? flipped(left) : right;
    // For a matrix that serves the whole batch, the sum over the batch is just more depth.
    if (matrix_count(b, b->node.inputs[input]) == 1 && first.transposed && !second.transposed) {
        first = stacked(b, first);
        second = stacked(b, second);
    }
    cleat_gemm_desc desc =
        CLEAT_GEMM(.transpose_a = first.transposed, .transpose_b = second.transposed,
                   .alpha = &b->node.operation.as.gemm.alpha);
    cleat_value inputs[CT_PRODUCT_OPERANDS] = {first.value, second.value};
    cleat_value each = ct_term(b, &ct_gemm_op, &desc, inputs, CT_PRODUCT_OPERANDS);
    return ct_summed_to(b, each, ct_input_shape(b, input));
}

cleat_status ct_gemm_rule(const ct_backward *b) {
    factor g = {b->gradient, false};
    factor left = operand(b, CT_INPUT, b->node.operation.as.gemm.transpose_a);
    factor right = operand(b, CT_WEIGHTS, b->node.operation.as.gemm.transpose_b);
    if (b->wanted[CT_BIAS])
        b->gradients[CT_BIAS] = ct_summed_to(b, g.value, ct_input_shape(b, CT_BIAS));
    if (b->wanted[CT_RESIDUAL])
        b->gradients[CT_RESIDUAL] = ct_scaled(b, g.value, b->node.operation.as.gemm.beta);
    if (b->wanted[CT_WEIGHTS])
        b->gradients[CT_WEIGHTS] = product(b, CT_WEIGHTS, right.transposed, flipped(left), g);
    if (b->wanted[CT_INPUT])
        b->gradients[CT_INPUT] = product(b, CT_INPUT, left.transposed, g, flipped(right));
    return CLEAT_OK;
}
