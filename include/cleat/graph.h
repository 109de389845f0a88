// Graphs: operators joined by values, compiled as a whole.
//
// A graph lives on the host and belongs to no context. Each operator is checked as it is added, and
// one that is refused leaves the graph unchanged. Operands mean what they mean in ops.h.
#ifndef CLEAT_GRAPH_H
#define CLEAT_GRAPH_H

#include <cleat/ops.h>

typedef struct cleat_graph cleat_graph;

// A tensor inside one graph. CLEAT_NO_VALUE stands for an optional operand that is left out.
typedef int cleat_value;
#define CLEAT_NO_VALUE 0

CLEAT_API cleat_status cleat_graph_create(cleat_graph **graph);
CLEAT_API void cleat_graph_destroy(cleat_graph *graph);

// Adds the next input of the plan. `desc->data` must be NULL.
CLEAT_API cleat_status cleat_graph_input(cleat_graph *graph, const cleat_tensor_desc *desc,
                                         cleat_value *value);
// Adds a constant, and copies `desc->data`.
CLEAT_API cleat_status cleat_graph_constant(cleat_graph *graph, const cleat_tensor_desc *desc,
                                            cleat_value *value);
// Adds a constant without copying: the data must last as long as the graph. Plans do not need it.
CLEAT_API cleat_status cleat_graph_borrow_constant(cleat_graph *graph,
                                                   const cleat_tensor_desc *desc,
                                                   cleat_value *value);
// Adds a value that the plan keeps from one run to the next, such as a recurrent layer's memory. At
// first it is a copy of `desc->data`, or without that all zeros, as real numbers.
CLEAT_API cleat_status cleat_graph_state(cleat_graph *graph, const cleat_tensor_desc *desc,
                                         cleat_value *state);
// Makes `next`, of the same shape and type, what `state` holds in the following run.
CLEAT_API cleat_status cleat_graph_update(cleat_graph *graph, cleat_value state, cleat_value next);
// Makes `value` the next output of the plan. `layout` may be NULL; only its name, row stride and
// offset are read.
CLEAT_API cleat_status cleat_graph_output(cleat_graph *graph, cleat_value value,
                                          const cleat_tensor_desc *layout);

// A value's name, type and shape, with `data` set for a constant, or NULL if the graph has no such
// value. It lasts as long as the graph.
CLEAT_API const cleat_tensor_desc *cleat_graph_value(const cleat_graph *graph, cleat_value value);

CLEAT_API cleat_status cleat_graph_activation(cleat_graph *graph, const cleat_activation_desc *desc,
                                              cleat_value input, cleat_value *output);
CLEAT_API cleat_status cleat_graph_softmax(cleat_graph *graph, const cleat_softmax_desc *desc,
                                           cleat_value input, cleat_value *output);
CLEAT_API cleat_status cleat_graph_gemm(cleat_graph *graph, const cleat_gemm_desc *desc,
                                        cleat_value a, cleat_value b, cleat_value c,
                                        cleat_value bias, cleat_value *output);
CLEAT_API cleat_status cleat_graph_conv2d(cleat_graph *graph, const cleat_conv2d_desc *desc,
                                          cleat_value input, cleat_value filter, cleat_value bias,
                                          cleat_value *output);
CLEAT_API cleat_status cleat_graph_pool2d(cleat_graph *graph, const cleat_pool2d_desc *desc,
                                          cleat_value input, cleat_value *output);
CLEAT_API cleat_status cleat_graph_binary(cleat_graph *graph, const cleat_binary_desc *desc,
                                          cleat_value a, cleat_value b, cleat_value *output);
CLEAT_API cleat_status cleat_graph_pad(cleat_graph *graph, const cleat_pad_desc *desc,
                                       cleat_value input, cleat_value *output);
CLEAT_API cleat_status cleat_graph_concat(cleat_graph *graph, const cleat_concat_desc *desc,
                                          const cleat_value *inputs, int input_count,
                                          cleat_value *output);
