// Operators: their descriptors, and each one as a primitive.
//
// A primitive is a plan of one operator. Operands that have `data` are constants; the others are
// the plan's inputs, in the order of the arguments. The plan has one output, which is dense unless
// it is a GEMM's; for another layout, use a graph of one node and cleat_graph_output. A NULL
// descriptor means all defaults. Images are [batch, height, width, channels], and pairs are
// {height, width}.
//
// Operands may be of any type, and count as the real numbers that they stand for. The result is
// float32, with these exceptions:
// - An operator that only moves or picks elements keeps the type and quantisation of its data, if
//   all its data operands share them. That is everything under "Moving data" but a bilinear resize,
//   and select, max pooling, and the minimum and maximum of pairs and along axes.
// - Unary and binary arithmetic, sums, products and cumsum keep the type of plain integers, if all
//   operands have it. They are exact, and wrap round after any activation. Division rounds towards
//   0.
// - Comparisons and logic give CLEAT_BOOL.
// For a result of another type, follow the operator with cleat_graph_convert, which fuses into it.
// Between 8-bit tensors, convolutions, sums, differences and products then round twice, as TFLite
// does.
#ifndef CLEAT_OPS_H
#define CLEAT_OPS_H

#include <cleat/plan.h>

// ---- Conversion ----

// To a quantised type, values round to the nearest, with halves away from 0, and saturate. To plain
// integers, fractions round towards 0 and saturate, and other integers wrap round. To CLEAT_BOOL,
// all but 0 is 1. A finite value that is too large for float16 gives CLEAT_ERROR_RANGE.
typedef struct cleat_convert_desc {
    size_t struct_size;
    const char *name; // Here and below: for messages and profiles.
    cleat_quantisation quantisation;
    cleat_dtype dtype;
    // The elements stay as they are, and only what they stand for changes. `dtype` must be the
    // input's own.
    bool reinterpret;
} cleat_convert_desc;
#define CLEAT_CONVERT(...) CLEAT_DESCRIPTOR(cleat_convert_desc, __VA_ARGS__)

CLEAT_API cleat_status cleat_convert_create(cleat_context *context, const cleat_convert_desc *desc,
                                            const cleat_tensor_desc *input, cleat_plan **plan);

// ---- Activations ----

typedef enum cleat_activation {
    CLEAT_IDENTITY = 0,
    CLEAT_RELU = 1,
    CLEAT_RELU6 = 2,
    CLEAT_CLAMP = 3,      // To [min, max].
    CLEAT_LEAKY_RELU = 4, // x < 0 ? slope * x : x. For a slope per element, see CLEAT_PRELU.
    CLEAT_ELU = 5,        // x < 0 ? alpha * (exp(x) - 1) : x
    CLEAT_SIGMOID = 6,
    CLEAT_TANH = 7,
    CLEAT_SILU = 8,       // x * sigmoid(x)
    CLEAT_HARD_SWISH = 9, // x * relu6(x + 3) / 6
    CLEAT_GELU = 10,      // x * (1 + erf(x / sqrt(2))) / 2
    CLEAT_GELU_TANH = 11, // GELU's usual approximation through tanh.
    CLEAT_MISH = 12,      // x * tanh(softplus(x))
    CLEAT_SOFTPLUS = 13,  // log(1 + exp(x))
} cleat_activation;

typedef struct cleat_activation_params {
    float slope;    // CLEAT_LEAKY_RELU
    float alpha;    // CLEAT_ELU. Default: 1.
    float min, max; // CLEAT_CLAMP
} cleat_activation_params;

// In lower case, as "hard_swish", or NULL for a number that is no activation.
CLEAT_API const char *cleat_activation_name(cleat_activation activation);

typedef struct cleat_activation_desc {
    size_t struct_size;
    const char *name;
    cleat_activation activation;
    cleat_activation_params activation_params;
} cleat_activation_desc;
#define CLEAT_ACTIVATION(...) CLEAT_DESCRIPTOR(cleat_activation_desc, __VA_ARGS__)

// The output may be the input's tensor, if that is dense.
CLEAT_API cleat_status cleat_activation_create(cleat_context *context,
                                               const cleat_activation_desc *desc,
                                               const cleat_tensor_desc *input, cleat_plan **plan);

