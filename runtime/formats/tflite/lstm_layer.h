// The operands of LSTM's full kernel and of UNIDIRECTIONAL_SEQUENCE_LSTM, checked.
#ifndef CT_FORMATS_TFLITE_LSTM_LAYER_H
#define CT_FORMATS_TFLITE_LSTM_LAYER_H

#include "formats/tflite/special_operators.h"
#include "ops/lstm.h"

// Places among the inputs. Those in the plural start a run with one for each gate.
enum {
    CT_TFLITE_LSTM_INPUT = 0,
    CT_TFLITE_LSTM_WEIGHTS = 1,
    CT_TFLITE_LSTM_RECURRENTS = 5,
    CT_TFLITE_LSTM_PEEPHOLES = 9, // The cell gate has none.
    CT_TFLITE_LSTM_BIASES = 12,
    CT_TFLITE_LSTM_PROJECTION = 16,
    CT_TFLITE_LSTM_PROJECTION_BIAS = 17,
    CT_TFLITE_LSTM_OUTPUT = 18,
    CT_TFLITE_LSTM_MEMORY = 19,
    CT_TFLITE_LSTM_NORMS = 20,
};

typedef enum ct_tflite_lstm_form {
    CT_TFLITE_LSTM_FLOAT,
    CT_TFLITE_LSTM_HYBRID, // 8-bit weights, and floats otherwise.
    CT_TFLITE_LSTM_INTEGER,
} ct_tflite_lstm_form;

// A gate's inputs, as places. Those that it lacks are 0.
typedef struct ct_tflite_gate {
    int weights, recurrent;
    int vectors[CT_LSTM_VECTOR_KINDS];
} ct_tflite_gate;

typedef struct ct_tflite_lstm_layer {
    const ct_tflite_step *step;
    ct_tflite_lstm_form form;
    ct_tflite_gate gates[CT_GATES]; // A coupled input gate has nothing.
    cleat_shape sequence;           // The input's, with three axes.
    int batch, steps, cells, outputs;
    bool time_major, coupled, normalised, projected;
} ct_tflite_lstm_layer;

cleat_status ct_tflite_read_lstm(const ct_tflite_step *step, ct_tflite_lstm_layer *layer);

// The scale at which a hybrid layer's input weights enter their product, whatever their own. It
// keeps the sums within a half's range.
#define CT_TFLITE_HYBRID_SCALE 0x1p-7f

// In lstm_settings.c.
cleat_status ct_tflite_lstm_settings(const ct_tflite_lstm_layer *layer, ct_lstm_settings *settings);

#endif
