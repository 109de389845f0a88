// The public calls that add normalisations to a graph, each as several nodes.
#include "ops/norm.h"

#include "base/descriptor.h"
#include "graph/graph.h"

#include <math.h>

// After a failure, the remaining steps do nothing and give CLEAT_NO_VALUE.
typedef struct builder {
    cleat_graph *graph;
    const char *name;
    cleat_status status;
} builder;

static cleat_value add(builder *b, const ct_operator *op, const void *desc,
                       const cleat_value *inputs, int input_count) {
    cleat_value output = CLEAT_NO_VALUE;
    if (b->status == CLEAT_OK)
        b->status = ct_graph_add(b->graph, op, desc, inputs, input_count, &output);
    return output;
}

static cleat_value number(builder *b, float value) {
    cleat_value constant = CLEAT_NO_VALUE;
    if (b->status == CLEAT_OK)
        b->status = cleat_graph_constant(b->graph, &CLEAT_TENSOR(.data = &value), &constant);
    return constant;
}

static cleat_value binary(builder *b, cleat_binary_op op, cleat_value left, cleat_value right) {
    return add(b, &ct_binary_op, &CLEAT_BINARY(.name = b->name, .op = op),
               (cleat_value[]){left, right}, 2);
}

static cleat_value reshaped(builder *b, cleat_value value, cleat_shape shape) {
    if (!value || ct_same_shape(ct_shape_of(b->graph, value), &shape))
        return value;
    return add(b, &ct_reshape_op, &CLEAT_RESHAPE(.name = b->name, .shape = shape), &value, 1);
}

static cleat_status read_epsilon(float *epsilon) {
    if (!(*epsilon >= 0) || isinf(*epsilon))
        return CT_INVALID("epsilon is %g, but it must be finite and not negative", *epsilon);
    *epsilon = *epsilon != 0 ? *epsilon : 0.001f;
    return CLEAT_OK;
}

// With a NULL `shape`, the operand must be given. Otherwise it has that shape, or is left out.
static cleat_status check_operand(const cleat_graph *graph, const char *role, cleat_value value,
                                  const cleat_shape *shape) {
    const cleat_tensor_desc *desc = cleat_graph_value(graph, value);
    if (!value)
        return shape ? CLEAT_OK : CT_INVALID("the operand `%s` is missing", role);
    if (!desc)
        return CT_INVALID("%d is not a value of this graph", value);
    if (shape && !ct_same_shape(&desc->shape, shape))
        return CT_INVALID("`%s` is %s, but the input needs %s", role, CT_SHAPE_TEXT(&desc->shape),
                          CT_SHAPE_TEXT(shape));
    return CLEAT_OK;
}

// ---- Batch norm ----

// The moving mean and variance stand in the places of the mean and the inverse.
enum { MOVING_MEAN = CT_NORM_MEAN, MOVING_VARIANCE = CT_NORM_INVERSE };

static const ct_state *state_of(const cleat_graph *graph, cleat_value value) {
    for (int i = 0; i < graph->states.count; i++)
        if (graph->states.items[i].value == value)
            return &graph->states.items[i];
    return NULL;
}

static cleat_status check_batch_norm(const cleat_graph *graph, cleat_batch_norm_desc *desc,
                                     const cleat_value *operands) {
    static const char *const roles[] = {"input", "scale", "shift", "moving_mean",
                                        "moving_variance"};
    CT_TRY(read_epsilon(&desc->epsilon));
    if (desc->momentum && !(*desc->momentum >= 0 && *desc->momentum <= 1))
        return CT_INVALID("the momentum is %g, but it must be from 0 to 1", *desc->momentum);
    CT_TRY(check_operand(graph, roles[CT_NORM_INPUT], operands[CT_NORM_INPUT], NULL));
    const cleat_shape *input = ct_shape_of(graph, operands[CT_NORM_INPUT]);
    if (input->rank == 0)
        return CT_INVALID("the input is a scalar, but it needs an axis of channels");
    for (int i = CT_NORM_SCALE; i <= MOVING_VARIANCE; i++)
        CT_TRY(check_operand(graph, roles[i], operands[i], &CLEAT_SHAPE(ct_row_length(input))));
    for (int i = MOVING_MEAN; i <= MOVING_VARIANCE; i++) {
        if (!desc->training)
            CT_TRY(check_operand(graph, roles[i], operands[i], NULL));
        else if (operands[i] && (!state_of(graph, operands[i]) ||
                                 ct_type_of_value(graph, operands[i]).dtype != CLEAT_FLOAT32))
            return CT_INVALID(
                "in training, `%s` must be a float32 state, so that it can move: make "
                "it with cleat_graph_state, or leave it out",
                roles[i]);
    }
    return CLEAT_OK;
}

