#include "formats/tflite/operators.h"

#include "base/numbers.h"

#include <string.h>

enum {
    FLOAT = CT_TFLITE_FLOAT32,
    HALF = CT_TFLITE_FLOAT16,
    BOOL = CT_TFLITE_BOOL,
    QUANTISED = CT_TFLITE_QUANTISED,
    INDICES = CT_TFLITE_INDICES,
    NARROW = CT_TFLITE_UINT8 | CT_TFLITE_INT8 | CT_TFLITE_INT16,
    REALS = FLOAT | QUANTISED,
    PLAIN = FLOAT | NARROW | INDICES,
    NUMBERS = REALS | PLAIN,
    // TFLite has no arithmetic on 8-bit integers without a scale: it aborts, or gives zeros.
    SUMMABLE = REALS | HALF | CT_TFLITE_INT16 | INDICES,
    ANY = NUMBERS | HALF | BOOL | CT_TFLITE_QUANTISED_INT32,
    RESHAPABLE = ANY | CT_TFLITE_COMPLEX64,

    DATA = CT_TFLITE_DATA,
    RAW = CT_TFLITE_DATA | CT_TFLITE_RAW,
    SIZES = CT_TFLITE_SIZES,
    WEIGHTS = REALS | CT_TFLITE_WEIGHTS,
    BIAS =
        FLOAT | INDICES | CT_TFLITE_QUANTISED_INT32 | CT_TFLITE_QUANTISED_INT64 | CT_TFLITE_WEIGHTS,
    MANY = CT_TFLITE_MANY,
};

// clang-format off
static const ct_tflite_signature
    unary = {1, 1, 1, DATA, {DATA}},
    binary = {2, 2, 1, DATA, {DATA}},
    variadic = {1, MANY, 1, DATA, {DATA}},
    rescaling = {1, 1, 1, REALS, {DATA}},
    sloped = {2, 2, 1, DATA, {DATA, REALS & ~CT_TFLITE_QUANTISED_INT16}},
    reducing = {2, 2, 1, DATA, {DATA, SIZES}},
    weighted = {2, 3, 1, REALS, {DATA, WEIGHTS, BIAS}},
    product = {2, 2, 1, REALS, {DATA, WEIGHTS}},
    transposed = {3, 4, 1, DATA, {SIZES, WEIGHTS, DATA, BIAS}},
    moving = {1, 1, 1, DATA, {RAW}},
    picking = {2, 2, 1, DATA, {RAW}},
    with_list = {2, 2, 1, DATA, {RAW, SIZES}},
    with_optional_list = {1, 2, 1, DATA, {RAW, SIZES}},
    with_two_lists = {3, 3, 1, DATA, {RAW, SIZES}},
    with_three_lists = {4, 4, 1, DATA, {RAW, SIZES}},
    padded = {2, 3, 1, DATA, {RAW, SIZES, RAW}},
    unpacking = {1, 1, MANY, DATA, {RAW}},
    even_split = {2, 2, MANY, DATA, {SIZES, RAW}},
    sized_split = {3, 3, MANY, DATA, {RAW, SIZES}},
    comparing = {2, 2, 1, BOOL, {DATA}},
    locating = {2, 2, 1, INDICES, {DATA, SIZES}},
    selecting = {3, 3, 1, DATA, {BOOL, RAW}},
    gathering = {2, 2, 1, DATA, {RAW | CT_TFLITE_WEIGHTS, INDICES | CT_TFLITE_INT16}},
    looking_up = {2, 2, 1, NUMBERS, {INDICES, DATA | CT_TFLITE_WEIGHTS}},
    marking = {4, 4, 1, DATA, {INDICES, SIZES, RAW}},
    updating = {3, 3, 1, DATA, {RAW, RAW, INDICES}},
    filling = {2, 2, 1, DATA, {SIZES, RAW}},
    casting = {1, 1, 1, ANY, {DATA}},
    narrowing = {1, 1, 1, QUANTISED | CT_TFLITE_QUANTISED_INT32, {DATA}},
    expanding = {1, 1, 1, DATA | CT_TFLITE_WEIGHTS, {DATA | CT_TFLITE_WEIGHTS}},
    widening = {1, 1, 1, FLOAT, {DATA | CT_TFLITE_WEIGHTS}},
    measuring = {1, 1, 1, INDICES, {DATA | CT_TFLITE_WEIGHTS}},
    two_shapes = {2, 2, 1, DATA, {DATA | CT_TFLITE_KNOWN}},
    counting = {3, 3, 1, DATA, {DATA | CT_TFLITE_KNOWN}};

