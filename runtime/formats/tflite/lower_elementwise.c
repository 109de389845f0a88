// Activations, broadcasting arithmetic, comparisons and conversions.
#include "formats/tflite/step.h"

// TFLite rounds twice when it takes 8-bit elements to a larger scale, and so does the graph's
// product of 8-bit tensors. Such a step is therefore a product with whole numbers.
static bool rounds_twice(const ct_tflite_step *step) {
    const ct_tflite_operand bytes = CT_TFLITE_QUANTISED_UINT8 | CT_TFLITE_QUANTISED_INT8;
    return ct_tflite_type_of(step->tensors[0]) & bytes &&
           ct_tflite_type_of(step->results[0]) & bytes &&
           step->results[0]->scale > step->tensors[0]->scale;
}

static cleat_status rescale(const ct_tflite_step *step, cleat_activation activation,
                            cleat_activation_params params) {
    static const int8_t number = 1;
    cleat_value one;
    CT_TRY(cleat_graph_borrow_constant(step->graph,
                                       &CLEAT_TENSOR(.name = step->name, .dtype = CLEAT_INT8,
                                                     .quantisation = {.scale = 1}, .data = &number),
                                       &one));
    cleat_binary_desc desc = CLEAT_BINARY(.name = step->name, .op = CLEAT_MULTIPLY,
                                          .activation = activation, .activation_params = params);
    return cleat_graph_binary(step->graph, &desc, step->inputs[0], one, step->outputs);
}

static cleat_status activate(const ct_tflite_step *step, cleat_activation activation,
                             cleat_activation_params params) {
    bool clamps =
        activation == CLEAT_RELU || activation == CLEAT_RELU6 || activation == CLEAT_CLAMP;
    if (clamps && rounds_twice(step))
        return rescale(step, activation, params);
    cleat_activation_desc desc =
        CLEAT_ACTIVATION(.name = step->name, .activation = activation, .activation_params = params);
    return cleat_graph_activation(step->graph, &desc, step->inputs[0], step->outputs);
}

// The variant is a cleat_activation.
cleat_status ct_tflite_activation(const ct_tflite_step *step) {
    return activate(step, (cleat_activation)step->variant, (cleat_activation_params){0});
}

// The variant is the lower bound.
cleat_status ct_tflite_clamp_to_one(const ct_tflite_step *step) {
    return activate(step, CLEAT_CLAMP,
                    (cleat_activation_params){.min = (float)step->variant, .max = 1});
}

cleat_status ct_tflite_leaky_relu(const ct_tflite_step *step) {
    return activate(step, CLEAT_LEAKY_RELU,
                    (cleat_activation_params){.slope = step->options->alpha});
}

cleat_status ct_tflite_gelu(const ct_tflite_step *step) {
    return activate(step, step->options->approximate ? CLEAT_GELU_TANH : CLEAT_GELU,
                    (cleat_activation_params){0});
}

// The variant is a cleat_unary_op.
cleat_status ct_tflite_unary(const ct_tflite_step *step) {
    step->outputs[0] = step->inputs[0];
    return ct_tflite_apply(step, (cleat_unary_op)step->variant, step->outputs);
}

cleat_status ct_tflite_absolute(const ct_tflite_step *step) {
    if (!rounds_twice(step))
        return ct_tflite_unary(step);
    cleat_convert_desc whole =
        CLEAT_CONVERT(.name = step->name, .dtype = CLEAT_INT8, .quantisation = {.scale = 1});
    cleat_value signs = step->inputs[0];
    CT_TRY(ct_tflite_apply(step, CLEAT_SIGN, &signs));
    CT_TRY(cleat_graph_convert(step->graph, &whole, signs, &signs));
    return ct_tflite_combine(step, CLEAT_MULTIPLY, step->inputs[0], signs, step->outputs);
}

// The variant is a cleat_binary_op.
cleat_status ct_tflite_binary(const ct_tflite_step *step) {
    cleat_binary_desc desc = CLEAT_BINARY(.name = step->name, .op = (cleat_binary_op)step->variant);
    CT_TRY(ct_tflite_fused_activation(step, &desc.activation, &desc.activation_params));
    return cleat_graph_binary(step->graph, &desc, step->inputs[0], step->inputs[1], step->outputs);
}

enum { PARTS_OF_ONE = 256, BYTE_LEVELS = 256 };

// Looks each element up, since a comparison would turn an error of one step into a wrong answer.
static cleat_status coarsen_bytes(const ct_tflite_step *step, const ct_tflite_tensor *tensor,
                                  cleat_value *value) {
    int lowest = tensor->dtype == CLEAT_INT8 ? INT8_MIN : 0;
    int32_t *parts = CT_NEW(step->arena, int32_t, BYTE_LEVELS);
    if (!parts)
        return CT_NO_MEMORY();
    for (int i = 0; i < BYTE_LEVELS; i++)
        parts[i] = (int32_t)ct_tflite_rescaled(
            (lowest + i - (int)tensor->zero_point) * PARTS_OF_ONE, tensor->scale);
    CT_TRY(ct_tflite_count_from_least(step, value));
    return ct_tflite_look_up(step,
                             &CLEAT_TENSOR(.name = step->name, .dtype = CLEAT_INT32,
                                           .shape = CLEAT_SHAPE(BYTE_LEVELS), .data = parts),
                             value);
}

// Counts a quantised operand in whole parts of one.
static cleat_status coarsen(const ct_tflite_step *step, const ct_tflite_tensor *tensor,
                            cleat_value *value) {
    if (tensor->dtype != CLEAT_INT16 && tensor->scale < 1)
        return coarsen_bytes(step, tensor, value);
    cleat_convert_desc desc = CLEAT_CONVERT(.name = step->name, .dtype = CLEAT_INT32,
                                            .quantisation = {.scale = 1.0F / PARTS_OF_ONE});
    CT_TRY(cleat_graph_convert(step->graph, &desc, *value, value));
    return ct_tflite_reinterpret(step, (cleat_quantisation){0}, value);
}

// The variant is a cleat_binary_op. TFLite rounds quantised operands before it compares them.
cleat_status ct_tflite_compare(const ct_tflite_step *step) {
    for (int i = 0; i < 2 && ct_tflite_is_quantised(step->tensors[i]); i++)
        CT_TRY(coarsen(step, step->tensors[i], &step->inputs[i]));
    return ct_tflite_binary(step);
}

cleat_status ct_tflite_add_n(const ct_tflite_step *step) {
    CT_TRY(ct_tflite_require_same_shapes(step));
    step->outputs[0] = step->inputs[0];
    for (int i = 1; i < step->input_count; i++)
        CT_TRY(
            ct_tflite_combine(step, CLEAT_ADD, step->outputs[0], step->inputs[i], step->outputs));
    return CLEAT_OK;
}

// The result stands for the same numbers, and the walk gives it its type.
cleat_status ct_tflite_same_numbers(const ct_tflite_step *step) {
    if (rounds_twice(step))
        return rescale(step, CLEAT_IDENTITY, (cleat_activation_params){0});
    step->outputs[0] = step->inputs[0];
    return CLEAT_OK;
}

// It converts the elements as they are stored, whatever the quantisation on either side.
cleat_status ct_tflite_cast(const ct_tflite_step *step) {
    cleat_tensor_desc result = ct_tflite_describe(step->results[0]);
    step->outputs[0] = step->inputs[0];
    CT_TRY(ct_tflite_reinterpret(step, (cleat_quantisation){0}, step->outputs));
    CT_TRY(ct_tflite_convert(step, result.dtype, step->outputs));
    return ct_tflite_reinterpret(step, result.quantisation, step->outputs);
}
