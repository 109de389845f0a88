// Backward primitives: the gradients of single operators, for programs that keep their own graph.
// To differentiate a whole graph, see cleat_graph_gradients.
//
// Each takes the descriptor of the forward primitive in ops.h, then `gradient`, which is that of
// the forward result, and then the forward operands in their usual order. An operand whose elements
// are not needed is given as a shape. As in ops.h, the tensors without `data` are the plan's
// inputs, in the order of the arguments. The outputs are the gradients that each comment names, as
// dense float32. None may be an input's tensor.
//
// The descriptor of a convolution or a GEMM must have no activation: pass the gradient through
// cleat_activation_backward_create first. Slopes at corners are as in Keras on TensorFlow.
#ifndef CLEAT_BACKWARD_H
#define CLEAT_BACKWARD_H

#include <cleat/ops.h>

// ---- Products ----

// Gives the input's gradient.
CLEAT_API cleat_status cleat_conv2d_backward_data_create(
    cleat_context *context, const cleat_conv2d_desc *desc, const cleat_tensor_desc *gradient,
    const cleat_shape *input, const cleat_tensor_desc *filter, cleat_plan **plan);
// Gives the filter's.
CLEAT_API cleat_status cleat_conv2d_backward_filter_create(
    cleat_context *context, const cleat_conv2d_desc *desc, const cleat_tensor_desc *gradient,
    const cleat_tensor_desc *input, const cleat_shape *filter, cleat_plan **plan);

// The same two for a transposed convolution.
CLEAT_API cleat_status cleat_transposed_conv2d_backward_data_create(
    cleat_context *context, const cleat_transposed_conv2d_desc *desc,
    const cleat_tensor_desc *gradient, const cleat_shape *input, const cleat_tensor_desc *filter,
    cleat_plan **plan);
CLEAT_API cleat_status cleat_transposed_conv2d_backward_filter_create(
    cleat_context *context, const cleat_transposed_conv2d_desc *desc,
    const cleat_tensor_desc *gradient, const cleat_tensor_desc *input, const cleat_shape *filter,
    cleat_plan **plan);

// These give a's gradient, and b's. That of c is just beta * gradient.
CLEAT_API cleat_status cleat_gemm_backward_a_create(cleat_context *context,
                                                    const cleat_gemm_desc *desc,
                                                    const cleat_tensor_desc *gradient,
                                                    const cleat_shape *a,
                                                    const cleat_tensor_desc *b, cleat_plan **plan);
CLEAT_API cleat_status cleat_gemm_backward_b_create(cleat_context *context,
                                                    const cleat_gemm_desc *desc,
                                                    const cleat_tensor_desc *gradient,
                                                    const cleat_tensor_desc *a,
                                                    const cleat_shape *b, cleat_plan **plan);

// Gives the gradient of the bias of any of these: the sum over all axes but the last.
CLEAT_API cleat_status cleat_bias_backward_create(cleat_context *context,
                                                  const cleat_tensor_desc *gradient,
                                                  cleat_plan **plan);

// ---- Operators of one operand. Each gives the input's gradient. ----

// For ReLU, ReLU6, a clamp and a leaky ReLU whose slope is not negative, the result serves as
// `input` too, so the forward pass may be fused or in place.
CLEAT_API cleat_status cleat_activation_backward_create(cleat_context *context,
                                                        const cleat_activation_desc *desc,
                                                        const cleat_tensor_desc *gradient,
                                                        const cleat_tensor_desc *input,
                                                        cleat_plan **plan);

CLEAT_API cleat_status cleat_softmax_backward_create(cleat_context *context,
                                                     const cleat_softmax_desc *desc,
                                                     const cleat_tensor_desc *gradient,
                                                     const cleat_tensor_desc *input,
                                                     cleat_plan **plan);

// An average does not read `input`, which may then be any tensor of its shape.
CLEAT_API cleat_status cleat_pool2d_backward_create(cleat_context *context,
                                                    const cleat_pool2d_desc *desc,
                                                    const cleat_tensor_desc *gradient,
                                                    const cleat_tensor_desc *input,
                                                    cleat_plan **plan);

// `counter` must hold what it held in the forward pass.
CLEAT_API cleat_status cleat_dropout_backward_create(
    cleat_context *context, const cleat_dropout_desc *desc, const cleat_tensor_desc *gradient,
    const cleat_shape *input, const cleat_tensor_desc *counter, cleat_plan **plan);

CLEAT_API cleat_status cleat_pad_backward_create(cleat_context *context, const cleat_pad_desc *desc,
                                                 const cleat_tensor_desc *gradient,
                                                 const cleat_shape *input, cleat_plan **plan);

CLEAT_API cleat_status cleat_resize_backward_create(cleat_context *context,
                                                    const cleat_resize_desc *desc,
                                                    const cleat_tensor_desc *gradient,
                                                    const cleat_shape *input, cleat_plan **plan);

// For an embedding, `input` is the table. Slices that no index picks get zeros.
CLEAT_API cleat_status cleat_gather_backward_create(
    cleat_context *context, const cleat_gather_desc *desc, const cleat_tensor_desc *gradient,
    const cleat_shape *input, const cleat_tensor_desc *indices, cleat_plan **plan);

// ---- Operators of several. Each gives the gradient of every operand, in their order. ----

// The moving values get none. `scale` and `shift` may be NULL, as in the forward pass.
CLEAT_API cleat_status cleat_batch_norm_backward_create(
    cleat_context *context, const cleat_batch_norm_desc *desc, const cleat_tensor_desc *gradient,
    const cleat_tensor_desc *input, const cleat_tensor_desc *scale, const cleat_shape *shift,
    const cleat_tensor_desc *moving_mean, const cleat_tensor_desc *moving_variance,
    cleat_plan **plan);

CLEAT_API cleat_status cleat_layer_norm_backward_create(
    cleat_context *context, const cleat_layer_norm_desc *desc, const cleat_tensor_desc *gradient,
    const cleat_tensor_desc *input, const cleat_tensor_desc *scale, const cleat_shape *shift,
    cleat_plan **plan);

// Each gradient is summed over the axes along which its operand broadcasts. A sum or a difference
// without an activation reads neither operand.
CLEAT_API cleat_status cleat_binary_backward_create(cleat_context *context,
                                                    const cleat_binary_desc *desc,
                                                    const cleat_tensor_desc *gradient,
                                                    const cleat_tensor_desc *a,
                                                    const cleat_tensor_desc *b, cleat_plan **plan);

CLEAT_API cleat_status cleat_concat_backward_create(cleat_context *context,
                                                    const cleat_concat_desc *desc,
                                                    const cleat_tensor_desc *gradient,
                                                    const cleat_shape *inputs, int input_count,
                                                    cleat_plan **plan);

#endif
