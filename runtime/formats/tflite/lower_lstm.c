// LSTMs: one product of the whole input with all the gates' weights, and then the recurrence. The
// nodes that join the gates' tensors fold away where those are constant.
#include "formats/tflite/lstm_layer.h"
#include "formats/tflite/weights.h"
#include "graph/graph.h"

typedef ct_tflite_lstm_layer lstm;

static const cleat_quantisation plain = {0};

// An input's elements, without its scale.
static cleat_status take(const lstm *layer, int input, cleat_dtype dtype, cleat_value *value) {
    *value = layer->step->inputs[input];
    CT_TRY(ct_tflite_reinterpret(layer->step, plain, value));
    if (cleat_graph_value(layer->step->graph, *value)->dtype == CLEAT_UINT8)
        CT_TRY(ct_tflite_convert(layer->step, CLEAT_INT8, value));
    return ct_tflite_convert(layer->step, dtype, value);
}

static cleat_dtype matrix_type(const lstm *layer) {
    return layer->form == CT_TFLITE_LSTM_FLOAT ? CLEAT_FLOAT32 : CLEAT_INT8;
}

static cleat_dtype vector_type(const lstm *layer) {
    return layer->form == CT_TFLITE_LSTM_INTEGER ? CLEAT_INT32 : CLEAT_FLOAT32;
}

static cleat_status broadcast(const lstm *layer, cleat_shape shape, cleat_value *value) {
    cleat_broadcast_desc desc = CLEAT_BROADCAST(.name = layer->step->name, .shape = shape);
    return cleat_graph_broadcast(layer->step->graph, &desc, *value, value);
}

// The same, with zeros of that shape for an input that is 0.
static cleat_status take_or_zeros(const lstm *layer, int input, cleat_dtype dtype,
                                  cleat_shape shape, cleat_value *value) {
    static const int32_t zero = 0;
    if (input)
        return take(layer, input, dtype, value);
    CT_TRY(cleat_graph_borrow_constant(layer->step->graph,
                                       &CLEAT_TENSOR(.dtype = dtype, .data = &zero), value));
    return broadcast(layer, shape, value);
}

static cleat_status join(const lstm *layer, const cleat_value *parts, int count, int axis,
                         cleat_value *whole) {
    return cleat_graph_concat(layer->step->graph,
                              &CLEAT_CONCAT(.name = layer->step->name, .axis = axis), parts, count,
                              whole);
}

static cleat_status transpose(const lstm *layer, cleat_value *matrix) {
    cleat_transpose_desc desc = CLEAT_TRANSPOSE(.name = layer->step->name, .order = {1, 0});
    return cleat_graph_transpose(layer->step->graph, &desc, *matrix, matrix);
}

// Gives [gates * cells, depth], or no value if no gate has such a matrix.
static cleat_status join_matrices(const lstm *layer, bool recurrent, cleat_value *whole) {
    cleat_shape shape =
        CLEAT_SHAPE(layer->cells, recurrent ? layer->outputs : layer->sequence.dims[2]);
    cleat_value parts[CT_GATES];
    bool any = false;
    for (int i = 0; i < CT_GATES; i++) {
        int input = recurrent ? layer->gates[i].recurrent : layer->gates[i].weights;
        CT_TRY(take_or_zeros(layer, input, matrix_type(layer), shape, &parts[i]));
        any |= input != 0;
    }
    *whole = CLEAT_NO_VALUE;
    return any ? join(layer, parts, CT_GATES, 0, whole) : CLEAT_OK;
}

