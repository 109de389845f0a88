// Fusion. A node that absorbs a later one takes that one's place in the order, where every operand
// of both is ready.
#include "graph/passes.h"
#include "ops/elementwise.h"
#include "ops/product.h"
#include "ops/window.h"

#include <math.h>

typedef struct fusion {
    cleat_graph *graph;
    ct_node **producers; // For each value that existed when the pass began.
    int *readers;
    bool out_of_memory;
} fusion;

static bool is_float32(const fusion *f, cleat_value value) {
    return ct_type_of_value(f->graph, value).dtype == CLEAT_FLOAT32;
}

// The node that makes `value`, if that is float32 and has no other reader.
static ct_node *sole_producer(const fusion *f, cleat_value value) {
    return f->readers[value] == 1 && is_float32(f, value) ? f->producers[value] : NULL;
}

// The same, if it can end in an activation and has none yet.
static ct_node *open_producer(const fusion *f, cleat_value value) {
    ct_node *node = sole_producer(f, value);
    if (!node || node->operation.activation.kind != CLEAT_IDENTITY)
        return NULL;
    bool open = ct_is_product(&node->operation) ? !node->inputs[CT_SLOPES]
                                                : ct_elementwise_function(&node->operation) != NULL;
    return open ? node : NULL;
}

static void absorb(fusion *f, ct_node *producer, ct_node *reader) {
    ct_node merged = *producer;
    merged.operation.activation = reader->operation.activation;
    merged.output = reader->output;
    merged.label = ct_format(&f->graph->arena, "%s+%s", producer->label, reader->label);
    f->out_of_memory |= !merged.label;
    producer->output = CLEAT_NO_VALUE;
    *reader = merged;
}

// The node that makes `value` by adding zeros along no axes but those from `first` to `last`.
static const ct_node *zero_pad(const fusion *f, cleat_value value, int first, int last) {
    const ct_node *pad = f->producers[value];
    if (!pad || pad->operation.op != &ct_pad_op || pad->operation.as.pad.value != 0 ||
        !ct_same_type(ct_type_of_value(f->graph, value),
                      ct_type_of_value(f->graph, pad->inputs[0])))
        return NULL;
    const cleat_shape *from = ct_shape_of(f->graph, pad->inputs[0]);
    for (int axis = 0; axis < from->rank; axis++)
        if ((axis < first || axis > last) &&
            from->dims[axis] != ct_shape_of(f->graph, value)->dims[axis])
            return NULL;
    return ct_elements(from) > 0 ? pad : NULL;
}

// Makes an operand the pad's input in place of its output.
static void bypass(fusion *f, const ct_node *pad, cleat_value *operand) {
    *operand = pad->inputs[0];
    f->readers[*operand] += --f->readers[pad->output] > 0;
}

static void fold_padding(fusion *f, ct_node *conv) {
    const ct_node *pad = zero_pad(f, conv->inputs[CT_INPUT], CT_HEIGHT, CT_WIDTH);
    if (!pad)
        return;
    for (int side = 0; side < 2; side++)
        conv->operation.as.conv.window.pad_before[side] +=
            pad->operation.as.pad.before[CT_HEIGHT + side];
    bypass(f, pad, &conv->inputs[CT_INPUT]);
}

// A residual that is padded with zero channels at its end is read as it is.
static void add_residual(fusion *f, ct_node *product, cleat_value residual) {
    int last = ct_shape_of(f->graph, residual)->rank - 1;
    const ct_node *pad = zero_pad(f, residual, last, last);
    product->inputs[CT_RESIDUAL] = residual;
    if (pad && pad->operation.as.pad.before[last] == 0)
        bypass(f, pad, &product->inputs[CT_RESIDUAL]);
    if (product->operation.op == &ct_gemm_op)
        product->operation.as.gemm.beta = 1;
}

// A constant with one number for every channel, or one for them all.
typedef struct channel_numbers {
    const float *data;
    int step;
} channel_numbers;

