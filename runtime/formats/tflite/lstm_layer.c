#include "formats/tflite/lstm_layer.h"

#include "base/shape.h"

typedef enum role { SIGNAL, MATRIX, PEEPHOLE, NORM, BIAS, DIAGONAL, MEMORY, ROLES } role;

enum {
    REAL = CT_TFLITE_FLOAT32,
    BYTES = CT_TFLITE_QUANTISED_INT8,
    ANY_BYTES = BYTES | CT_TFLITE_QUANTISED_UINT8, // Old files call signed weights uint8.
    SHORTS = CT_TFLITE_QUANTISED_INT16,
    INTEGERS = CT_TFLITE_QUANTISED_INT32 | CT_TFLITE_INT32,
};

static cleat_status check_type(const ct_tflite_lstm_layer *layer, const ct_tflite_tensor *tensor,
                               role use) {
    static const char *const forms[] = {"a float", "a dynamic-range", "an integer"};
    static const char *const roles[] = {"input or output", "matrix",    "peephole", "norm", "bias",
                                        "diagonal",        "cell state"};
    static const ct_tflite_operand types[][ROLES] = {
        [CT_TFLITE_LSTM_FLOAT] = {REAL, REAL, REAL, REAL, REAL, REAL, REAL},
        [CT_TFLITE_LSTM_HYBRID] = {REAL, ANY_BYTES, ANY_BYTES, REAL, REAL, REAL, REAL},
        [CT_TFLITE_LSTM_INTEGER] = {BYTES, BYTES, SHORTS, SHORTS, INTEGERS, 0, SHORTS},
    };
    if (!(ct_tflite_type_of(tensor) & types[layer->form][use]))
        return CT_TFLITE_LACKING("%s layer whose %s is %s", forms[layer->form], roles[use],
                                 tensor->type_name);
    return CLEAT_OK;
}

static cleat_status require(const ct_tflite_step *step, int input) {
    return step->tensors[input] ? CLEAT_OK : CT_TFLITE_WRONG("its input %d is missing", input);
}

static cleat_status check_input(const ct_tflite_lstm_layer *layer, int input, role use,
                                cleat_shape wanted) {
    CT_TRY(require(layer->step, input));
    CT_TRY(check_type(layer, layer->step->tensors[input], use));
    cleat_shape shape = ct_tflite_input_shape(layer->step, input);
    // A state may have any shape of the right size.
    if (input == CT_TFLITE_LSTM_OUTPUT || input == CT_TFLITE_LSTM_MEMORY
            ? ct_elements(&shape) != cleat_shape_elements(&wanted)
            : !ct_same_shape(&shape, &wanted))
        return CT_INVALID("its input %d is %s, but must be %s", input, CT_SHAPE_TEXT(&shape),
                          CT_SHAPE_TEXT(&wanted));
    return CLEAT_OK;
}

static cleat_status read_gate(const ct_tflite_lstm_layer *layer, int index, ct_tflite_gate *gate) {
    const ct_tflite_step *step = layer->step;
    cleat_shape vector = CLEAT_SHAPE(layer->cells);
    int recurrent = CT_TFLITE_LSTM_RECURRENTS + index, *vectors = gate->vectors;
    CT_TRY(check_input(layer, gate->weights = CT_TFLITE_LSTM_WEIGHTS + index, MATRIX,
                       CLEAT_SHAPE(layer->cells, layer->sequence.dims[2])));
    CT_TRY(require(step, recurrent));
    if (ct_tflite_input_shape(step, recurrent).rank == 1 && layer->outputs == layer->cells)
        CT_TRY(check_input(layer, vectors[CT_LSTM_DIAGONALS] = recurrent, DIAGONAL, vector));
    else
        CT_TRY(check_input(layer, gate->recurrent = recurrent, MATRIX,
                           CLEAT_SHAPE(layer->cells, layer->outputs)));
    const ct_tflite_tensor *const *peepholes = &step->tensors[CT_TFLITE_LSTM_PEEPHOLES];
    if (index != CT_CELL_GATE && (peepholes[1] || peepholes[2])) {
        vectors[CT_LSTM_PEEPHOLES] = CT_TFLITE_LSTM_PEEPHOLES + index - (index > CT_CELL_GATE);
        CT_TRY(check_input(layer, vectors[CT_LSTM_PEEPHOLES], PEEPHOLE, vector));
    }
    if (layer->normalised)
        CT_TRY(check_input(layer, vectors[CT_LSTM_NORMS] = CT_TFLITE_LSTM_NORMS + index, NORM,
                           vector));
    return check_input(layer, vectors[CT_LSTM_BIASES] = CT_TFLITE_LSTM_BIASES + index, BIAS,
                       vector);
}