CLEAT_API cleat_status cleat_graph_reshape(cleat_graph *graph, const cleat_reshape_desc *desc,
                                           cleat_value input, cleat_value *output);
CLEAT_API cleat_status cleat_graph_resize(cleat_graph *graph, const cleat_resize_desc *desc,
                                          cleat_value input, cleat_value *output);
CLEAT_API cleat_status cleat_graph_unary(cleat_graph *graph, const cleat_unary_desc *desc,
                                         cleat_value input, cleat_value *output);
CLEAT_API cleat_status cleat_graph_reduce(cleat_graph *graph, const cleat_reduce_desc *desc,
                                          cleat_value input, cleat_value *output);
CLEAT_API cleat_status cleat_graph_transpose(cleat_graph *graph, const cleat_transpose_desc *desc,
                                             cleat_value input, cleat_value *output);
CLEAT_API cleat_status cleat_graph_slice(cleat_graph *graph, const cleat_slice_desc *desc,
                                         cleat_value input, cleat_value *output);
CLEAT_API cleat_status cleat_graph_broadcast(cleat_graph *graph, const cleat_broadcast_desc *desc,
                                             cleat_value input, cleat_value *output);

CLEAT_API cleat_status cleat_graph_convert(cleat_graph *graph, const cleat_convert_desc *desc,
                                           cleat_value input, cleat_value *output);
CLEAT_API cleat_status cleat_graph_select(cleat_graph *graph, const cleat_select_desc *desc,
                                          cleat_value condition, cleat_value a, cleat_value b,
                                          cleat_value *output);
CLEAT_API cleat_status cleat_graph_gather(cleat_graph *graph, const cleat_gather_desc *desc,
                                          cleat_value input, cleat_value indices,
                                          cleat_value *output);
CLEAT_API cleat_status cleat_graph_arg_reduce(cleat_graph *graph, const cleat_arg_reduce_desc *desc,
                                              cleat_value input, cleat_value *output);
CLEAT_API cleat_status cleat_graph_cumsum(cleat_graph *graph, const cleat_cumsum_desc *desc,
                                          cleat_value input, cleat_value *output);

CLEAT_API cleat_status cleat_graph_transposed_conv2d(cleat_graph *graph,
                                                     const cleat_transposed_conv2d_desc *desc,
                                                     cleat_value input, cleat_value filter,
                                                     cleat_value bias, cleat_value *output);
// In training, the moving values are states, which it updates, or are left out.
CLEAT_API cleat_status cleat_graph_batch_norm(cleat_graph *graph, const cleat_batch_norm_desc *desc,
                                              cleat_value input, cleat_value scale,
                                              cleat_value shift, cleat_value moving_mean,
                                              cleat_value moving_variance, cleat_value *output);
CLEAT_API cleat_status cleat_graph_layer_norm(cleat_graph *graph, const cleat_layer_norm_desc *desc,
                                              cleat_value input, cleat_value scale,
                                              cleat_value shift, cleat_value *output);
CLEAT_API cleat_status cleat_graph_dropout(cleat_graph *graph, const cleat_dropout_desc *desc,
                                           cleat_value input, cleat_value counter,
                                           cleat_value *output);

// Drops what no output needs, folds constants, fuses operators, picks kernels and plans memory.
// The graph is not changed, and may be compiled again or destroyed.
CLEAT_API cleat_status cleat_graph_compile(cleat_context *context, const cleat_graph *graph,
                                           cleat_plan **plan);

// The memory that the graph's plan would take, found without compiling a kernel or allocating on
// the device. With a NULL context it is the figure for the generic family. `memory` starts as
// CLEAT_MEMORY_INFO().
CLEAT_API cleat_status cleat_graph_memory(const cleat_context *context, const cleat_graph *graph,
                                          cleat_memory_info *memory);

#endif