// The integer form's sums pass through floats, which hold them exactly up to 2^24. It takes more
// than 500 inputs, all at their extremes, to pass that.
static cleat_status multiply_input(const lstm *layer, cleat_value *products) {
    const ct_tflite_step *step = layer->step;
    cleat_value input, weights;
    CT_TRY(ct_tflite_reshaped(step, step->inputs[CT_TFLITE_LSTM_INPUT], layer->sequence, &input));
    CT_TRY(join_matrices(layer, false, &weights));
    if (layer->form == CT_TFLITE_LSTM_HYBRID) {
        CT_TRY(ct_tflite_round_to_grid(step, 2, step->options->asymmetric_inputs, &input));
        CT_TRY(ct_tflite_reinterpret(step, (cleat_quantisation){.scale = CT_TFLITE_HYBRID_SCALE},
                                     &weights));
    } else if (layer->form == CT_TFLITE_LSTM_INTEGER) {
        int zero = (int)step->tensors[CT_TFLITE_LSTM_INPUT]->zero_point;
        CT_TRY(ct_tflite_reinterpret(step, (cleat_quantisation){.scale = 1, .zero_point = zero},
                                     &input));
        CT_TRY(ct_tflite_reinterpret(step, (cleat_quantisation){.scale = 1}, &weights));
    }
    CT_TRY(cleat_graph_gemm(step->graph, &CLEAT_GEMM(.name = step->name, .transpose_b = true),
                            input, weights, CLEAT_NO_VALUE, CLEAT_NO_VALUE, products));
    return ct_tflite_convert(step, vector_type(layer), products);
}

// TFLite's integer kernel takes a peephole to have one weight for each output, and repeats those
// through the cells of the members that it steps together, until it has used that many for each.
static cleat_status shorten_peephole(const lstm *layer, int members, cleat_value *weights) {
    const ct_tflite_step *step = layer->step;
    cleat_pad_desc fill =
        CLEAT_PAD(.name = step->name, .after = {members * (layer->cells - layer->outputs)});
    CT_TRY(ct_tflite_part(step, *weights, 0, 0, layer->outputs, weights));
    CT_TRY(broadcast(layer, CLEAT_SHAPE(members, layer->outputs), weights));
    CT_TRY(ct_tflite_reshaped(step, *weights, CLEAT_SHAPE(members * layer->outputs), weights));
    CT_TRY(cleat_graph_pad(step->graph, &fill, *weights, weights));
    return ct_tflite_reshaped(step, *weights, CLEAT_SHAPE(members, layer->cells), weights);
}

static cleat_status join_vectors(const lstm *layer, cleat_value *whole) {
    bool shortened = layer->form == CT_TFLITE_LSTM_INTEGER && layer->outputs < layer->cells &&
                     layer->gates[CT_OUTPUT_GATE].vectors[CT_LSTM_PEEPHOLES];
    int members = shortened && layer->time_major ? layer->batch : 1;
    cleat_value parts[CT_LSTM_VECTOR_KINDS * CT_GATES];
    for (int i = 0; i < CT_LSTM_VECTOR_KINDS * CT_GATES; i++) {
        int kind = i / CT_GATES, input = layer->gates[i % CT_GATES].vectors[kind];
        CT_TRY(
            take_or_zeros(layer, input, vector_type(layer), CLEAT_SHAPE(layer->cells), &parts[i]));
        CT_TRY(shortened && kind == CT_LSTM_PEEPHOLES
                   ? shorten_peephole(layer, members, &parts[i])
                   : broadcast(layer, CLEAT_SHAPE(members, layer->cells), &parts[i]));
    }
    return join(layer, parts, CT_LSTM_VECTOR_KINDS * CT_GATES, 1, whole);
}

static cleat_status take_state(const lstm *layer, int input, int width, cleat_value *value) {
    CT_TRY(take(layer, input, layer->step->tensors[input]->dtype, value));
    return ct_tflite_reshaped(layer->step, *value, CLEAT_SHAPE(layer->batch, width), value);
}

