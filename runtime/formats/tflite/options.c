#include "formats/tflite/options.h"

#include "base/numbers.h"

typedef enum field_type {
    END,
    SKIPPED, // The tensors say the same, or it changes no more than the rounding.
    ENUM,
    INT,
    INT_OR_ONE, // Its default is 1, not 0.
    FLOAT,
    BOOL,
    INTS,
} field_type;

typedef struct option_field {
    field_type type;
    size_t offset; // In ct_tflite_options.
} option_field;

typedef struct option_layout {
    int code;
    int tag;                // In the BuiltinOptions union.
    option_field fields[8]; // In the schema's order.
} option_layout;

// clang-format off
#define FIELD(type, member) {type, offsetof(ct_tflite_options, member)}
#define SKIP(name) {SKIPPED, 0}
#define ACTIVATION FIELD(ENUM, activation)
#define STEPPING FIELD(ENUM, padding), FIELD(INT, stride[1]), FIELD(INT, stride[0])
#define DILATION FIELD(INT_OR_ONE, dilation[1]), FIELD(INT_OR_ONE, dilation[0])
#define POOLING STEPPING, FIELD(INT, window[1]), FIELD(INT, window[0]), ACTIVATION
#define ASYMMETRY FIELD(BOOL, asymmetric_inputs)
#define CLIPPING FIELD(FLOAT, cell_clip), FIELD(FLOAT, projection_clip)
#define SAMPLING FIELD(BOOL, align_corners), FIELD(BOOL, half_pixel_centers)

// An operator that is not here takes no options.
static const option_layout layouts[] = {
    {CT_TFLITE_ADD, 11, {ACTIVATION, SKIP(pot_scale_int16)}},
    {CT_TFLITE_ARG_MAX, 40, {SKIP(output_type)}},
    {CT_TFLITE_ARG_MIN, 57, {SKIP(output_type)}},
    {CT_TFLITE_AVERAGE_POOL_2D, 5, {POOLING}},
    {CT_TFLITE_BATCH_MATMUL, 101, {FIELD(BOOL, adjoint[0]), FIELD(BOOL, adjoint[1]),
                                   ASYMMETRY}},
    {CT_TFLITE_CAST, 37, {SKIP(in_data_type), SKIP(out_data_type)}},
    {CT_TFLITE_CONCATENATION, 10, {FIELD(INT, axis), ACTIVATION}},
    {CT_TFLITE_CONV_2D, 1, {STEPPING, ACTIVATION, DILATION, SKIP(quantized_bias_type)}},
    {CT_TFLITE_CUMSUM, 102, {FIELD(BOOL, exclusive), FIELD(BOOL, reverse)}},
    // The multiplier follows from the shapes, and some converters wrote it wrongly.
    {CT_TFLITE_DEPTHWISE_CONV_2D, 2, {STEPPING, SKIP(depth_multiplier), ACTIVATION, DILATION}},
    {CT_TFLITE_DEPTH_TO_SPACE, 94, {FIELD(INT, block_size)}},
    {CT_TFLITE_DIV, 29, {ACTIVATION}},
    {CT_TFLITE_FULLY_CONNECTED, 8, {ACTIVATION, FIELD(ENUM, weights_format), FIELD(BOOL, keep_dims),
                                    ASYMMETRY, SKIP(quantized_bias_type)}},
    {CT_TFLITE_GATHER, 23, {FIELD(INT, axis), FIELD(INT, batch_dims)}},
    {CT_TFLITE_GELU, 116, {FIELD(BOOL, approximate)}},
    {CT_TFLITE_L2_NORMALIZATION, 12, {ACTIVATION}},
    {CT_TFLITE_L2_POOL_2D, 5, {POOLING}},
    {CT_TFLITE_LEAKY_RELU, 75, {FIELD(FLOAT, alpha)}},
    {CT_TFLITE_LOCAL_RESPONSE_NORMALIZATION, 13, {FIELD(INT, radius), FIELD(FLOAT, bias),
                                                  FIELD(FLOAT, alpha), FIELD(FLOAT, beta)}},
    {CT_TFLITE_LSTM, 14, {ACTIVATION, CLIPPING, FIELD(ENUM, lstm_kernel), ASYMMETRY}},
    {CT_TFLITE_MAX_POOL_2D, 5, {POOLING}},
    {CT_TFLITE_MEAN, 27, {FIELD(BOOL, keep_dims)}},
    {CT_TFLITE_MIRROR_PAD, 77, {FIELD(ENUM, mirror_mode)}},
    {CT_TFLITE_MUL, 21, {ACTIVATION}},
    {CT_TFLITE_ONE_HOT, 61, {FIELD(INT, axis)}},
    {CT_TFLITE_PACK, 59, {FIELD(INT, parts), FIELD(INT, axis)}},
    {CT_TFLITE_REDUCE_ALL, 27, {FIELD(BOOL, keep_dims)}},
    {CT_TFLITE_REDUCE_ANY, 27, {FIELD(BOOL, keep_dims)}},
    {CT_TFLITE_REDUCE_MAX, 27, {FIELD(BOOL, keep_dims)}},
    {CT_TFLITE_REDUCE_MIN, 27, {FIELD(BOOL, keep_dims)}},
    {CT_TFLITE_REDUCE_PROD, 27, {FIELD(BOOL, keep_dims)}},
    {CT_TFLITE_RESHAPE, 17, {FIELD(INTS, dims)}},
    {CT_TFLITE_RESIZE_BILINEAR, 15, {SKIP(new_height), SKIP(new_width), SAMPLING}},
    {CT_TFLITE_RESIZE_NEAREST_NEIGHBOR, 74, {SAMPLING}},
    {CT_TFLITE_SHAPE, 55, {SKIP(out_type)}},
    {CT_TFLITE_SOFTMAX, 9, {FIELD(FLOAT, beta)}},
    {CT_TFLITE_SPACE_TO_DEPTH, 19, {FIELD(INT, block_size)}},
    {CT_TFLITE_SPLIT, 35, {FIELD(INT, parts)}},
    {CT_TFLITE_SPLIT_V, 79, {FIELD(INT, parts)}},
    {CT_TFLITE_SQUEEZE, 30, {FIELD(INTS, dims)}},
    {CT_TFLITE_STRIDED_SLICE, 32, {FIELD(INT, begin_mask), FIELD(INT, end_mask),
                                   FIELD(INT, ellipsis_mask), FIELD(INT, new_axis_mask),
                                   FIELD(INT, shrink_axis_mask), FIELD(BOOL, offset)}},
    {CT_TFLITE_SUB, 28, {ACTIVATION, SKIP(pot_scale_int16)}},
    {CT_TFLITE_SUM, 27, {FIELD(BOOL, keep_dims)}},
    {CT_TFLITE_TRANSPOSE_CONV, 49, {STEPPING, ACTIVATION, SKIP(quantized_bias_type)}},
    {CT_TFLITE_UNIDIRECTIONAL_SEQUENCE_LSTM, 71, {ACTIVATION, CLIPPING, FIELD(BOOL, time_major),
                                                  ASYMMETRY, FIELD(BOOL, diagonal_recurrence)}},
    {CT_TFLITE_UNPACK, 64, {FIELD(INT, parts), FIELD(INT, axis)}},
};
// clang-format on

