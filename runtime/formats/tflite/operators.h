// The lowering table, and what its functions work with.
//
// A new operator takes a row in operators.c and a function in the lower_*.c file of its family. If
// it has options, their place in the file is a row in options.c.
#ifndef CT_FORMATS_TFLITE_OPERATORS_H
#define CT_FORMATS_TFLITE_OPERATORS_H

#include "base/error.h"
#include "formats/tflite/network.h"

#include <cleat/graph.h>

#include <limits.h>

typedef enum ct_tflite_operand {
    CT_TFLITE_FLOATS,            // float32, constant or not.
    CT_TFLITE_CONSTANT_HALVES,   // float16, whose value in the graph is float32.
    CT_TFLITE_CONSTANT_INTEGERS, // int32 or int64, such as a shape, with no value in the graph.
} ct_tflite_operand;

// As a signature's `most_inputs`, of which none may then be left out, or as its `outputs`.
enum { CT_TFLITE_MANY = INT_MAX };

typedef struct ct_tflite_signature {
    int required_inputs, most_inputs, outputs;
    ct_tflite_operand operands[4]; // Further inputs, and all outputs, are CT_TFLITE_FLOATS.
} ct_tflite_signature;

// One operator on its way into the graph. Its operands are known to fit its signature.
typedef struct ct_tflite_step {
    cleat_graph *graph;
    const char *name;
    const ct_tflite_options *options;
    int variant; // From the table's row.
    // Optional inputs that are left out, trailing ones too, are NULL and CLEAT_NO_VALUE.
    const ct_tflite_tensor **tensors;
    cleat_value *inputs;
    int input_count;
    cleat_value *outputs;
    int output_count;
} ct_tflite_step;

// Sets the step's outputs. Messages leave out the operator, and the status says what is at fault:
// - CLEAT_ERROR_UNSUPPORTED: Cleat. The message is a phrase for the list of what it lacks.
// - CLEAT_ERROR_FILE: the operator, whatever the sizes of the model's inputs.
// - CLEAT_ERROR_ARGUMENT: the shapes.
typedef cleat_status ct_tflite_lowering(const ct_tflite_step *step);

typedef struct ct_tflite_rule {
    ct_tflite_lowering *lower;
    const ct_tflite_signature *signature;
    int variant; // Tells apart the operators that share a function.
} ct_tflite_rule;

// NULL for an operator that is not implemented.
const ct_tflite_rule *ct_tflite_find_rule(int code);
ct_tflite_operand ct_tflite_operand_kind(const ct_tflite_signature *signature, int input);

// lower_elementwise.c
ct_tflite_lowering ct_tflite_activation, ct_tflite_clamp_to_one, ct_tflite_leaky_relu,
    ct_tflite_gelu, ct_tflite_softmax, ct_tflite_unary, ct_tflite_binary, ct_tflite_add_n,
    ct_tflite_dequantize;
// lower_weighted.c
ct_tflite_lowering ct_tflite_conv, ct_tflite_depthwise_conv, ct_tflite_fully_connected,
    ct_tflite_batch_matmul;
// lower_transposed.c
ct_tflite_lowering ct_tflite_transpose_conv;
// lower_reduction.c
ct_tflite_lowering ct_tflite_reduce;
// lower_sampling.c
ct_tflite_lowering ct_tflite_pool, ct_tflite_resize;
// lower_layout.c
ct_tflite_lowering ct_tflite_concatenation, ct_tflite_pad, ct_tflite_reshape, ct_tflite_squeeze,
    ct_tflite_expand_dims, ct_tflite_pack, ct_tflite_transpose, ct_tflite_broadcast_to,
    ct_tflite_tile;
// lower_slicing.c
ct_tflite_lowering ct_tflite_slice, ct_tflite_split, ct_tflite_split_v, ct_tflite_unpack,
    ct_tflite_reverse, ct_tflite_mirror_pad;
// lower_strided_slice.c
ct_tflite_lowering ct_tflite_strided_slice;
// lower_blocks.c
ct_tflite_lowering ct_tflite_depth_to_space, ct_tflite_space_to_depth, ct_tflite_space_to_batch,
    ct_tflite_batch_to_space;

#endif