static const char
    weights[] = "Weights may be quantised per channel. With float32 data, 8-bit weights give dynamic-range quantisation.",
    bad_indices[] = "An index out of range makes the run fail.",
    image_ranks[] = "Ranks 3 and 4.";

#define RULE(name, function, kinds, data, ...)                                                     \
    [CT_TFLITE_##name] = {.lower = ct_tflite_##function, .signature = &(kinds), .types = (data),   \
                          .variant = __VA_ARGS__}

// Each row has the operator, its function, signature, types and variant, and perhaps notes.
static const ct_tflite_rule rules[CT_TFLITE_BUILTIN_COUNT] = {
    RULE(ABS, absolute, unary, NUMBERS, CLEAT_ABS),
    RULE(ADD, binary, binary, SUMMABLE, CLEAT_ADD),
    RULE(ADD_N, add_n, variadic, FLOAT | INDICES, 0),
    RULE(ARG_MAX, arg_reduce, locating, NUMBERS | BOOL, false),
    RULE(ARG_MIN, arg_reduce, locating, NUMBERS | BOOL, true),
    RULE(ATAN2, binary, binary, FLOAT | HALF, CLEAT_ATAN2),
    RULE(AVERAGE_POOL_2D, average_pool, moving, REALS | NARROW, 0),
    RULE(BATCH_MATMUL, batch_matmul, product, REALS, 0, weights),
    RULE(BATCH_TO_SPACE_ND, batch_to_space, with_two_lists, ANY, 0, image_ranks),
    RULE(BROADCAST_ARGS, broadcast_args, two_shapes, INDICES, 0),
    RULE(BROADCAST_TO, broadcast_to, with_list, ANY, 0),
    RULE(CAST, cast, casting, ANY, 0, "A float32 beyond an integer type's range saturates."),
    RULE(CEIL, unary, unary, FLOAT, CLEAT_CEIL),
    RULE(CONCATENATION, concatenation, variadic, ANY, 0),
    RULE(CONV_2D, conv, weighted, REALS, 0, weights),
    RULE(COS, unary, unary, FLOAT | HALF, CLEAT_COS),
    RULE(CUMSUM, cumsum, reducing, FLOAT | INDICES, 0),
    RULE(DENSIFY, same_numbers, expanding, ANY, 0),
    RULE(DEPTHWISE_CONV_2D, depthwise_conv, weighted, REALS, 0, weights),
    RULE(DEPTH_TO_SPACE, depth_to_space, moving, ANY, 0),
    RULE(DEQUANTIZE, same_numbers, widening, QUANTISED | HALF, 0, "Constants may be quantised per channel."),
    RULE(DIV, binary, binary, REALS | INDICES, CLEAT_DIVIDE),
    RULE(DYNAMIC_UPDATE_SLICE, update_slice, updating, ANY, 0),
    RULE(ELU, activation, unary, REALS, CLEAT_ELU),
    RULE(EMBEDDING_LOOKUP, embedding_lookup, looking_up, NUMBERS, 0, "An 8-bit table may give float32, with a scale for each row."),
    RULE(EQUAL, compare, comparing, NUMBERS | BOOL | HALF, CLEAT_EQUAL),
    RULE(EXP, unary, unary, REALS, CLEAT_EXP),
    RULE(EXPAND_DIMS, expand_dims, with_list, RESHAPABLE, 0),
    RULE(FILL, fill, filling, ANY, 0),
    RULE(FLOOR, unary, unary, FLOAT | HALF, CLEAT_FLOOR),
    RULE(FLOOR_DIV, binary, binary, PLAIN, CLEAT_FLOOR_DIVIDE),
    RULE(FLOOR_MOD, binary, binary, PLAIN, CLEAT_FLOOR_MODULO),
    RULE(FULLY_CONNECTED, fully_connected, weighted, REALS, 0, weights),
    RULE(GATHER, gather, gathering, ANY, 0, bad_indices),
    RULE(GATHER_ND, gather_nd, gathering, ANY, 0, bad_indices),
    RULE(GELU, gelu, unary, REALS | HALF, 0),
    RULE(GREATER, compare, comparing, NUMBERS | HALF, CLEAT_GREATER),
    RULE(GREATER_EQUAL, compare, comparing, NUMBERS | HALF, CLEAT_GREATER_EQUAL),
    RULE(HARD_SWISH, activation, unary, REALS, CLEAT_HARD_SWISH),
    RULE(L2_NORMALIZATION, l2_normalisation, unary, REALS, 0),
    RULE(L2_POOL_2D, l2_pool, unary, FLOAT, 0),
    RULE(LEAKY_RELU, leaky_relu, unary, REALS, 0),
    RULE(LESS, compare, comparing, NUMBERS | HALF, CLEAT_LESS),
    RULE(LESS_EQUAL, compare, comparing, NUMBERS | HALF, CLEAT_LESS_EQUAL),
    RULE(LOCAL_RESPONSE_NORMALIZATION, local_response, unary, FLOAT, 0),
    RULE(LOG, unary, unary, REALS, CLEAT_LOG),
    RULE(LOGICAL_AND, binary, binary, BOOL, CLEAT_AND),
    RULE(LOGICAL_NOT, unary, unary, BOOL, CLEAT_NOT),
    RULE(LOGICAL_OR, binary, binary, BOOL, CLEAT_OR),
    RULE(LOGISTIC, activation, unary, REALS | HALF, CLEAT_SIGMOID),
    RULE(LOG_SOFTMAX, softmax, unary, REALS, true),
    RULE(MAXIMUM, binary, picking, NUMBERS | HALF, CLEAT_MAXIMUM),
    RULE(MAX_POOL_2D, max_pool, moving, REALS | NARROW, 0),
    RULE(MEAN, reduce, reducing, REALS | INDICES, CLEAT_REDUCE_MEAN),
    RULE(MINIMUM, binary, picking, NUMBERS | HALF, CLEAT_MINIMUM),
    RULE(MIRROR_PAD, mirror_pad, with_list, ANY, 0),
    RULE(MUL, binary, binary, SUMMABLE, CLEAT_MULTIPLY),
    RULE(NEG, unary, unary, PLAIN | HALF, CLEAT_NEGATE),
    RULE(NOT_EQUAL, compare, comparing, NUMBERS | BOOL | HALF, CLEAT_NOT_EQUAL),
    RULE(ONE_HOT, one_hot, marking, ANY, 0),
    RULE(PACK, pack, variadic, ANY, 0),
    RULE(PAD, pad, padded, ANY, 0),
    RULE(PADV2, pad, padded, ANY, 0),
    RULE(POW, binary, binary, FLOAT | CT_TFLITE_INT32, CLEAT_POWER),
    RULE(PRELU, binary, sloped, REALS, CLEAT_PRELU, "The slopes of int16 data are int8."),
    RULE(QUANTIZE, same_numbers, narrowing, REALS | CT_TFLITE_QUANTISED_INT32, 0),
    RULE(RANGE, range, counting, FLOAT | INDICES, 0, "Its operands must be known."),
    RULE(RANK, rank, measuring, RESHAPABLE, 0),
    RULE(REDUCE_ALL, reduce, reducing, BOOL, CLEAT_REDUCE_MIN),
    RULE(REDUCE_ANY, reduce, reducing, BOOL, CLEAT_REDUCE_MAX),
    RULE(REDUCE_MAX, reduce, with_list, NUMBERS, CLEAT_REDUCE_MAX),
    RULE(REDUCE_MIN, reduce, with_list, NUMBERS, CLEAT_REDUCE_MIN),
    RULE(REDUCE_PROD, reduce, reducing, PLAIN, CLEAT_REDUCE_PRODUCT),
    RULE(RELU, activation, unary, REALS, CLEAT_RELU),
    RULE(RELU6, activation, unary, REALS, CLEAT_RELU6),
    RULE(RELU_0_TO_1, clamp_to_one, unary, REALS, 0),
    RULE(RELU_N1_TO_1, clamp_to_one, unary, REALS, -1),
    RULE(RESHAPE, reshape, with_optional_list, RESHAPABLE, 0),
    RULE(RESIZE_BILINEAR, resize, with_list, REALS | NARROW, CLEAT_BILINEAR),
    RULE(RESIZE_NEAREST_NEIGHBOR, resize, with_list, ANY, CLEAT_NEAREST),
    RULE(REVERSE_V2, reverse, with_list, ANY, 0),
    RULE(ROUND, unary, unary, FLOAT | HALF, CLEAT_ROUND),
    RULE(RSQRT, unary, unary, REALS, CLEAT_RSQRT),
    RULE(SELECT, select, selecting, ANY, true),
    RULE(SELECT_V2, select, selecting, ANY, false),
    RULE(SHAPE, shape, measuring, RESHAPABLE, 0),
    RULE(SIGN, unary, unary, FLOAT | INDICES, CLEAT_SIGN),
    RULE(SIN, unary, unary, FLOAT | HALF, CLEAT_SIN),
    RULE(SLICE, slice, with_two_lists, ANY, 0),
    RULE(SOFTMAX, softmax, rescaling, REALS, false),
    RULE(SPACE_TO_BATCH_ND, space_to_batch, with_two_lists, ANY, 0, image_ranks),
    RULE(SPACE_TO_DEPTH, space_to_depth, moving, ANY, 0),
    RULE(SPLIT, split, even_split, ANY, 0),
    RULE(SPLIT_V, split_v, sized_split, ANY, 0),
    RULE(SQRT, unary, unary, REALS, CLEAT_SQRT),
    RULE(SQUARE, unary, unary, FLOAT | INDICES, CLEAT_SQUARE),
    RULE(SQUARED_DIFFERENCE, binary, binary, REALS | INDICES, CLEAT_SQUARED_DIFFERENCE),
    RULE(SQUEEZE, squeeze, moving, RESHAPABLE, 0),
    RULE(STRIDED_SLICE, strided_slice, with_three_lists, ANY, 0, "No offset may lead before the first element."),
    RULE(SUB, binary, binary, SUMMABLE, CLEAT_SUBTRACT),
    RULE(SUM, reduce, reducing, REALS | INDICES, CLEAT_REDUCE_SUM),
    RULE(TANH, activation, unary, REALS | HALF, CLEAT_TANH),
    RULE(TILE, tile, with_list, ANY, 0),
    RULE(TRANSPOSE, transpose, with_list, ANY, 0),
    RULE(TRANSPOSE_CONV, transpose_conv, transposed, REALS, 0, weights),
    RULE(UNPACK, unpack, unpacking, ANY, 0),
    RULE(ZEROS_LIKE, zeros_like, unary, PLAIN | BOOL, 0),
};
// clang-format on