typedef struct cleat_softmax_desc {
    size_t struct_size;
    const char *name;
    // Points to the axis, which counts from the end if negative. Default: the last.
    const int *axis;
    const float *scale; // Points to a factor for the input. Default: 1.
    bool logarithm;     // Gives the logarithm of the softmax.
} cleat_softmax_desc;
#define CLEAT_SOFTMAX(...) CLEAT_DESCRIPTOR(cleat_softmax_desc, __VA_ARGS__)

// The largest value is subtracted first, so large inputs do not overflow.
CLEAT_API cleat_status cleat_softmax_create(cleat_context *context, const cleat_softmax_desc *desc,
                                            const cleat_tensor_desc *input, cleat_plan **plan);

// ---- Matrix multiplication ----

// output = activation(alpha * a * b + beta * c + bias)
typedef struct cleat_gemm_desc {
    size_t struct_size;
    const char *name;
    bool transpose_a;   // `a` is stored as [K, M], not [M, K].
    bool transpose_b;   // `b` is stored as [N, K], not [K, N].
    const float *alpha; // Points to the factor. Default: 1.
    float beta;
    cleat_activation activation;
    cleat_activation_params activation_params;
} cleat_gemm_desc;
#define CLEAT_GEMM(...) CLEAT_DESCRIPTOR(cleat_gemm_desc, __VA_ARGS__)

// Matrices are row-major, and an operand's `row_stride` is its leading dimension. Axes before the
// last two are a batch: `a` and `b` have the same ones, or one of them holds a single matrix that
// serves the whole batch. `bias` is [N] or NULL.
//
// `c` has the output's shape, and gives the output its row stride and offset. It may be NULL when
// beta is 0. It is read, and is an input of the plan, only when beta is not 0; pass one tensor as
// that input and as the output to update it in place, as BLAS does.
CLEAT_API cleat_status cleat_gemm_create(cleat_context *context, const cleat_gemm_desc *desc,
                                         const cleat_tensor_desc *a, const cleat_tensor_desc *b,
                                         const cleat_tensor_desc *c, const cleat_tensor_desc *bias,
                                         cleat_plan **plan);

// ---- Convolution and pooling ----

typedef enum cleat_padding {
    CLEAT_PAD_VALID = 0,    // None.
    CLEAT_PAD_SAME = 1,     // Enough for ceil(input / stride) outputs; an odd pixel goes last.
    CLEAT_PAD_EXPLICIT = 2, // `pad_before` and `pad_after`, which are otherwise 0.
} cleat_padding;

// O counts the output channels, and I the input channels of one group.
typedef enum cleat_filter_layout {
    CLEAT_FILTER_OHWI = 0, // TFLite's convolutions.
    CLEAT_FILTER_HWIO = 1, // Keras's, and with I = 1 the depthwise filters of both.
} cleat_filter_layout;

typedef struct cleat_conv2d_desc {
    size_t struct_size;
    const char *name;
    int stride[2];   // Default: 1.
    int dilation[2]; // Default: 1.
    cleat_padding padding;
    int pad_before[2]; // Top, left.
    int pad_after[2];  // Bottom, right.
    // Default: 1. As many groups as input channels make the convolution depthwise: with a
    // multiplier m = O / groups, output channel c * m + k reads input channel c.
    int groups;
    cleat_filter_layout filter_layout;
    cleat_activation activation;
    cleat_activation_params activation_params;
} cleat_conv2d_desc;
#define CLEAT_CONV2D(...) CLEAT_DESCRIPTOR(cleat_conv2d_desc, __VA_ARGS__)

// `bias` is [O] or NULL.
CLEAT_API cleat_status cleat_conv2d_create(cleat_context *context, const cleat_conv2d_desc *desc,
                                           const cleat_tensor_desc *input,
                                           const cleat_tensor_desc *filter,
                                           const cleat_tensor_desc *bias, cleat_plan **plan);

