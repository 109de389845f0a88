// What a convolution or a GEMM takes over from the float nodes after it.
#include "graph/fusion.h"
#include "ops/activation.h"
#include "ops/product.h"

#include <math.h>

// ---- Constants that fold into the weights and the bias ----

// A constant with one number for every channel, or one for them all.
typedef struct channel_numbers {
    const float *data;
    int step;
} channel_numbers;

// Replaces a constant operand by one in which element i is multiplied by, or added to, the number
// of channel i / run % channels. An operand that is left out counts as zeros.
static void combine(ct_fusion *f, cleat_value *operand, const cleat_shape *shape, int run,
                    int channels, const channel_numbers *numbers, cleat_binary_op op) {
    cleat_tensor_desc old = f->graph->values.items[*operand].desc;
    const float *from = old.data;
    float *to = NULL;
    // Constants that are only being planned for have no data.
    if (numbers->data && (from || !*operand)) {
        int count = ct_elements(shape);
        to = CT_NEW(&f->graph->arena, float, count);
        f->out_of_memory |= !to;
        for (int i = 0; to && i < count; i++) {
            float a = from ? from[i] : 0, b = numbers->data[i / run % channels * numbers->step];
            to[i] = op == CLEAT_MULTIPLY ? a * b : op == CLEAT_ADD ? a + b : a - b;
        }
    }
    *operand = ct_graph_add_value(f->graph, CT_FIXED, *operand ? old.name : "",
                                  CT_PLAIN(CLEAT_FLOAT32), shape, to);
    f->out_of_memory |= !*operand;
}

// How many neighbouring elements of a product's weights belong to one output channel.
static int weights_run(const ct_fusion *f, const ct_node *product) {
    const cleat_shape *shape = ct_shape_of(f->graph, product->inputs[CT_WEIGHTS]);
    int axis = ct_weights_channel_axis(&product->operation, shape->rank);
    return ct_product_of_dims(shape, axis + 1, shape->rank);
}

static bool is_fixed_float32(const ct_fusion *f, cleat_value value) {
    return ct_is_fixed(f->graph, value) && ct_is_float32(f, value);
}

// Folds a scale or a shift, as batch normalisation leaves them, into the weights and the bias.
static bool fold_arithmetic(ct_fusion *f, ct_node *product, cleat_binary_op op,
                            cleat_value operand) {
    cleat_value *bias = &product->inputs[CT_BIAS], *weights = &product->inputs[CT_WEIGHTS];
    bool scales = op == CLEAT_MULTIPLY;
    if (!is_fixed_float32(f, operand) || (*bias && !is_fixed_float32(f, *bias)) ||
        (scales && (!is_fixed_float32(f, *weights) || product->inputs[CT_RESIDUAL])))
        return false;
    int count = ct_elements(ct_shape_of(f->graph, operand));
    int channels = ct_row_length(ct_shape_of(f->graph, product->output));
    channel_numbers numbers = {f->graph->values.items[operand].desc.data, count > 1};
    for (int i = 0; scales && numbers.data && i < count; i++)
        if (!isfinite(numbers.data[i]))
            return false;
    if (scales) {
        cleat_shape shape = *ct_shape_of(f->graph, *weights);
        combine(f, weights, &shape, weights_run(f, product), channels, &numbers, op);
    }
    if (*bias || !scales)
        combine(f, bias, &CLEAT_SHAPE(channels), 1, channels, &numbers, op);
    return true;
}

// A positive factor passes through a clamp and scales its limits, as in a hard sigmoid.
static bool fold_past_clamp(ct_fusion *f, ct_node *product, cleat_value operand) {
    ct_activation *clamp = &product->operation.activation;
    float factor;
    if (!ct_is_clamp(clamp) || product->inputs[CT_SLOPES] || !ct_read_scalar(f, operand, &factor) ||
        !(factor > 0) || !fold_arithmetic(f, product, CLEAT_MULTIPLY, operand))
        return false;
    *clamp = (ct_activation){CLEAT_CLAMP,
                             {clamp->parameters[0] * factor, clamp->parameters[1] * factor}};
    return true;
}

// ---- The rules ----

