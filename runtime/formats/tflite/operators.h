// The lowering tables, and what their functions work with.
//
// A new operator takes a row in operators.c and a function in the lower_*.c file of its family. If
// it has options, their place in the file is a row in options.c.
#ifndef CT_FORMATS_TFLITE_OPERATORS_H
#define CT_FORMATS_TFLITE_OPERATORS_H

#include "base/arena.h"
#include "formats/tflite/allowance.h"
#include "formats/tflite/network.h"

#include <cleat/graph.h>

#include <limits.h>

// What an operand may be: a set of types, and flags.
typedef unsigned ct_tflite_operand;
enum {
    CT_TFLITE_FLOAT32 = 1 << 0,
    CT_TFLITE_FLOAT16 = 1 << 1, // A constant's value in the graph is float32.
    CT_TFLITE_QUANTISED_UINT8 = 1 << 2,
    CT_TFLITE_QUANTISED_INT8 = 1 << 3,
    CT_TFLITE_QUANTISED_INT16 = 1 << 4,
    CT_TFLITE_QUANTISED_INT32 = 1 << 5,
    CT_TFLITE_QUANTISED_INT64 = 1 << 6,
    CT_TFLITE_UINT8 = 1 << 7, // Plain integers have no scale, or a scale of 0.
    CT_TFLITE_INT8 = 1 << 8,
    CT_TFLITE_INT16 = 1 << 9,
    CT_TFLITE_INT32 = 1 << 10,
    CT_TFLITE_INT64 = 1 << 11,
    CT_TFLITE_BOOL = 1 << 12,
    CT_TFLITE_COMPLEX64 = 1 << 13, // In the graph it is float32, with an added last axis of 2.

    // One of the rule's `types`, and the same one for all operands that have this flag.
    CT_TFLITE_DATA = 1 << 16,
    // Its elements are needed to build the graph, as a shape's are. The step has them in the
    // tensor's `data`, also where other operators compute them, and has no value for it.
    CT_TFLITE_KNOWN = 1 << 17,
    // A constant may have a scale for each channel. Where a DEQUANTIZE makes the operand from a
    // constant, the tensor is float32 but the value is still the quantised one.
    CT_TFLITE_WEIGHTS = 1 << 18,
    // TFLite takes its elements as they are, so the value has the first result's quantisation.
    CT_TFLITE_RAW = 1 << 19,
    // Must be a variable tensor. The function of a signature that has one updates any variable by
    // replacing its entry in `inputs`.
    CT_TFLITE_UPDATED = 1 << 20,

    CT_TFLITE_QUANTISED =
        CT_TFLITE_QUANTISED_UINT8 | CT_TFLITE_QUANTISED_INT8 | CT_TFLITE_QUANTISED_INT16,
    CT_TFLITE_INDICES = CT_TFLITE_INT32 | CT_TFLITE_INT64,
    CT_TFLITE_SIZES = CT_TFLITE_INDICES | CT_TFLITE_KNOWN,
};

enum {
    // As a signature's `most_inputs`, of which none may then be left out, or as its `outputs`.
    CT_TFLITE_MANY = INT_MAX,
    CT_TFLITE_SLOTS = 24,
};

typedef struct ct_tflite_signature {
    int required_inputs, most_inputs, outputs; // The first `required_inputs` are never absent.
    ct_tflite_operand results;
    ct_tflite_operand operands[CT_TFLITE_SLOTS]; // The last one given holds for all later inputs.
} ct_tflite_signature;

// One operator on its way into the graph. Its operands are known to fit its signature.
typedef struct ct_tflite_step {
    cleat_graph *graph;
    ct_arena *arena; // Lasts as long as the graph, which may borrow constants from it.
    ct_tflite_allowance *allowance;
    const char *name;
    const ct_tflite_options *options;
    int variant; // From the table's row.
    // Both have at least CT_TFLITE_SLOTS entries. Inputs that are left out, trailing ones too, are
    // NULL and CLEAT_NO_VALUE.
    const ct_tflite_tensor **tensors;
    cleat_value *inputs;
    int input_count;
    // The outputs as they are declared. The walk converts each value to its type and quantisation.
    const ct_tflite_tensor **results;
    cleat_value *outputs;
    int output_count;
    const ct_tflite_tensor **intermediates; // Unchecked, and NULL where left out.
    int intermediate_count;
} ct_tflite_step;