// The gradient of a convolution's input, as a layer: each input pixel adds its window to the
// output. `filter` is that of the convolution from the output to the input, so its O counts the
// input's channels. Keras's transposed filters are CLEAT_FILTER_HWIO in this sense.
typedef struct cleat_transposed_conv2d_desc {
    size_t struct_size;
    const char *name;
    // Of the output, from which that convolution must give the input's size. Default: the input's
    // times the stride for CLEAT_PAD_SAME, else the least that does.
    int size[2];
    int stride[2];
    int dilation[2];
    cleat_padding padding;
    int pad_before[2];
    int pad_after[2];
    int groups;
    cleat_filter_layout filter_layout;
    cleat_activation activation;
    cleat_activation_params activation_params;
} cleat_transposed_conv2d_desc;
#define CLEAT_TRANSPOSED_CONV2D(...) CLEAT_DESCRIPTOR(cleat_transposed_conv2d_desc, __VA_ARGS__)

// `bias` is [groups * I] or NULL.
CLEAT_API cleat_status cleat_transposed_conv2d_create(cleat_context *context,
                                                      const cleat_transposed_conv2d_desc *desc,
                                                      const cleat_tensor_desc *input,
                                                      const cleat_tensor_desc *filter,
                                                      const cleat_tensor_desc *bias,
                                                      cleat_plan **plan);

typedef enum cleat_pooling {
    CLEAT_POOL_MAX = 0,
    CLEAT_POOL_AVERAGE = 1,
} cleat_pooling;

typedef struct cleat_pool2d_desc {
    size_t struct_size;
    const char *name;
    cleat_pooling pooling;
    bool global;        // The window is the whole image; the output is [batch, 1, 1, channels].
    bool count_padding; // An average divides by the window's area, not by the pixels under it.
    int window[2];
    int stride[2]; // Default: the window.
    cleat_padding padding;
    int pad_before[2]; // Each is less than the window.
    int pad_after[2];
} cleat_pool2d_desc;
#define CLEAT_POOL2D(...) CLEAT_DESCRIPTOR(cleat_pool2d_desc, __VA_ARGS__)

CLEAT_API cleat_status cleat_pool2d_create(cleat_context *context, const cleat_pool2d_desc *desc,
                                           const cleat_tensor_desc *input, cleat_plan **plan);

// ---- Normalisation and dropout ----

// output = (input - mean) / sqrt(variance + epsilon) * scale + shift, with a mean and a biased
// variance for each channel. `scale` and `shift` are [channels], and may be left out.
typedef struct cleat_batch_norm_desc {
    size_t struct_size;
    const char *name;
    float epsilon; // Default: 0.001.
    // It uses the batch's own mean and variance. Otherwise it uses the moving ones.
    bool training;
    const float *momentum; // Points to the share of a moving value that stays. Default: 0.99.
} cleat_batch_norm_desc;
#define CLEAT_BATCH_NORM(...) CLEAT_DESCRIPTOR(cleat_batch_norm_desc, __VA_ARGS__)

// In training, the moving values must be NULL: only a graph's states can move.
CLEAT_API cleat_status
cleat_batch_norm_create(cleat_context *context, const cleat_batch_norm_desc *desc,
                        const cleat_tensor_desc *input, const cleat_tensor_desc *scale,
                        const cleat_tensor_desc *shift, const cleat_tensor_desc *moving_mean,
                        const cleat_tensor_desc *moving_variance, cleat_plan **plan);

// The same formula, with a mean and a variance over `axes`. `scale` and `shift` have the sizes of
// those axes, and may be left out.
typedef struct cleat_layer_norm_desc {
    size_t struct_size;
    const char *name;
    float epsilon;             // Default: 0.001.
    bool axes[CLEAT_MAX_RANK]; // Default: the last.
} cleat_layer_norm_desc;
#define CLEAT_LAYER_NORM(...) CLEAT_DESCRIPTOR(cleat_layer_norm_desc, __VA_ARGS__)

CLEAT_API cleat_status cleat_layer_norm_create(cleat_context *context,
                                               const cleat_layer_norm_desc *desc,
                                               const cleat_tensor_desc *input,
                                               const cleat_tensor_desc *scale,
                                               const cleat_tensor_desc *shift, cleat_plan **plan);

