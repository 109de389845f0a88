// The recurrence of an LSTM layer, once its input has been multiplied by its weights.
#ifndef CT_OPS_LSTM_H
#define CT_OPS_LSTM_H

#include "ops/operator.h"

enum { CT_INPUT_GATE, CT_FORGET_GATE, CT_CELL_GATE, CT_OUTPUT_GATE, CT_GATES };

// A gate's peephole weighs the cell's memory, and its diagonal the last output at the cell's place.
// Norms are the weights of layer normalisation.
enum { CT_LSTM_BIASES, CT_LSTM_PEEPHOLES, CT_LSTM_NORMS, CT_LSTM_DIAGONALS, CT_LSTM_VECTOR_KINDS };

// The inputs. None is quantised: the settings hold the scales. Where the products are int32 the
// arithmetic is TFLite's fixed point. Otherwise it is floating, and an integer matrix multiplies
// numbers that are first rounded to an int8 grid of their own, as in dynamic_range.h.
enum {
    CT_LSTM_PRODUCTS,   // [batch, steps, gates * cells], or with the steps first.
    CT_LSTM_OUTPUT,     // [batch, outputs], before the first step.
    CT_LSTM_MEMORY,     // [batch, cells], likewise.
    CT_LSTM_SETTINGS,   // The bytes of a ct_lstm_settings, as int32.
    CT_LSTM_VECTORS,    // [1 or batch, kinds * gates * cells]
    CT_LSTM_RECURRENT,  // [outputs, gates * cells]. It and the rest may be left out.
    CT_LSTM_PROJECTION, // [cells, outputs]
    CT_LSTM_OFFSETS,    // [outputs], the projection's bias.
    CT_LSTM_INPUTS,
};

// The arithmetic says which member is read.
typedef union ct_lstm_number {
    int32_t integer;
    float real;
} ct_lstm_number;

// In fixed point it is multiplier / 2^31 * 2^exponent, for an exponent from -31 to 30.
typedef struct ct_lstm_factor {
    ct_lstm_number multiplier;
    int32_t exponent;
} ct_lstm_factor;

// kernels/lstm_settings.h has the same layout.
typedef struct ct_lstm_settings {
    // Each takes a product to the scale of what it is added to. Only fixed point reads `norm` and
    // `hidden`, which lead to a gate's function and to the projection.
    ct_lstm_factor input[CT_GATES], recurrent[CT_GATES], peephole[CT_GATES], norm[CT_GATES];
    ct_lstm_factor hidden, projection;
    ct_lstm_number memory_clip, projection_clip; // 0 for none.
    // For fixed point.
    int32_t variance_floor[CT_GATES]; // Stands in for a variance below 1.
    int32_t output_zero, hidden_zero;
    int32_t memory_point; // Bits after the point: 9 to 15.
    int32_t asymmetric;   // For grids chosen at run time.
} ct_lstm_settings;

// Each step may take launches of its own, and a sum of 16-bit numbers must fit 32 bits.
enum { CT_LSTM_MAX_STEPS = 1 << 16, CT_LSTM_MAX_CELLS = (1 << 16) - 1 };

// The result has one axis: every step's output, in the order of the products, and then the last
// memory. It is float32, or int16 in fixed point.
typedef struct ct_lstm_desc {
    size_t struct_size;
    const char *name;
    bool time_major;
    bool coupled; // The input gate is one minus the forget gate.
    bool normalised;
    cleat_activation activation; // Of the cell gate and the memory. Fixed point always takes tanh.
    cleat_activation_params activation_params;
} ct_lstm_desc;
#define CT_LSTM(...) CLEAT_DESCRIPTOR(ct_lstm_desc, __VA_ARGS__)

extern const ct_operator ct_lstm_op;

#endif