cleat_status ct_tflite_read_ints(ct_arena *arena, ct_fb_table table, int field,
                                 ct_tflite_ints *ints) {
    ct_fb_vector vector = ct_fb_scalars(table, field, 4);
    int *items = CT_NEW(arena, int, vector.count);
    if (!items)
        return CT_NO_MEMORY();
    for (int i = 0; i < vector.count; i++)
        items[i] = (int)ct_fb_signed_at(vector, i);
    *ints = (ct_tflite_ints){items, vector.count};
    return CLEAT_OK;
}

static cleat_status read_field(ct_arena *arena, ct_fb_table table, int field, field_type type,
                               void *member) {
    switch (type) {
    case ENUM:
        *(int *)member = (int)ct_fb_signed(table, field, 1, 0);
        break;
    case INT:
    case INT_OR_ONE:
        *(int *)member = (int)ct_fb_signed(table, field, 4, type == INT_OR_ONE);
        break;
    case FLOAT:
        *(float *)member = ct_fb_float(table, field);
        break;
    case BOOL:
        *(bool *)member = ct_fb_unsigned(table, field, 1) != 0;
        break;
    case INTS:
        return ct_tflite_read_ints(arena, table, field, member);
    case END:
    case SKIPPED:
        break;
    }
    return CLEAT_OK;
}

static const option_layout *find_layout(int code) {
    for (int i = 0; i < CT_COUNT(layouts); i++)
        if (layouts[i].code == code)
            return &layouts[i];
    return NULL;
}

cleat_status ct_tflite_read_options(ct_arena *arena, int tag, ct_fb_table table,
                                    ct_tflite_operator *op) {
    const option_layout *layout = find_layout(op->code);
    if (tag == 0)
        table = (ct_fb_table){.buffer = table.buffer};
    else if (layout && tag != layout->tag)
        return CT_FAIL(CLEAT_ERROR_FILE, "it is %s, but has another operator's options", op->name);
    int field = 0;
    for (; layout && field < CT_COUNT(layout->fields) && layout->fields[field].type != END; field++)
        CT_TRY(read_field(arena, table, field, layout->fields[field].type,
                          (char *)&op->options + layout->fields[field].offset));
    if (ct_fb_spend(table.buffer, (uint64_t)table.field_count))
        for (; field < table.field_count; field++)
            op->options.unknown |= ct_fb_has(table, field);
    return CLEAT_OK;
}
