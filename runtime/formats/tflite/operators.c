#include "formats/tflite/operators.h"

#include "base/numbers.h"

#define FLOATS CT_TFLITE_FLOATS
#define HALVES CT_TFLITE_CONSTANT_HALVES
#define INTEGERS CT_TFLITE_CONSTANT_INTEGERS

static const ct_tflite_signature unary = {1, 1, 1, {FLOATS}};
static const ct_tflite_signature binary = {2, 2, 1, {FLOATS, FLOATS}};
static const ct_tflite_signature variadic = {1, CT_TFLITE_MANY, 1, {FLOATS}};
static const ct_tflite_signature weighted = {2, 3, 1, {FLOATS, FLOATS, FLOATS}};
static const ct_tflite_signature transposed = {3, 4, 1, {INTEGERS, FLOATS, FLOATS, FLOATS}};
static const ct_tflite_signature with_integers = {2, 2, 1, {FLOATS, INTEGERS}};
static const ct_tflite_signature with_optional_integers = {1, 2, 1, {FLOATS, INTEGERS}};
static const ct_tflite_signature padded = {2, 3, 1, {FLOATS, INTEGERS, FLOATS}};
static const ct_tflite_signature with_two_lists = {3, 3, 1, {FLOATS, INTEGERS, INTEGERS}};
static const ct_tflite_signature strided = {4, 4, 1, {FLOATS, INTEGERS, INTEGERS, INTEGERS}};
static const ct_tflite_signature unpacking = {1, 1, CT_TFLITE_MANY, {FLOATS}};
static const ct_tflite_signature even_split = {2, 2, CT_TFLITE_MANY, {INTEGERS, FLOATS}};
static const ct_tflite_signature sized_split = {3, 3, CT_TFLITE_MANY, {FLOATS, INTEGERS, INTEGERS}};
static const ct_tflite_signature widening = {1, 1, 1, {HALVES}};

