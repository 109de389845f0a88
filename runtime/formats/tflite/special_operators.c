// The rules for recurrent, spectral and custom operators.
#include "formats/tflite/special_operators.h"

#include "base/shape.h"
#include "formats/tflite/lstm_layer.h"

enum {
    REALS = CT_TFLITE_FLOAT32,
    BYTES = CT_TFLITE_QUANTISED_UINT8 | CT_TFLITE_QUANTISED_INT8,
    RECURRENT = REALS | CT_TFLITE_QUANTISED_INT8,
    // The layer's form says which of these each input must be.
    MIXED = REALS | CT_TFLITE_QUANTISED | CT_TFLITE_QUANTISED_INT32 | CT_TFLITE_INT32,
};

static const ct_tflite_signature recurrent = {
    1,
    CT_TFLITE_SLOTS,
    CT_TFLITE_MANY,
    MIXED,
    {
        [CT_TFLITE_LSTM_INPUT] = MIXED,
        [CT_TFLITE_LSTM_OUTPUT] = MIXED | CT_TFLITE_UPDATED,
        [CT_TFLITE_LSTM_NORMS] = MIXED,
    }};
static const ct_tflite_signature spectral = {
    2, 2, 1, CT_TFLITE_COMPLEX64, {REALS, CT_TFLITE_SIZES}};
static const ct_tflite_signature of_complex = {1, 1, 1, REALS, {CT_TFLITE_COMPLEX64}};
static const ct_tflite_signature weighted = {
    3, 3, 1, REALS, {REALS, REALS | CT_TFLITE_WEIGHTS, REALS}};
static const ct_tflite_signature pooling = {1, 1, 2, REALS, {REALS}};
static const ct_tflite_signature unpooling = {2, 2, 1, REALS, {REALS}};
static const ct_tflite_signature detecting = {3, 3, 4, REALS, {REALS | BYTES}};

const ct_tflite_special_rule ct_tflite_special_rules[] = {
    {CT_TFLITE_LSTM,
     NULL,
     {ct_tflite_lstm, &recurrent, RECURRENT, CT_TFLITE_SINGLE_STEP,
      "The full kernel is as UNIDIRECTIONAL_SEQUENCE_LSTM. The basic kernel takes float32 only."}},
    {CT_TFLITE_UNIDIRECTIONAL_SEQUENCE_LSTM,
     NULL,
     {ct_tflite_lstm, &recurrent, RECURRENT, CT_TFLITE_SEQUENCE,
      "Float, dynamic-range, or int8 with 16-bit gates. Up to 65,536 steps and 65,535 cells."}},
    {CT_TFLITE_RFFT2D,
     NULL,
     {ct_tflite_rfft2d, &spectral, REALS, 0, "The lengths are constant, and at most 2^24."}},
    {CT_TFLITE_COMPLEX_ABS,
     NULL,
     {ct_tflite_complex_abs, &of_complex, CT_TFLITE_COMPLEX64, 0, NULL}},
    {CT_TFLITE_REAL, NULL, {ct_tflite_complex_part, &of_complex, CT_TFLITE_COMPLEX64, 0, NULL}},
    {CT_TFLITE_IMAG, NULL, {ct_tflite_complex_part, &of_complex, CT_TFLITE_COMPLEX64, 1, NULL}},
    {CT_TFLITE_CUSTOM,
     "Convolution2DTransposeBias",
     {ct_tflite_transpose_conv_bias, &weighted, REALS, 0,
      "The declared output settles which of the possible sizes is meant, as in XNNPACK."}},
    {CT_TFLITE_CUSTOM,
     "MaxPoolingWithArgmax2D",
     {ct_tflite_argmax_pool, &pooling, REALS, 0,
      "An index is the float `row * width + column` within the window, as in MediaPipe, without "
      "its added 0.1. Ties go to the first column, as in XNNPACK, where MediaPipe takes the first "
      "row."}},
    {CT_TFLITE_CUSTOM,
     "MaxUnpooling2D",
     {ct_tflite_unpool, &unpooling, REALS, 0,
      "The output has the size of a transposed convolution's. An index outside its window places "
      "nothing."}},
    {CT_TFLITE_CUSTOM,
     "TFLite_Detection_PostProcess",
     {ct_tflite_detection, &detecting, REALS | BYTES, 0,
      "Selection runs on the device. Unused slots hold zeros. Where one box has several labels, "
      "equal scores are in the order of a TFLite built with libstdc++."}},
    {0},
};

cleat_status ct_tflite_part(const ct_tflite_step *step, cleat_value whole, int axis, int start,
                            int count, cleat_value *part) {
    cleat_slice_desc desc =
        CLEAT_SLICE(.name = step->name, .shape = ct_tflite_value_shape(step, whole));
    *part = whole;
    if (start == 0 && count == desc.shape.dims[axis])
        return CLEAT_OK;
    desc.start[axis] = start;
    desc.shape.dims[axis] = count;
    return cleat_graph_slice(step->graph, &desc, whole, part);
}

cleat_status ct_tflite_unpacked(const ct_tflite_step *step, cleat_value packed, int *start,
                                cleat_shape shape, cleat_value *result) {
    CT_TRY(ct_tflite_part(step, packed, 0, *start, ct_elements(&shape), result));
    *start += ct_elements(&shape);
    return ct_tflite_reshaped(step, *result, shape, result);
}