// Replaces a constant operand by one in which element i is multiplied by, or added to, the number
// of channel i / run % channels. An operand that is left out counts as zeros.
static void combine(fusion *f, cleat_value *operand, const cleat_shape *shape, int run,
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
static int weights_run(const fusion *f, const ct_node *product) {
    const cleat_shape *shape = ct_shape_of(f->graph, product->inputs[CT_WEIGHTS]);
    int axis = ct_weights_channel_axis(&product->operation, shape->rank);
    return ct_product_of_dims(shape, axis + 1, shape->rank);
}

static bool is_fixed_float32(const fusion *f, cleat_value value) {
    return ct_is_fixed(f->graph, value) && is_float32(f, value);
}

// Folds a scale or a shift, as batch normalisation leaves them, into the weights and the bias.
static bool fold_arithmetic(fusion *f, ct_node *product, cleat_binary_op op, cleat_value operand) {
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

// Tries to move `binary` into the product that makes its operand on `side`.
static bool fuse_binary(fusion *f, ct_node *binary, int side) {
    ct_node *product = open_producer(f, binary->inputs[side]);
    cleat_shape shape = *ct_shape_of(f->graph, binary->output);
    if (!product || !ct_is_product(&product->operation) || ct_elements(&shape) == 0 ||
        !ct_same_shape(&shape, ct_shape_of(f->graph, product->output)))
        return false;
    cleat_value other = binary->inputs[!side];
    cleat_shape other_shape = *ct_shape_of(f->graph, other);
    cleat_binary_op op = binary->operation.as.binary;
    bool one_row = ct_row_count(&other_shape) == 1;
    bool affine = op == CLEAT_ADD || op == CLEAT_MULTIPLY || (op == CLEAT_SUBTRACT && side == 0);

    if (op == CLEAT_PRELU && side == 0 && one_row && !binary->operation.activation.kind &&
        ct_row_length(&other_shape) == ct_row_length(&shape)) {
        product->inputs[CT_SLOPES] = other;
    } else if (!(affine && one_row && fold_arithmetic(f, product, op, other))) {
        if (op != CLEAT_ADD || product->inputs[CT_RESIDUAL] || !ct_same_shape(&shape, &other_shape))
            return false;
        add_residual(f, product, other);
    }
    absorb(f, product, binary);
    return true;
}

static bool only_moves(const ct_node *node) {
    const ct_operator *op = node->operation.op;
    return op == &ct_reshape_op || op == &ct_transpose_op || op == &ct_slice_op;
}

// The conversion goes to the node that computes the values, so that they move in their new type.
static void fuse_conversion(fusion *f, ct_node *convert) {
    ct_node *last = sole_producer(f, convert->inputs[0]), *first = last;
    if (!last || !last->operation.op->converts)
        return;
    ct_type type = ct_type_of_value(f->graph, convert->output);
    while (only_moves(first)) {
        ct_node *earlier = sole_producer(f, first->inputs[0]);
        if (!earlier || !earlier->operation.op->converts)
            break;
        first = earlier;
        f->graph->values.items[first->output].desc.dtype = type.dtype;
        f->graph->values.items[first->output].desc.quantisation = type.quantisation;
    }
    last->output = convert->output;
    f->producers[last->output] = last;
    convert->output = CLEAT_NO_VALUE;
}

static void fuse_node(fusion *f, ct_node *node) {
    if (node->operation.op == &ct_conv2d_op) {
        fold_padding(f, node);
    } else if (node->operation.op == &ct_convert_op) {
        fuse_conversion(f, node);
    } else if (node->operation.op == &ct_activation_op) {
        ct_node *producer = open_producer(f, node->inputs[0]);
        if (producer)
            absorb(f, producer, node);
    } else if (node->operation.op == &ct_binary_op) {
        // The later producer goes first, so that neither moves far from its own input.
        int side = node->inputs[1] > node->inputs[0];
        if (!fuse_binary(f, node, side))
            fuse_binary(f, node, !side);
    }
}

cleat_status ct_fuse(cleat_graph *graph) {
    fusion f = {graph, CT_NEW(&graph->arena, ct_node *, graph->values.count),
                CT_NEW(&graph->arena, int, graph->values.count), false};
    if (!f.producers || !f.readers)
        return CT_NO_MEMORY();
    for (int i = 0; i < graph->outputs.count; i++)
        f.readers[graph->outputs.items[i].value]++;
    for (int i = 0; i < graph->nodes.count; i++) {
        ct_node *node = &graph->nodes.items[i];
        f.producers[node->output] = node;
        for (int j = 0; j < node->input_count; j++)
            f.readers[node->inputs[j]]++;
    }
    for (int i = 0; i < graph->nodes.count && !f.out_of_memory; i++)
        fuse_node(&f, &graph->nodes.items[i]);
    return f.out_of_memory ? CT_NO_MEMORY() : ct_drop_unused(graph);
}