static const ct_tflite_rule rules[CT_TFLITE_BUILTIN_COUNT] = {
    [CT_TFLITE_ABS] = {ct_tflite_unary, &unary, CLEAT_ABS},
    [CT_TFLITE_ADD] = {ct_tflite_binary, &binary, CLEAT_ADD},
    [CT_TFLITE_ADD_N] = {ct_tflite_add_n, &variadic, 0},
    [CT_TFLITE_AVERAGE_POOL_2D] = {ct_tflite_pool, &unary, CLEAT_POOL_AVERAGE},
    [CT_TFLITE_BATCH_MATMUL] = {ct_tflite_batch_matmul, &binary, 0},
    [CT_TFLITE_BATCH_TO_SPACE_ND] = {ct_tflite_batch_to_space, &with_two_lists, 0},
    [CT_TFLITE_BROADCAST_TO] = {ct_tflite_broadcast_to, &with_integers, 0},
    [CT_TFLITE_CEIL] = {ct_tflite_unary, &unary, CLEAT_CEIL},
    [CT_TFLITE_CONCATENATION] = {ct_tflite_concatenation, &variadic, 0},
    [CT_TFLITE_CONV_2D] = {ct_tflite_conv, &weighted, 0},
    [CT_TFLITE_COS] = {ct_tflite_unary, &unary, CLEAT_COS},
    [CT_TFLITE_DEPTHWISE_CONV_2D] = {ct_tflite_depthwise_conv, &weighted, 0},
    [CT_TFLITE_DEPTH_TO_SPACE] = {ct_tflite_depth_to_space, &unary, 0},
    [CT_TFLITE_DEQUANTIZE] = {ct_tflite_dequantize, &widening, 0},
    [CT_TFLITE_DIV] = {ct_tflite_binary, &binary, CLEAT_DIVIDE},
    [CT_TFLITE_ELU] = {ct_tflite_activation, &unary, CLEAT_ELU},
    [CT_TFLITE_EXP] = {ct_tflite_unary, &unary, CLEAT_EXP},
    [CT_TFLITE_EXPAND_DIMS] = {ct_tflite_expand_dims, &with_integers, 0},
    [CT_TFLITE_FLOOR] = {ct_tflite_unary, &unary, CLEAT_FLOOR},
    [CT_TFLITE_FULLY_CONNECTED] = {ct_tflite_fully_connected, &weighted, 0},
    [CT_TFLITE_GELU] = {ct_tflite_gelu, &unary, 0},
    [CT_TFLITE_HARD_SWISH] = {ct_tflite_activation, &unary, CLEAT_HARD_SWISH},
    [CT_TFLITE_LEAKY_RELU] = {ct_tflite_leaky_relu, &unary, 0},
    [CT_TFLITE_LOG] = {ct_tflite_unary, &unary, CLEAT_LOG},
    [CT_TFLITE_LOGISTIC] = {ct_tflite_activation, &unary, CLEAT_SIGMOID},
    [CT_TFLITE_MAXIMUM] = {ct_tflite_binary, &binary, CLEAT_MAXIMUM},
    [CT_TFLITE_MAX_POOL_2D] = {ct_tflite_pool, &unary, CLEAT_POOL_MAX},
    [CT_TFLITE_MEAN] = {ct_tflite_reduce, &with_integers, CLEAT_REDUCE_MEAN},
    [CT_TFLITE_MINIMUM] = {ct_tflite_binary, &binary, CLEAT_MINIMUM},
    [CT_TFLITE_MIRROR_PAD] = {ct_tflite_mirror_pad, &with_integers, 0},
    [CT_TFLITE_MUL] = {ct_tflite_binary, &binary, CLEAT_MULTIPLY},
    [CT_TFLITE_NEG] = {ct_tflite_unary, &unary, CLEAT_NEGATE},
    [CT_TFLITE_PACK] = {ct_tflite_pack, &variadic, 0},
    [CT_TFLITE_PAD] = {ct_tflite_pad, &padded, 0},
    [CT_TFLITE_PADV2] = {ct_tflite_pad, &padded, 0},
    [CT_TFLITE_POW] = {ct_tflite_binary, &binary, CLEAT_POWER},
    [CT_TFLITE_PRELU] = {ct_tflite_binary, &binary, CLEAT_PRELU},
    [CT_TFLITE_REDUCE_MAX] = {ct_tflite_reduce, &with_integers, CLEAT_REDUCE_MAX},
    [CT_TFLITE_REDUCE_MIN] = {ct_tflite_reduce, &with_integers, CLEAT_REDUCE_MIN},
    [CT_TFLITE_REDUCE_PROD] = {ct_tflite_reduce, &with_integers, CLEAT_REDUCE_PRODUCT},
    [CT_TFLITE_RELU] = {ct_tflite_activation, &unary, CLEAT_RELU},
    [CT_TFLITE_RELU6] = {ct_tflite_activation, &unary, CLEAT_RELU6},
    [CT_TFLITE_RELU_0_TO_1] = {ct_tflite_clamp_to_one, &unary, 0},
    [CT_TFLITE_RELU_N1_TO_1] = {ct_tflite_clamp_to_one, &unary, -1},
    [CT_TFLITE_RESHAPE] = {ct_tflite_reshape, &with_optional_integers, 0},
    [CT_TFLITE_RESIZE_BILINEAR] = {ct_tflite_resize, &with_integers, CLEAT_BILINEAR},
    [CT_TFLITE_RESIZE_NEAREST_NEIGHBOR] = {ct_tflite_resize, &with_integers, CLEAT_NEAREST},
    [CT_TFLITE_REVERSE_V2] = {ct_tflite_reverse, &with_integers, 0},
    [CT_TFLITE_ROUND] = {ct_tflite_unary, &unary, CLEAT_ROUND},
    [CT_TFLITE_RSQRT] = {ct_tflite_unary, &unary, CLEAT_RSQRT},
    [CT_TFLITE_SIGN] = {ct_tflite_unary, &unary, CLEAT_SIGN},
    [CT_TFLITE_SIN] = {ct_tflite_unary, &unary, CLEAT_SIN},
    [CT_TFLITE_SLICE] = {ct_tflite_slice, &with_two_lists, 0},
    [CT_TFLITE_SOFTMAX] = {ct_tflite_softmax, &unary, 0},
    [CT_TFLITE_SPACE_TO_BATCH_ND] = {ct_tflite_space_to_batch, &with_two_lists, 0},
    [CT_TFLITE_SPACE_TO_DEPTH] = {ct_tflite_space_to_depth, &unary, 0},
    [CT_TFLITE_SPLIT] = {ct_tflite_split, &even_split, 0},
    [CT_TFLITE_SPLIT_V] = {ct_tflite_split_v, &sized_split, 0},
    [CT_TFLITE_SQRT] = {ct_tflite_unary, &unary, CLEAT_SQRT},
    [CT_TFLITE_SQUARE] = {ct_tflite_unary, &unary, CLEAT_SQUARE},
    [CT_TFLITE_SQUARED_DIFFERENCE] = {ct_tflite_binary, &binary, CLEAT_SQUARED_DIFFERENCE},
    [CT_TFLITE_SQUEEZE] = {ct_tflite_squeeze, &unary, 0},
    [CT_TFLITE_STRIDED_SLICE] = {ct_tflite_strided_slice, &strided, 0},
    [CT_TFLITE_SUB] = {ct_tflite_binary, &binary, CLEAT_SUBTRACT},
    [CT_TFLITE_SUM] = {ct_tflite_reduce, &with_integers, CLEAT_REDUCE_SUM},
    [CT_TFLITE_TANH] = {ct_tflite_activation, &unary, CLEAT_TANH},
    [CT_TFLITE_TILE] = {ct_tflite_tile, &with_integers, 0},
    [CT_TFLITE_TRANSPOSE] = {ct_tflite_transpose, &with_integers, 0},
    [CT_TFLITE_TRANSPOSE_CONV] = {ct_tflite_transpose_conv, &transposed, 0},
    [CT_TFLITE_UNPACK] = {ct_tflite_unpack, &unpacking, 0},
};

const ct_tflite_rule *ct_tflite_find_rule(int code) {
    return code < CT_COUNT(rules) && rules[code].lower ? &rules[code] : NULL;
}

ct_tflite_operand ct_tflite_operand_kind(const ct_tflite_signature *signature, int input) {
    return input < CT_COUNT(signature->operands) ? signature->operands[input] : FLOATS;
}
