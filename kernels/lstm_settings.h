// What an LSTM's two kinds of arithmetic share.
#ifndef LSTM_SETTINGS_H
#define LSTM_SETTINGS_H

#include "vector.h"

#define INPUT_GATE 0
#define FORGET_GATE 1
#define CELL_GATE 2
#define OUTPUT_GATE 3
#define GATES 4

// ct_lstm_settings, which says what the fields mean.
typedef struct factor {
    number multiplier;
    int exponent;
} factor;

typedef struct lstm_settings {
    factor input[GATES], recurrent[GATES], peephole[GATES], norm[GATES], hidden, projection;
    number memory_clip, projection_clip;
    int variance_floor[GATES];
    int output_zero, hidden_zero, memory_point;
    int asymmetric;
} lstm_settings;

#endif
