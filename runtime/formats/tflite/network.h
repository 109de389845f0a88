// A TFLite subgraph as plain structs: what the file reader produces and the lowering consumes.
// Enumerations have the values of TFLite's schema, and a field may hold one that is not listed.
#ifndef CT_FORMATS_TFLITE_NETWORK_H
#define CT_FORMATS_TFLITE_NETWORK_H

#include "formats/tflite/builtins.h"

#include <cleat/tensor.h>

enum { CT_TFLITE_PADDING_SAME, CT_TFLITE_PADDING_VALID };

enum { CT_TFLITE_MIRROR_REFLECT, CT_TFLITE_MIRROR_SYMMETRIC };

enum {
    CT_TFLITE_FUSED_NONE,
    CT_TFLITE_FUSED_RELU,
    CT_TFLITE_FUSED_RELU_N1_TO_1,
    CT_TFLITE_FUSED_RELU6,
    CT_TFLITE_FUSED_TANH,
    CT_TFLITE_FUSED_SIGN_BIT,
};

// Of the types behind CLEAT_OTHER_DTYPE, those that some operators take.
enum { CT_TFLITE_TYPE_COMPLEX64 = 8, CT_TFLITE_TYPE_INT4 = 17 };

// In place of a tensor's index, for an optional operand that is left out.
enum { CT_TFLITE_ABSENT = -1 };

typedef struct ct_tflite_ints {
    const int *items;
    int count;
} ct_tflite_ints;

typedef struct ct_tflite_tensor {
    const char *name;
    cleat_dtype dtype;
    const char *type_name; // Names the types behind CLEAT_OTHER_DTYPE too.
    bool is_complex;       // It is complex64, and its `dtype` CLEAT_OTHER_DTYPE.
    // No dimension is negative. For an operator's result, no dimensions may also mean "not stated".
    ct_tflite_ints shape;
    // Empty, or the shape with -1 for each size that is left open. `shape` has a placeholder there.
    ct_tflite_ints signature;
    // A constant's elements, aligned and as many as the shape says, unless it is sparse or of
    // a type that no operator takes. NULL for any other tensor.
    const void *data;
    bool quantised;
    float scale; // This and the zero point are the first channel's.
    int64_t zero_point;
    // With more than one channel: each one's scale and zero point, along an axis of that size.
    int channel_count, channel_axis;
    const float *scales;
    const int *zero_points;
    bool blockwise; // Its quantisation is of some kind that these fields cannot describe.
    bool sparse;    // Until ct_tflite_densify has expanded it.
    // Among the network's inputs it is an input like any other, and among its outputs it gives its
    // final value. Otherwise the plan keeps it from run to run.
    bool variable;
    bool external; // Its data is in another file.
} ct_tflite_tensor;

// The options of all operators. Each reads those that the schema gives it. Pairs are
// {height, width}.
typedef struct ct_tflite_options {
    int activation; // CT_TFLITE_FUSED_*
    int padding;    // CT_TFLITE_PADDING_*
    int stride[2], dilation[2], window[2];
    int axis;
    int parts; // How many tensors are packed, or come of a split.
    int block_size;
    int mirror_mode; // CT_TFLITE_MIRROR_*
    int begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask;
    bool offset;     // A slice's ends count from its beginnings.
    bool adjoint[2]; // Each factor of a product is stored transposed.
    int weights_format;
    float alpha, beta;
    bool keep_dims;
    bool approximate;
    bool align_corners, half_pixel_centers;
    int batch_dims;
    bool exclusive, reverse; // CUMSUM
    int radius;              // LOCAL_RESPONSE_NORMALIZATION, with `bias`, `alpha` and `beta`.
    float bias;
    bool asymmetric_inputs;           // How a dynamic-range operator quantises its float input.
    float cell_clip, projection_clip; // The LSTMs'.
    bool time_major, diagonal_recurrence;
    int lstm_kernel;    // 0 for the full kernel, 1 for the basic one.
    const void *custom; // A custom operator's bytes, which need not be aligned.
    size_t custom_size;
    ct_tflite_ints dims; // RESHAPE's new shape, or SQUEEZE's axes.
    bool unknown;        // An option is set that has no field here.
} ct_tflite_options;

typedef struct ct_tflite_operator {
    int code;         // Not negative, but perhaps newer than CT_TFLITE_BUILTIN_COUNT.
    const char *name; // The builtin's, or the custom operator's own.
    ct_tflite_ints inputs, outputs;
    ct_tflite_ints intermediates; // Tensors that only carry an integer LSTM's inner scales.
    ct_tflite_options options;
} ct_tflite_operator;

// Every tensor index is in range. Only an operator's may be CT_TFLITE_ABSENT.
typedef struct ct_tflite_network {
    const ct_tflite_tensor *tensors;
    int tensor_count;
    const ct_tflite_operator *operators; // In the order in which they run.
    int operator_count;
    ct_tflite_ints inputs, outputs;
    uint64_t stored_bytes; // The size of its file, or of the part that holds the constants.
} ct_tflite_network;

// NULL for a code that is not in builtins.h.
const char *ct_tflite_builtin_name(int code);

// Fills in the fields that follow from the schema's TensorType, whatever the number.
void ct_tflite_set_type(ct_tflite_tensor *tensor, int schema_type);
// The product of the dimensions, or INT64_MAX if it is that large.
int64_t ct_tflite_elements(const ct_tflite_tensor *tensor);
// An empty tensor is one, although it has no data.
bool ct_tflite_is_constant(const ct_tflite_tensor *tensor);
bool ct_tflite_size_is_open(const ct_tflite_tensor *tensor, int axis);
// Integers whose one scale is 0 are not.
bool ct_tflite_is_quantised(const ct_tflite_tensor *tensor);
// The name, type, quantisation and shape, without the data. Axes beyond CLEAT_MAX_RANK merge into
// the first.
cleat_tensor_desc ct_tflite_describe(const ct_tflite_tensor *tensor);

#endif