// The product that makes `value`, if its epilogue has room at the end.
static ct_node *product_of(const ct_fusion *f, cleat_value value) {
    ct_node *node = ct_float_producer(f, value);
    return node && ct_is_product(&node->operation) && !node->operation.late_residual.present ? node
                                                                                             : NULL;
}

static bool is_activated(const ct_node *product) {
    return product->operation.activation.kind != CLEAT_IDENTITY || product->inputs[CT_SLOPES];
}

bool ct_take_residual(ct_fusion *f, ct_node *product, cleat_value residual) {
    if (product->inputs[CT_RESIDUAL] ||
        !ct_same_shape(ct_shape_of(f->graph, product->output), ct_shape_of(f->graph, residual)))
        return false;
    product->inputs[CT_RESIDUAL] = residual;
    ct_fuse_pad_into_residual(f, product);
    if (product->operation.op == &ct_gemm_op)
        product->operation.as.gemm.beta = 1;
    return true;
}

// These two change the product so that it does the work of `binary`, whose operand on `side` it
// makes, or else leave it alone.
static bool take_before_activation(ct_fusion *f, ct_node *product, const ct_node *binary,
                                   int side) {
    cleat_value other = binary->inputs[!side];
    cleat_shape other_shape = *ct_shape_of(f->graph, other);
    cleat_binary_op op = binary->operation.as.binary;
    bool one_row = ct_row_count(&other_shape) == 1;
    bool affine = op == CLEAT_ADD || op == CLEAT_MULTIPLY || (op == CLEAT_SUBTRACT && side == 0);
    if (op == CLEAT_PRELU && side == 0 && one_row && !binary->operation.activation.kind &&
        ct_row_length(&other_shape) == ct_row_length(ct_shape_of(f->graph, product->output)))
        product->inputs[CT_SLOPES] = other;
    else if (!(affine && one_row && fold_arithmetic(f, product, op, other)) &&
             !(op == CLEAT_ADD && ct_take_residual(f, product, other)))
        return false;
    product->operation.activation = binary->operation.activation;
    return true;
}

static bool take_after_activation(ct_fusion *f, ct_node *product, const ct_node *binary, int side) {
    cleat_value other = binary->inputs[!side];
    cleat_binary_op op = binary->operation.as.binary;
    if (binary->operation.activation.kind != CLEAT_IDENTITY)
        return false;
    if (op == CLEAT_MULTIPLY)
        return fold_past_clamp(f, product, other);
    product->operation.late_residual.present =
        op == CLEAT_ADD && ct_take_residual(f, product, other);
    return product->operation.late_residual.present;
}

static bool fuse_binary(ct_fusion *f, ct_node *binary, int side, bool activated) {
    ct_node *product = product_of(f, binary->inputs[side]);
    const cleat_shape *shape = ct_shape_of(f->graph, binary->output);
    if (!product || is_activated(product) != activated || ct_elements(shape) == 0 ||
        !ct_same_shape(shape, ct_shape_of(f->graph, product->output)) ||
        !(activated ? take_after_activation : take_before_activation)(f, product, binary, side))
        return false;
    ct_absorb(f, product, binary);
    return true;
}

static float clamped(float number, const ct_activation *clamp) {
    return fminf(fmaxf(number, clamp->parameters[0]), clamp->parameters[1]);
}

static void fuse_activation(ct_fusion *f, ct_node *node) {
    ct_node *product = product_of(f, node->inputs[0]);
    if (!product || product->inputs[CT_SLOPES])
        return;
    ct_activation *own = &product->operation.activation, next = node->operation.activation;
    if (own->kind != CLEAT_IDENTITY && ct_is_clamp(own) && ct_is_clamp(&next))
        next = (ct_activation){
            CLEAT_CLAMP, {clamped(own->parameters[0], &next), clamped(own->parameters[1], &next)}};
    else if (own->kind != CLEAT_IDENTITY)
        return;
    *own = next;
    ct_absorb(f, product, node);
}

void ct_fuse_into_product(ct_fusion *f, ct_node *node) {
    if (node->operation.op == &ct_activation_op)
        fuse_activation(f, node);
    // A product without an activation is the better host, since it can still take one.
    for (int turn = 0; turn < 4 && node->operation.op == &ct_binary_op; turn++)
        fuse_binary(f, node, ct_later_side(node) ^ (turn & 1), turn >= 2);
}