// The output gate's matrices set the form and the sizes.
static cleat_status read_sizes(const ct_tflite_step *step, ct_tflite_lstm_layer *layer) {
    enum {
        WEIGHTS = CT_TFLITE_LSTM_WEIGHTS + CT_OUTPUT_GATE,
        RECURRENT = CT_TFLITE_LSTM_RECURRENTS + CT_OUTPUT_GATE,
    };
    CT_TRY(require(step, WEIGHTS));
    CT_TRY(require(step, RECURRENT));
    if (step->tensors[CT_TFLITE_LSTM_INPUT]->dtype != CLEAT_FLOAT32)
        layer->form = CT_TFLITE_LSTM_INTEGER;
    else if (step->tensors[WEIGHTS]->dtype != CLEAT_FLOAT32)
        layer->form = CT_TFLITE_LSTM_HYBRID;

    cleat_shape input = ct_tflite_input_shape(step, CT_TFLITE_LSTM_INPUT);
    cleat_shape recurrent = ct_tflite_input_shape(step, RECURRENT);
    bool single = step->variant == CT_TFLITE_SINGLE_STEP;
    if (input.rank != (single ? 2 : 3))
        return CT_INVALID("its input is %s, but must have %d axes", CT_SHAPE_TEXT(&input),
                          single ? 2 : 3);
    layer->sequence = single ? CLEAT_SHAPE(1, input.dims[0], input.dims[1]) : input;
    layer->time_major = single || step->options->time_major;
    layer->batch = layer->sequence.dims[layer->time_major];
    layer->steps = layer->sequence.dims[!layer->time_major];
    layer->cells = ct_tflite_input_shape(step, WEIGHTS).dims[0];
    layer->outputs = ct_row_length(&recurrent);
    if (layer->cells > CT_LSTM_MAX_CELLS)
        return CT_TFLITE_LACKING("more than %d cells", CT_LSTM_MAX_CELLS);
    return CLEAT_OK;
}

static cleat_status check_projection(const ct_tflite_lstm_layer *layer) {
    bool biased = layer->step->tensors[CT_TFLITE_LSTM_PROJECTION_BIAS];
    if (layer->projected || biased || layer->outputs != layer->cells)
        CT_TRY(check_input(layer, CT_TFLITE_LSTM_PROJECTION, MATRIX,
                           CLEAT_SHAPE(layer->outputs, layer->cells)));
    return biased ? check_input(layer, CT_TFLITE_LSTM_PROJECTION_BIAS, BIAS,
                                CLEAT_SHAPE(layer->outputs))
                  : CLEAT_OK;
}

cleat_status ct_tflite_read_lstm(const ct_tflite_step *step, ct_tflite_lstm_layer *layer) {
    *layer = (ct_tflite_lstm_layer){
        .step = step,
        .coupled = !step->tensors[CT_TFLITE_LSTM_WEIGHTS + CT_INPUT_GATE],
        .normalised = step->tensors[CT_TFLITE_LSTM_NORMS + CT_FORGET_GATE],
        .projected = step->tensors[CT_TFLITE_LSTM_PROJECTION],
    };
    if (step->output_count != 1)
        return CT_TFLITE_WRONG("it cannot have %d outputs", step->output_count);
    CT_TRY(read_sizes(step, layer));
    CT_TRY(check_type(layer, step->tensors[CT_TFLITE_LSTM_INPUT], SIGNAL));
    CT_TRY(check_type(layer, step->results[0], SIGNAL));
    for (int gate = layer->coupled; gate < CT_GATES; gate++)
        CT_TRY(read_gate(layer, gate, &layer->gates[gate]));
    CT_TRY(check_projection(layer));
    CT_TRY(check_input(layer, CT_TFLITE_LSTM_OUTPUT, SIGNAL,
                       CLEAT_SHAPE(layer->batch, layer->outputs)));
    return check_input(layer, CT_TFLITE_LSTM_MEMORY, MEMORY,
                       CLEAT_SHAPE(layer->batch, layer->cells));
}
