// LSTM's basic kernel: one step, with one matrix for the input and the last output together. Its
// inner values are outputs too, so it is made of ordinary nodes.
#include "base/shape.h"
#include "formats/tflite/special_operators.h"

enum { INPUT, LAST_OUTPUT, WEIGHTS, BIAS, LAST_MEMORY, INPUTS };
enum { OUTPUT, MEMORY, JOINED, SUMS, OUTPUTS };
enum { INPUT_GATE, CELL_GATE, FORGET_GATE, OUTPUT_GATE, GATES };

static cleat_status check_operands(const ct_tflite_step *step) {
    if (step->input_count != INPUTS || step->output_count != OUTPUTS)
        return CT_TFLITE_WRONG("its basic kernel cannot have %d inputs and %d outputs",
                               step->input_count, step->output_count);
    for (int i = 0; i < INPUTS + OUTPUTS; i++) {
        const ct_tflite_tensor *tensor = i < INPUTS ? step->tensors[i] : step->results[i - INPUTS];
        if (!tensor)
            return CT_TFLITE_WRONG("its input %d is missing", i);
        if (tensor->dtype != CLEAT_FLOAT32)
            return CT_TFLITE_LACKING("the basic kernel on %s tensors", tensor->type_name);
    }
    cleat_shape output = ct_tflite_input_shape(step, LAST_OUTPUT);
    cleat_shape memory = ct_tflite_input_shape(step, LAST_MEMORY);
    cleat_shape weights = ct_tflite_input_shape(step, WEIGHTS);
    if (output.rank != 2 || !ct_same_shape(&output, &memory) || weights.rank != 2 ||
        weights.dims[0] != (int64_t)GATES * output.dims[1])
        return CT_INVALID("its states are %s and %s and its weights %s, but they must be [batch, "
                          "cells] and [4 * cells, inputs + cells]",
                          CT_SHAPE_TEXT(&output), CT_SHAPE_TEXT(&memory), CT_SHAPE_TEXT(&weights));
    return CLEAT_OK;
}

static cleat_status activate(const ct_tflite_step *step, cleat_activation kind, cleat_value input,
                             cleat_value *output) {
    return cleat_graph_activation(
        step->graph, &CLEAT_ACTIVATION(.name = step->name, .activation = kind), input, output);
}

cleat_status ct_tflite_basic_lstm(const ct_tflite_step *step) {
    CT_TRY(check_operands(step));
    cleat_value *inputs = step->inputs, *outputs = step->outputs, gates[GATES], kept, added, shown;
    CT_TRY(cleat_graph_concat(step->graph, &CLEAT_CONCAT(.name = step->name, .axis = 1), inputs, 2,
                              &outputs[JOINED]));
    CT_TRY(cleat_graph_gemm(step->graph, &CLEAT_GEMM(.name = step->name, .transpose_b = true),
                            outputs[JOINED], inputs[WEIGHTS], CLEAT_NO_VALUE, inputs[BIAS],
                            &outputs[SUMS]));
    int cells = ct_tflite_input_shape(step, LAST_OUTPUT).dims[1];
    for (int i = 0; i < GATES; i++) {
        CT_TRY(ct_tflite_part(step, outputs[SUMS], 1, i * cells, cells, &gates[i]));
        CT_TRY(activate(step, i == CELL_GATE ? CLEAT_TANH : CLEAT_SIGMOID, gates[i], &gates[i]));
    }
    CT_TRY(ct_tflite_combine(step, CLEAT_MULTIPLY, gates[FORGET_GATE], inputs[LAST_MEMORY], &kept));
    CT_TRY(ct_tflite_combine(step, CLEAT_MULTIPLY, gates[INPUT_GATE], gates[CELL_GATE], &added));
    CT_TRY(ct_tflite_combine(step, CLEAT_ADD, kept, added, &outputs[MEMORY]));
    CT_TRY(activate(step, CLEAT_TANH, outputs[MEMORY], &shown));
    CT_TRY(ct_tflite_combine(step, CLEAT_MULTIPLY, gates[OUTPUT_GATE], shown, &outputs[OUTPUT]));
    inputs[LAST_OUTPUT] = outputs[OUTPUT];
    inputs[LAST_MEMORY] = outputs[MEMORY];
    return CLEAT_OK;
}