static cleat_value row_of(builder *b, cleat_value moments, int row, int channels) {
    cleat_slice_desc desc =
        CLEAT_SLICE(.name = b->name, .start = {row}, .shape = CLEAT_SHAPE(1, channels));
    return reshaped(b, add(b, &ct_slice_op, &desc, &moments, 1), CLEAT_SHAPE(channels));
}

// It goes on from where earlier layers have left the state.
static void move(builder *b, cleat_value state, cleat_value towards, float momentum) {
    if (!state)
        return;
    cleat_value kept =
        binary(b, CLEAT_MULTIPLY, state_of(b->graph, state)->next, number(b, momentum));
    cleat_value gained = binary(b, CLEAT_MULTIPLY, towards, number(b, 1 - momentum));
    cleat_value next = binary(b, CLEAT_ADD, kept, gained);
    if (b->status == CLEAT_OK)
        b->status = cleat_graph_update(b->graph, state, next);
}

static cleat_value in_training(builder *b, const ct_norm_desc *norm, float momentum,
                               cleat_value *operands) {
    cleat_value mean = operands[MOVING_MEAN], variance = operands[MOVING_VARIANCE];
    int channels = ct_row_length(ct_shape_of(b->graph, operands[CT_NORM_INPUT]));
    cleat_value moments =
        add(b, &ct_moments_op, norm, (cleat_value[CT_NORM_OPERANDS]){operands[CT_NORM_INPUT]},
            CT_NORM_OPERANDS);
    operands[CT_NORM_MEAN] = row_of(b, moments, CT_MEANS, channels);
    operands[CT_NORM_INVERSE] = row_of(b, moments, CT_INVERSES, channels);
    cleat_value output = add(b, &ct_batch_norm_op, norm, operands, CT_NORM_OPERANDS);
    move(b, mean, operands[CT_NORM_MEAN], momentum);
    move(b, variance, row_of(b, moments, CT_VARIANCES, channels), momentum);
    return output;
}

// Constants become a factor and an offset, which fusion can fold into a product.
static cleat_value in_inference(builder *b, const ct_norm_desc *norm, cleat_value *operands) {
    cleat_value scale = operands[CT_NORM_SCALE], shift = operands[CT_NORM_SHIFT];
    bool constant = true;
    for (int i = CT_NORM_SCALE; i <= MOVING_VARIANCE; i++)
        constant = constant && (!operands[i] || ct_is_fixed(b->graph, operands[i]));
    cleat_value raised = binary(b, CLEAT_ADD, operands[MOVING_VARIANCE], number(b, norm->epsilon));
    cleat_value inverse = operands[CT_NORM_INVERSE] =
        add(b, &ct_unary_op, &CLEAT_UNARY(.name = b->name, .op = CLEAT_RSQRT), &raised, 1);
    if (!constant)
        return add(b, &ct_batch_norm_op, norm, operands, CT_NORM_OPERANDS);
    cleat_value factor = scale ? binary(b, CLEAT_MULTIPLY, inverse, scale) : inverse;
    cleat_value centre = binary(b, CLEAT_MULTIPLY, operands[MOVING_MEAN], factor);
    cleat_value offset = binary(b, CLEAT_SUBTRACT, shift ? shift : number(b, 0), centre);
    return binary(b, CLEAT_ADD, binary(b, CLEAT_MULTIPLY, operands[CT_NORM_INPUT], factor), offset);
}

cleat_status cleat_graph_batch_norm(cleat_graph *graph, const cleat_batch_norm_desc *desc,
                                    cleat_value input, cleat_value scale, cleat_value shift,
                                    cleat_value moving_mean, cleat_value moving_variance,
                                    cleat_value *output) {
    CT_REQUIRE(output);
    *output = CLEAT_NO_VALUE;
    CT_REQUIRE(graph);
    cleat_batch_norm_desc read;
    CT_TRY(CT_READ_DESCRIPTOR(&read, desc));
    cleat_value operands[CT_NORM_OPERANDS] = {input, scale, shift, moving_mean, moving_variance};
    builder b = {graph, read.name, check_batch_norm(graph, &read, operands)};
    if (b.status != CLEAT_OK) {
        ct_blame(ct_batch_norm_op.name, read.name);
        return b.status;
    }
    const ct_norm_desc norm = CLEAT_DESCRIPTOR(ct_norm_desc, .name = read.name,
                                               .epsilon = read.epsilon, .training = read.training);
    cleat_value result;
    // An empty batch has no moments, and moves nothing.
    if (ct_elements(ct_shape_of(graph, input)) == 0)
        result = add(&b, &ct_batch_norm_op, &norm, operands, CT_NORM_OPERANDS);
    else if (read.training)
        result = in_training(&b, &norm, read.momentum ? *read.momentum : 0.99f, operands);
    else
        result = in_inference(&b, &norm, operands);
    *output = b.status == CLEAT_OK ? result : CLEAT_NO_VALUE;
    return b.status;
}