// Makes each element 0 with the chance `rate`, and divides the others by 1 - rate. The choice
// depends only on the seed, the counter and the element's index, and is the same on every device.
typedef struct cleat_dropout_desc {
    size_t struct_size;
    const char *name;
    float rate; // From 0 up to 1, but not 1.
    uint64_t seed;
    bool shared_axes[CLEAT_MAX_RANK]; // One choice serves all the elements along these.
} cleat_dropout_desc;
#define CLEAT_DROPOUT(...) CLEAT_DESCRIPTOR(cleat_dropout_desc, __VA_ARGS__)

// `counter` is an int32 scalar, which should differ from run to run.
CLEAT_API cleat_status cleat_dropout_create(cleat_context *context, const cleat_dropout_desc *desc,
                                            const cleat_tensor_desc *input,
                                            const cleat_tensor_desc *counter, cleat_plan **plan);

// ---- Elementwise arithmetic ----

typedef enum cleat_unary_op {
    CLEAT_ABS = 0,
    CLEAT_NEGATE = 1,
    CLEAT_SIGN = 2, // -1, 0 or 1; a NaN gives 0.
    CLEAT_FLOOR = 3,
    CLEAT_CEIL = 4,
    CLEAT_ROUND = 5, // Halves go to the even neighbour.
    CLEAT_SQUARE = 6,
    CLEAT_SQRT = 7,
    CLEAT_RSQRT = 8,
    CLEAT_EXP = 9,
    CLEAT_LOG = 10,
    CLEAT_SIN = 11,
    CLEAT_COS = 12,
    CLEAT_NOT = 13, // True where the input is 0.
} cleat_unary_op;

typedef struct cleat_unary_desc {
    size_t struct_size;
    const char *name;
    cleat_unary_op op;
} cleat_unary_desc;
#define CLEAT_UNARY(...) CLEAT_DESCRIPTOR(cleat_unary_desc, __VA_ARGS__)

// Of plain integers, the functions from CLEAT_SQRT to CLEAT_COS give float32. The output may be the
// input's tensor, if that is dense.
CLEAT_API cleat_status cleat_unary_create(cleat_context *context, const cleat_unary_desc *desc,
                                          const cleat_tensor_desc *input, cleat_plan **plan);

typedef enum cleat_binary_op {
    CLEAT_ADD = 0,
    CLEAT_SUBTRACT = 1,
    CLEAT_MULTIPLY = 2,
    CLEAT_DIVIDE = 3,
    CLEAT_MINIMUM = 4,
    CLEAT_MAXIMUM = 5,
    CLEAT_POWER = 6,
    CLEAT_SQUARED_DIFFERENCE = 7,
    CLEAT_PRELU = 8, // a < 0 ? a * b : a
    CLEAT_FLOOR_DIVIDE = 9,
    CLEAT_FLOOR_MODULO = 10, // The remainder of that, which has the sign of b.
    CLEAT_ATAN2 = 11,        // The angle of the point (b, a). It always gives float32.
    CLEAT_EQUAL = 12,
    CLEAT_NOT_EQUAL = 13,
    CLEAT_LESS = 14,
    CLEAT_LESS_EQUAL = 15,
    CLEAT_GREATER = 16,
    CLEAT_GREATER_EQUAL = 17,
    CLEAT_AND = 18, // These two take all but 0 as true.
    CLEAT_OR = 19,
} cleat_binary_op;

typedef struct cleat_binary_desc {
    size_t struct_size;
    const char *name;
    cleat_binary_op op;
    cleat_activation activation;
    cleat_activation_params activation_params;
} cleat_binary_desc;
#define CLEAT_BINARY(...) CLEAT_DESCRIPTOR(cleat_binary_desc, __VA_ARGS__)

// Shapes broadcast as in NumPy. The output may be the tensor of a dense input of its shape.
CLEAT_API cleat_status cleat_binary_create(cleat_context *context, const cleat_binary_desc *desc,
                                           const cleat_tensor_desc *a, const cleat_tensor_desc *b,
                                           cleat_plan **plan);

typedef struct cleat_select_desc {
    size_t struct_size;
    const char *name;
} cleat_select_desc;
#define CLEAT_SELECT(...) CLEAT_DESCRIPTOR(cleat_select_desc, __VA_ARGS__)