static cleat_status gather_operands(const lstm *layer, cleat_value operands[CT_LSTM_INPUTS]) {
    const ct_tflite_step *step = layer->step;
    ct_lstm_settings settings;
    CT_TRY(ct_tflite_lstm_settings(layer, &settings));
    cleat_tensor_desc words =
        CLEAT_TENSOR(.name = step->name, .dtype = CLEAT_INT32, .data = &settings,
                     .shape = CLEAT_SHAPE(sizeof settings / sizeof(int32_t)));
    CT_TRY(cleat_graph_constant(step->graph, &words, &operands[CT_LSTM_SETTINGS]));
    CT_TRY(multiply_input(layer, &operands[CT_LSTM_PRODUCTS]));
    CT_TRY(take_state(layer, CT_TFLITE_LSTM_OUTPUT, layer->outputs, &operands[CT_LSTM_OUTPUT]));
    CT_TRY(take_state(layer, CT_TFLITE_LSTM_MEMORY, layer->cells, &operands[CT_LSTM_MEMORY]));
    CT_TRY(join_vectors(layer, &operands[CT_LSTM_VECTORS]));
    CT_TRY(join_matrices(layer, true, &operands[CT_LSTM_RECURRENT]));
    if (operands[CT_LSTM_RECURRENT])
        CT_TRY(transpose(layer, &operands[CT_LSTM_RECURRENT]));
    if (!layer->projected)
        return CLEAT_OK;
    int bias = step->tensors[CT_TFLITE_LSTM_PROJECTION_BIAS] ? CT_TFLITE_LSTM_PROJECTION_BIAS : 0;
    CT_TRY(
        take(layer, CT_TFLITE_LSTM_PROJECTION, matrix_type(layer), &operands[CT_LSTM_PROJECTION]));
    CT_TRY(transpose(layer, &operands[CT_LSTM_PROJECTION]));
    return take_or_zeros(layer, bias, vector_type(layer), CLEAT_SHAPE(layer->outputs),
                         &operands[CT_LSTM_OFFSETS]);
}

// Gives plain elements a tensor's quantisation, and a shape.
static cleat_status hand_over(const ct_tflite_step *step, const ct_tflite_tensor *tensor,
                              cleat_shape shape, cleat_value elements, cleat_value *value) {
    CT_TRY(ct_tflite_reshaped(step, elements, shape, value));
    return ct_tflite_reinterpret(step, ct_tflite_describe(tensor).quantisation, value);
}

static cleat_status update(const ct_tflite_step *step, int input, cleat_value elements) {
    return hand_over(step, step->tensors[input], ct_tflite_input_shape(step, input), elements,
                     &step->inputs[input]);
}

static cleat_status unpack_results(const lstm *layer, cleat_value packed) {
    const ct_tflite_step *step = layer->step;
    cleat_shape sequence = layer->sequence,
                shape = ct_tflite_input_shape(step, CT_TFLITE_LSTM_INPUT);
    sequence.dims[2] = shape.dims[shape.rank - 1] = layer->outputs;
    cleat_value outputs, last, memory;
    int start = 0;
    CT_TRY(ct_tflite_unpacked(step, packed, &start, sequence, &outputs));
    CT_TRY(
        ct_tflite_unpacked(step, packed, &start, CLEAT_SHAPE(layer->batch, layer->cells), &memory));
    CT_TRY(ct_tflite_convert(step, step->results[0]->dtype, &outputs));
    CT_TRY(ct_tflite_part(step, outputs, !layer->time_major, layer->steps - 1, 1, &last));
    CT_TRY(update(step, CT_TFLITE_LSTM_OUTPUT, last));
    CT_TRY(update(step, CT_TFLITE_LSTM_MEMORY, memory));
    return hand_over(step, step->results[0], shape, outputs, step->outputs);
}

cleat_status ct_tflite_lstm(const ct_tflite_step *step) {
    if (step->options->lstm_kernel == 1)
        return ct_tflite_basic_lstm(step);
    if (step->options->lstm_kernel != 0)
        return CT_TFLITE_LACKING("the unknown kernel type %d", step->options->lstm_kernel);
    lstm layer;
    CT_TRY(ct_tflite_read_lstm(step, &layer));
    ct_lstm_desc desc = CT_LSTM(.name = step->name, .time_major = layer.time_major,
                                .coupled = layer.coupled, .normalised = layer.normalised);
    CT_TRY(ct_tflite_fused_activation(step, &desc.activation, &desc.activation_params));
    cleat_value operands[CT_LSTM_INPUTS] = {0}, packed;
    CT_TRY(gather_operands(&layer, operands));
    CT_TRY(ct_graph_add(step->graph, &ct_lstm_op, &desc, operands, CT_LSTM_INPUTS, &packed));
    CT_TRY(ct_tflite_spend_steps(step->allowance, layer.steps));
    return unpack_results(&layer, packed);
}
