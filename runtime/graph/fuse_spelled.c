// Activations that a model spells out in arithmetic. Under their own names they fit an epilogue.
#include "graph/fusion.h"
#include "ops/activation.h"
#include "ops/product.h"

#include <math.h>

// The pass has already joined each node that these look at with the activation after it.
static bool is_binary(const ct_node *node, cleat_binary_op op, cleat_activation activation) {
    return node && node->operation.op == &ct_binary_op && node->operation.as.binary == op &&
           node->operation.activation.kind == activation;
}

static bool is_unary(const ct_node *node, cleat_unary_op op, cleat_activation activation) {
    return node && node->operation.op == &ct_unary_op && node->operation.as.unary == op &&
           node->operation.activation.kind == activation;
}

// These give the operand of the node that makes `value`, or CLEAT_NO_VALUE if it is another kind.
static cleat_value before_activation(const ct_fusion *f, cleat_value value, cleat_activation kind) {
    const ct_node *node = ct_float_producer(f, value);
    bool found =
        node && node->operation.op == &ct_activation_op && node->operation.activation.kind == kind;
    return found ? node->inputs[0] : CLEAT_NO_VALUE;
}

static cleat_value before_unary(const ct_fusion *f, cleat_value value, cleat_unary_op op,
                                cleat_activation activation) {
    const ct_node *node = ct_float_producer(f, value);
    return is_unary(node, op, activation) ? node->inputs[0] : CLEAT_NO_VALUE;
}

// The operand beside the scalar of a binary node.
static cleat_value beside_scalar(const ct_fusion *f, const ct_node *node, float *scalar) {
    if (ct_read_scalar(f, node->inputs[1], scalar))
        return node->inputs[0];
    return ct_read_scalar(f, node->inputs[0], scalar) ? node->inputs[1] : CLEAT_NO_VALUE;
}

static cleat_value before_adding(const ct_fusion *f, cleat_value value, float number,
                                 cleat_activation activation) {
    const ct_node *node = ct_float_producer(f, value);
    float scalar = 0;
    cleat_value operand =
        is_binary(node, CLEAT_ADD, activation) ? beside_scalar(f, node, &scalar) : CLEAT_NO_VALUE;
    return scalar == number ? operand : CLEAT_NO_VALUE;
}

// The value that the node takes a sixth of, to the last digit or two.
static cleat_value whole_of_sixth(const ct_fusion *f, const ct_node *node) {
    float scalar = 0;
    if (is_binary(node, CLEAT_DIVIDE, CLEAT_IDENTITY))
        return ct_read_scalar(f, node->inputs[1], &scalar) && scalar == 6 ? node->inputs[0]
                                                                          : CLEAT_NO_VALUE;
    cleat_value operand = is_binary(node, CLEAT_MULTIPLY, CLEAT_IDENTITY)
                              ? beside_scalar(f, node, &scalar)
                              : CLEAT_NO_VALUE;
    return fabs(6.0 * scalar - 1) < 2e-7 ? operand : CLEAT_NO_VALUE;
}

// ---- Each of these finds what `node` does to x, where `other` is its operand beside x ----

static bool find_gate(const ct_fusion *f, cleat_value x, cleat_value other, ct_activation *found) {
    cleat_value sum = before_unary(f, other, CLEAT_LOG, CLEAT_TANH);
    cleat_value power = before_adding(f, sum, 1, CLEAT_IDENTITY);
    cleat_value softplus = before_activation(f, other, CLEAT_TANH);
    cleat_value ramp = whole_of_sixth(f, ct_float_producer(f, other));
    if (before_activation(f, other, CLEAT_SIGMOID) == x)
        found->kind = CLEAT_SILU;
    else if (before_adding(f, ramp, 3, CLEAT_RELU6) == x)
        found->kind = CLEAT_HARD_SWISH;
    else if (before_unary(f, power, CLEAT_EXP, CLEAT_IDENTITY) == x ||
             before_activation(f, softplus, CLEAT_SOFTPLUS) == x)
        found->kind = CLEAT_MISH;
    return found->kind != CLEAT_IDENTITY;
}

static bool find_leak(const ct_fusion *f, cleat_value x, cleat_value other, ct_activation *found) {
    const ct_node *scaled = ct_float_producer(f, other);
    float slope = 0;
    if (!is_binary(scaled, CLEAT_MULTIPLY, CLEAT_IDENTITY) ||
        beside_scalar(f, scaled, &slope) != x || !(slope > 0 && slope <= 1))
        return false;
    *found = (ct_activation){CLEAT_LEAKY_RELU, {slope}};
    return true;
}

static bool find_limit(const ct_fusion *f, cleat_value other, int end, ct_activation *found) {
    float limit = 0;
    if (!ct_read_scalar(f, other, &limit) || isnan(limit))
        return false;
    found->kind = CLEAT_CLAMP;
    found->parameters[end] = limit;
    return true;
}

// The value whose activation the node gives, or CLEAT_NO_VALUE.
static cleat_value find_activation(const ct_fusion *f, const ct_node *node, int side,
                                   ct_activation *found) {
    cleat_value x = node->inputs[side], other = node->inputs[!side];
    const ct_node *whole = ct_float_producer(f, whole_of_sixth(f, node));
    *found = ct_no_activation();
    if (is_binary(whole, CLEAT_MULTIPLY, CLEAT_IDENTITY) &&
        before_adding(f, whole->inputs[!side], 3, CLEAT_RELU6) == whole->inputs[side]) {
        found->kind = CLEAT_HARD_SWISH;
        return whole->inputs[side];
    }
    bool known =
        (is_binary(node, CLEAT_MULTIPLY, CLEAT_IDENTITY) && find_gate(f, x, other, found)) ||
        (is_binary(node, CLEAT_MAXIMUM, CLEAT_IDENTITY) &&
         (find_leak(f, x, other, found) || find_limit(f, other, 0, found))) ||
        (is_binary(node, CLEAT_MINIMUM, CLEAT_IDENTITY) && find_limit(f, other, 1, found));
    return known ? x : CLEAT_NO_VALUE;
}

void ct_recognise_activation(ct_fusion *f, ct_node *node) {
    for (int side = 0; side < 2 && node->operation.op == &ct_binary_op; side++) {
        ct_activation found;
        cleat_value x = find_activation(f, node, side, &found);
        const ct_node *product = ct_producer(f, x);
        if (!product || !ct_is_product(&product->operation) || !ct_is_float32(f, x) ||
            !ct_same_shape(ct_shape_of(f->graph, x), ct_shape_of(f->graph, node->output)))
            continue;
        ct_redirect(f, &node->inputs[0], x);
        ct_redirect(f, &node->inputs[1], CLEAT_NO_VALUE);
        node->input_count = 1;
        node->operation = (ct_operation){.op = &ct_activation_op, .activation = found};
        node->label = cleat_activation_name(found.kind);
    }
}