// condition ? a : b, where `condition` is CLEAT_BOOL and all three shapes broadcast.
CLEAT_API cleat_status cleat_select_create(cleat_context *context, const cleat_select_desc *desc,
                                           const cleat_tensor_desc *condition,
                                           const cleat_tensor_desc *a, const cleat_tensor_desc *b,
                                           cleat_plan **plan);

// ---- Reductions ----

typedef enum cleat_reduction {
    CLEAT_REDUCE_SUM = 0,
    CLEAT_REDUCE_MEAN = 1,
    CLEAT_REDUCE_MAX = 2,
    CLEAT_REDUCE_MIN = 3,
    CLEAT_REDUCE_PRODUCT = 4,
} cleat_reduction;

typedef struct cleat_reduce_desc {
    size_t struct_size;
    const char *name;
    cleat_reduction reduction;
    bool axes[CLEAT_MAX_RANK]; // True for each axis to reduce. With none, the input is copied.
    bool keep_dims;            // Reduced axes stay in the shape, with size 1.
} cleat_reduce_desc;
#define CLEAT_REDUCE(...) CLEAT_DESCRIPTOR(cleat_reduce_desc, __VA_ARGS__)

// Over no elements the results are 0, NaN, the type's least and greatest values, and 1. A mean is
// always float32. Of CLEAT_BOOL, the maximum is "any" and the minimum "all".
CLEAT_API cleat_status cleat_reduce_create(cleat_context *context, const cleat_reduce_desc *desc,
                                           const cleat_tensor_desc *input, cleat_plan **plan);

// The index of the largest or the smallest element along an axis, which leaves the shape. Of equal
// elements the first wins. The result is CLEAT_INT32.
typedef struct cleat_arg_reduce_desc {
    size_t struct_size;
    const char *name;
    int axis; // Counts from the end if negative. It must not be empty.
    bool smallest;
} cleat_arg_reduce_desc;
#define CLEAT_ARG_REDUCE(...) CLEAT_DESCRIPTOR(cleat_arg_reduce_desc, __VA_ARGS__)

CLEAT_API cleat_status cleat_arg_reduce_create(cleat_context *context,
                                               const cleat_arg_reduce_desc *desc,
                                               const cleat_tensor_desc *input, cleat_plan **plan);

// Running sums along an axis.
typedef struct cleat_cumsum_desc {
    size_t struct_size;
    const char *name;
    int axis;       // Counts from the end if negative.
    bool exclusive; // A sum leaves out the element at its own place.
    bool reverse;   // The sums start from the end.
} cleat_cumsum_desc;
#define CLEAT_CUMSUM(...) CLEAT_DESCRIPTOR(cleat_cumsum_desc, __VA_ARGS__)

CLEAT_API cleat_status cleat_cumsum_create(cleat_context *context, const cleat_cumsum_desc *desc,
                                           const cleat_tensor_desc *input, cleat_plan **plan);

// ---- Moving data ----

typedef struct cleat_pad_desc {
    size_t struct_size;
    const char *name;
    int before[CLEAT_MAX_RANK]; // Cells to add on each axis.
    int after[CLEAT_MAX_RANK];
    double value; // A real number, which is converted to the input's type.
} cleat_pad_desc;
#define CLEAT_PAD(...) CLEAT_DESCRIPTOR(cleat_pad_desc, __VA_ARGS__)

CLEAT_API cleat_status cleat_pad_create(cleat_context *context, const cleat_pad_desc *desc,
                                        const cleat_tensor_desc *input, cleat_plan **plan);

typedef struct cleat_concat_desc {
    size_t struct_size;
    const char *name;
    int axis; // Counts from the end if negative.
} cleat_concat_desc;
#define CLEAT_CONCAT(...) CLEAT_DESCRIPTOR(cleat_concat_desc, __VA_ARGS__)

CLEAT_API cleat_status cleat_concat_create(cleat_context *context, const cleat_concat_desc *desc,
                                           const cleat_tensor_desc *const *inputs, int input_count,
                                           cleat_plan **plan);