const ct_tflite_rule *ct_tflite_find_rule(int code, const char *name) {
    if (code < CT_COUNT(rules) && rules[code].lower)
        return &rules[code];
    for (const ct_tflite_special_rule *row = ct_tflite_special_rules; row->rule.lower; row++)
        if (row->code == code && (code != CT_TFLITE_CUSTOM || strcmp(row->custom_name, name) == 0))
            return &row->rule;
    return NULL;
}

ct_tflite_operand ct_tflite_operand_kind(const ct_tflite_signature *signature, int input) {
    int slot = CT_MIN(input, CT_TFLITE_SLOTS - 1);
    while (slot > 0 && !signature->operands[slot])
        slot--;
    return signature->operands[slot];
}

ct_tflite_operand ct_tflite_type_of(const ct_tflite_tensor *tensor) {
    static const ct_tflite_operand types[][2] = {
        [CLEAT_FLOAT32] = {CT_TFLITE_FLOAT32, CT_TFLITE_FLOAT32},
        [CLEAT_FLOAT16] = {CT_TFLITE_FLOAT16, CT_TFLITE_FLOAT16},
        [CLEAT_INT32] = {CT_TFLITE_INT32, CT_TFLITE_QUANTISED_INT32},
        [CLEAT_UINT8] = {CT_TFLITE_UINT8, CT_TFLITE_QUANTISED_UINT8},
        [CLEAT_INT8] = {CT_TFLITE_INT8, CT_TFLITE_QUANTISED_INT8},
        [CLEAT_INT16] = {CT_TFLITE_INT16, CT_TFLITE_QUANTISED_INT16},
        [CLEAT_INT64] = {CT_TFLITE_INT64, CT_TFLITE_QUANTISED_INT64},
        [CLEAT_BOOL] = {CT_TFLITE_BOOL, CT_TFLITE_BOOL},
    };
    if (tensor->dtype == CLEAT_OTHER_DTYPE)
        return tensor->is_complex ? CT_TFLITE_COMPLEX64 : 0;
    return types[tensor->dtype][ct_tflite_is_quantised(tensor)];
}