// Sets the step's outputs. Messages leave out the operator, and the status says what is at fault:
// - CLEAT_ERROR_UNSUPPORTED: Cleat. The message is a phrase for the list of what it lacks.
// - CLEAT_ERROR_FILE: the operator, whatever the sizes of the model's inputs.
// - CLEAT_ERROR_ARGUMENT: the shapes, or a known operand's elements, which may follow from them.
typedef cleat_status ct_tflite_lowering(const ct_tflite_step *step);

typedef struct ct_tflite_rule {
    ct_tflite_lowering *lower;
    const ct_tflite_signature *signature;
    ct_tflite_operand types; // Those of its data, which docs/operators.md lists.
    int variant;             // Tells apart the operators that share a function.
    const char *notes;       // For docs/operators.md: its limits, in sentences, or NULL.
} ct_tflite_rule;

typedef struct ct_tflite_special_rule {
    int code;
    const char *custom_name; // With CT_TFLITE_CUSTOM.
    ct_tflite_rule rule;
} ct_tflite_special_rule;

// The table in special_operators.c. It ends with a row that has no function.
extern const ct_tflite_special_rule ct_tflite_special_rules[];

// Looks in both tables, and gives NULL for an operator that is in neither. Only CT_TFLITE_CUSTOM
// needs the name.
const ct_tflite_rule *ct_tflite_find_rule(int code, const char *name);
ct_tflite_operand ct_tflite_operand_kind(const ct_tflite_signature *signature, int input);
// The one type that the tensor has, or 0 if no operator takes it.
ct_tflite_operand ct_tflite_type_of(const ct_tflite_tensor *tensor);

// lower_elementwise.c
ct_tflite_lowering ct_tflite_activation, ct_tflite_clamp_to_one, ct_tflite_leaky_relu,
    ct_tflite_gelu, ct_tflite_unary, ct_tflite_absolute, ct_tflite_binary, ct_tflite_compare,
    ct_tflite_add_n, ct_tflite_same_numbers, ct_tflite_cast;
// lower_normalisation.c
ct_tflite_lowering ct_tflite_softmax, ct_tflite_l2_normalisation, ct_tflite_local_response;
// lower_indexing.c
ct_tflite_lowering ct_tflite_select, ct_tflite_gather, ct_tflite_gather_nd,
    ct_tflite_embedding_lookup, ct_tflite_one_hot, ct_tflite_update_slice;
// lower_weighted.c
ct_tflite_lowering ct_tflite_conv, ct_tflite_depthwise_conv, ct_tflite_fully_connected,
    ct_tflite_batch_matmul;
// lower_transposed.c
ct_tflite_lowering ct_tflite_transpose_conv;
// lower_reduction.c
ct_tflite_lowering ct_tflite_reduce, ct_tflite_arg_reduce, ct_tflite_cumsum;
// lower_sampling.c
ct_tflite_lowering ct_tflite_max_pool, ct_tflite_average_pool, ct_tflite_l2_pool, ct_tflite_resize;
// lower_layout.c
ct_tflite_lowering ct_tflite_concatenation, ct_tflite_pad, ct_tflite_reshape, ct_tflite_squeeze,
    ct_tflite_expand_dims, ct_tflite_pack, ct_tflite_transpose, ct_tflite_broadcast_to,
    ct_tflite_tile, ct_tflite_fill, ct_tflite_zeros_like;
// lower_slicing.c
ct_tflite_lowering ct_tflite_slice, ct_tflite_split, ct_tflite_split_v, ct_tflite_unpack,
    ct_tflite_reverse, ct_tflite_mirror_pad;
// lower_strided_slice.c
ct_tflite_lowering ct_tflite_strided_slice;
// lower_blocks.c
ct_tflite_lowering ct_tflite_depth_to_space, ct_tflite_space_to_depth, ct_tflite_space_to_batch,
    ct_tflite_batch_to_space;
// lower_sizes.c
ct_tflite_lowering ct_tflite_shape, ct_tflite_rank, ct_tflite_broadcast_args, ct_tflite_range;

#endif
