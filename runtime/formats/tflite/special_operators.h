// The lowering functions of special_operators.c's table, and what they share.
#ifndef CT_FORMATS_TFLITE_SPECIAL_OPERATORS_H
#define CT_FORMATS_TFLITE_SPECIAL_OPERATORS_H

#include "formats/tflite/step.h"

enum { CT_TFLITE_SINGLE_STEP, CT_TFLITE_SEQUENCE }; // The variants of ct_tflite_lstm.

// lower_lstm.c and lower_basic_lstm.c
ct_tflite_lowering ct_tflite_lstm, ct_tflite_basic_lstm;
// lower_complex.c. The variant of ct_tflite_complex_part is 0 for the real part, or 1.
ct_tflite_lowering ct_tflite_rfft2d, ct_tflite_complex_abs, ct_tflite_complex_part;
// lower_mediapipe.c
ct_tflite_lowering ct_tflite_transpose_conv_bias, ct_tflite_argmax_pool, ct_tflite_unpool;
// lower_detection.c
ct_tflite_lowering ct_tflite_detection;

// `count` indices from `start` along one axis of a value. That may be the value itself.
cleat_status ct_tflite_part(const ct_tflite_step *step, cleat_value whole, int axis, int start,
                            int count, cleat_value *part);
// The elements of a value of one axis from `*start` on, under a shape. Moves `*start` past them.
cleat_status ct_tflite_unpacked(const ct_tflite_step *step, cleat_value packed, int *start,
                                cleat_shape shape, cleat_value *result);

#endif