typedef struct cleat_reshape_desc {
    size_t struct_size;
    const char *name;
    cleat_shape shape; // One dimension may be -1, for whatever is left.
} cleat_reshape_desc;
#define CLEAT_RESHAPE(...) CLEAT_DESCRIPTOR(cleat_reshape_desc, __VA_ARGS__)

// The primitive copies. Inside a graph a reshape is free, and so is cleat_tensor_wrap.
CLEAT_API cleat_status cleat_reshape_create(cleat_context *context, const cleat_reshape_desc *desc,
                                            const cleat_tensor_desc *input, cleat_plan **plan);

typedef struct cleat_transpose_desc {
    size_t struct_size;
    const char *name;
    int order[CLEAT_MAX_RANK]; // Axis i of the output is axis order[i] of the input.
} cleat_transpose_desc;
#define CLEAT_TRANSPOSE(...) CLEAT_DESCRIPTOR(cleat_transpose_desc, __VA_ARGS__)

CLEAT_API cleat_status cleat_transpose_create(cleat_context *context,
                                              const cleat_transpose_desc *desc,
                                              const cleat_tensor_desc *input, cleat_plan **plan);

// Along each axis, element i of the output is element start + i * step of the input.
typedef struct cleat_slice_desc {
    size_t struct_size;
    const char *name;
    int start[CLEAT_MAX_RANK];
    int step[CLEAT_MAX_RANK]; // Default: 1. It may be negative.
    cleat_shape shape;        // Of the output, with the input's rank.
} cleat_slice_desc;
#define CLEAT_SLICE(...) CLEAT_DESCRIPTOR(cleat_slice_desc, __VA_ARGS__)

CLEAT_API cleat_status cleat_slice_create(cleat_context *context, const cleat_slice_desc *desc,
                                          const cleat_tensor_desc *input, cleat_plan **plan);

typedef struct cleat_broadcast_desc {
    size_t struct_size;
    const char *name;
    cleat_shape shape; // Of the output. The input repeats to fill it, as in NumPy.
} cleat_broadcast_desc;
#define CLEAT_BROADCAST(...) CLEAT_DESCRIPTOR(cleat_broadcast_desc, __VA_ARGS__)

CLEAT_API cleat_status cleat_broadcast_create(cleat_context *context,
                                              const cleat_broadcast_desc *desc,
                                              const cleat_tensor_desc *input, cleat_plan **plan);

// Picks slices of the input by plain integer indices. The output's axes are the input's before
// `axis`, then those of the indices after their batch axes, then the input's that are left. An
// index outside its axis, or a negative one, reads nothing and makes the run fail with
// CLEAT_ERROR_RANGE.
typedef struct cleat_gather_desc {
    size_t struct_size;
    const char *name;
    int axis;       // Counts from the end if negative.
    int batch_dims; // The first axes, which the input and the indices share. At most `axis`.
    // The last axis of the indices holds coordinates along as many of the input's axes, from `axis`
    // on, and is not among the output's.
    bool coordinates;
} cleat_gather_desc;
#define CLEAT_GATHER(...) CLEAT_DESCRIPTOR(cleat_gather_desc, __VA_ARGS__)

CLEAT_API cleat_status cleat_gather_create(cleat_context *context, const cleat_gather_desc *desc,
                                           const cleat_tensor_desc *input,
                                           const cleat_tensor_desc *indices, cleat_plan **plan);

typedef enum cleat_interpolation {
    CLEAT_BILINEAR = 0,
    CLEAT_NEAREST = 1,
} cleat_interpolation;

// Samples where TensorFlow does, with its two options.
typedef struct cleat_resize_desc {
    size_t struct_size;
    const char *name;
    int size[2];
    cleat_interpolation interpolation;
    bool align_corners;
    bool half_pixel_centers;
    // A bilinear resize steps through the input in multiples of 1/1024 pixel, as TFLite's int8 and
    // int16 kernels do.
    bool fixed_point;
} cleat_resize_desc;
#define CLEAT_RESIZE(...) CLEAT_DESCRIPTOR(cleat_resize_desc, __VA_ARGS__)

CLEAT_API cleat_status cleat_resize_create(cleat_context *context, const cleat_resize_desc *desc,
                                           const cleat_tensor_desc *input, cleat_plan **plan);

#endif
