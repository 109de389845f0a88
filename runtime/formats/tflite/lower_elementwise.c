// Activations, softmax, broadcasting arithmetic and conversions.
#include "formats/tflite/step.h"

static cleat_status activate(const ct_tflite_step *step, cleat_activation activation,
                             cleat_activation_params params) {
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

cleat_status ct_tflite_softmax(const ct_tflite_step *step) {
    cleat_softmax_desc desc = CLEAT_SOFTMAX(.name = step->name, .scale = &step->options->beta);
    return cleat_graph_softmax(step->graph, &desc, step->inputs[0], step->outputs);
}

// The variant is a cleat_unary_op.
cleat_status ct_tflite_unary(const ct_tflite_step *step) {
    cleat_unary_desc desc = CLEAT_UNARY(.name = step->name, .op = (cleat_unary_op)step->variant);
    return cleat_graph_unary(step->graph, &desc, step->inputs[0], step->outputs);
}

// The variant is a cleat_binary_op.
cleat_status ct_tflite_binary(const ct_tflite_step *step) {
    cleat_binary_desc desc = CLEAT_BINARY(.name = step->name, .op = (cleat_binary_op)step->variant);
    CT_TRY(ct_tflite_fused_activation(step, &desc.activation, &desc.activation_params));
    return cleat_graph_binary(step->graph, &desc, step->inputs[0], step->inputs[1], step->outputs);
}

cleat_status ct_tflite_add_n(const ct_tflite_step *step) {
    CT_TRY(ct_tflite_require_same_shapes(step));
    cleat_binary_desc desc = CLEAT_BINARY(.name = step->name, .op = CLEAT_ADD);
    step->outputs[0] = step->inputs[0];
    for (int i = 1; i < step->input_count; i++)
        CT_TRY(cleat_graph_binary(step->graph, &desc, step->outputs[0], step->inputs[i],
                                  step->outputs));
    return CLEAT_OK;
}

// The walk does the converting.
cleat_status ct_tflite_dequantize(const ct_tflite_step *step) {
    step->outputs[0] = step->inputs[0];
    return CLEAT_OK;
}