// ---- Layer norm ----

// How the normalised axes come to be one, and the last.
typedef struct arrangement {
    cleat_transpose_desc there, back;
    bool transposes;
    cleat_shape normalised, transposed, rows;
} arrangement;

static cleat_status arrange(const cleat_shape *input, cleat_layer_norm_desc *desc, arrangement *a) {
    *a = (arrangement){.there = CLEAT_TRANSPOSE(.name = desc->name),
                       .back = CLEAT_TRANSPOSE(.name = desc->name)};
    if (input->rank == 0)
        return CT_INVALID("the input is a scalar, but it needs an axis to normalise");
    bool any = false;
    for (int axis = 0; axis < CLEAT_MAX_RANK; axis++) {
        if (desc->axes[axis] && axis >= input->rank)
            return CT_INVALID("axis %d is normalised, but the input %s has rank %d", axis,
                              CT_SHAPE_TEXT(input), input->rank);
        any = any || desc->axes[axis];
    }
    desc->axes[input->rank - 1] |= !any;
    for (int turn = 0; turn < 2 * input->rank; turn++) {
        int axis = turn % input->rank, place = a->transposed.rank;
        if (desc->axes[axis] != (turn >= input->rank))
            continue;
        a->there.order[place] = axis;
        a->back.order[axis] = place;
        a->transposes |= axis != place;
        cleat_shape *own = desc->axes[axis] ? &a->normalised : &a->rows;
        own->dims[own->rank++] = a->transposed.dims[a->transposed.rank++] = input->dims[axis];
    }
    a->rows.dims[a->rows.rank++] = ct_elements(&a->normalised);
    return CLEAT_OK;
}

static cleat_status check_layer_norm(const cleat_graph *graph, cleat_layer_norm_desc *desc,
                                     const cleat_value *operands, arrangement *a) {
    CT_TRY(read_epsilon(&desc->epsilon));
    CT_TRY(check_operand(graph, "input", operands[CT_NORM_INPUT], NULL));
    CT_TRY(arrange(ct_shape_of(graph, operands[CT_NORM_INPUT]), desc, a));
    CT_TRY(check_operand(graph, "scale", operands[CT_NORM_SCALE], &a->normalised));
    return check_operand(graph, "shift", operands[CT_NORM_SHIFT], &a->normalised);
}

cleat_status cleat_graph_layer_norm(cleat_graph *graph, const cleat_layer_norm_desc *desc,
                                    cleat_value input, cleat_value scale, cleat_value shift,
                                    cleat_value *output) {
    CT_REQUIRE(output);
    *output = CLEAT_NO_VALUE;
    CT_REQUIRE(graph);
    cleat_layer_norm_desc read;
    CT_TRY(CT_READ_DESCRIPTOR(&read, desc));
    cleat_value operands[CT_NORM_OPERANDS] = {input, scale, shift};
    arrangement a;
    builder b = {graph, read.name, check_layer_norm(graph, &read, operands, &a)};
    if (b.status != CLEAT_OK) {
        ct_blame(ct_layer_norm_op.name, read.name);
        return b.status;
    }
    if (a.transposes)
        input = add(&b, &ct_transpose_op, &a.there, &input, 1);
    operands[CT_NORM_INPUT] = reshaped(&b, input, a.rows);
    for (int i = CT_NORM_SCALE; i <= CT_NORM_SHIFT; i++)
        operands[i] = reshaped(&b, operands[i], CLEAT_SHAPE(ct_row_length(&a.rows)));
    const ct_norm_desc norm =
        CLEAT_DESCRIPTOR(ct_norm_desc, .name = read.name, .epsilon = read.epsilon);
    cleat_value result =
        reshaped(&b, add(&b, &ct_layer_norm_op, &norm, operands, CT_NORM_OPERANDS), a.transposed);
    *output = a.transposes ? add(&b, &ct_transpose_op, &a.back, &result, 1) : result;
    return b.status;
}
