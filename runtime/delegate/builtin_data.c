#include "delegate/builtin_data.h"

#include "base/numbers.h"

#include <limits.h>
#include <string.h>

typedef enum field_type {
    END,
    WORD,         // An int, a float, or an enumeration with the schema's values.
    SKIPPED_WORD, // The tensors say the same.
    FROM_ONE,     // An enumeration whose values are the schema's plus one.
    BOOL,
    DIMS, // Room for MOST_DIMS ints, and then their count.
} field_type;

enum { MOST_DIMS = 8 };

typedef struct data_field {
    field_type type;
    size_t offset; // In ct_tflite_options.
    int release;   // The struct has it from TFLite 2.N on.
    int version;   // Operators of this version or later run only where it does. 0 if none tells.
} data_field;

typedef struct data_layout {
    int code;
    int newest_version;   // A later one may have options that are not here.
    data_field fields[7]; // In the struct's order, up to the last that matters.
} data_layout;

// clang-format off
#define LATE(type, member, release, version) \
    {type, offsetof(ct_tflite_options, member), release, version}
#define FIELD(type, member) LATE(type, member, 0, 0)
#define SKIP(name) {SKIPPED_WORD, 0, 0, 0}
#define NOTHING {END, 0, 0, 0}
#define ACTIVATION FIELD(WORD, activation)
#define STEPPING FIELD(FROM_ONE, padding), FIELD(WORD, stride[1]), FIELD(WORD, stride[0])
#define DILATION FIELD(WORD, dilation[1]), FIELD(WORD, dilation[0])
#define POOLING STEPPING, FIELD(WORD, window[1]), FIELD(WORD, window[0]), ACTIVATION
#define SAMPLING FIELD(BOOL, align_corners), FIELD(BOOL, half_pixel_centers)
#define CELL ACTIVATION, FIELD(WORD, cell_clip), FIELD(WORD, projection_clip)

static const data_layout layouts[] = {
    {CT_TFLITE_ADD, 6, {ACTIVATION}},
    {CT_TFLITE_ARG_MAX, 3, {NOTHING}},
    {CT_TFLITE_ARG_MIN, 3, {NOTHING}},
    {CT_TFLITE_AVERAGE_POOL_2D, 3, {POOLING}},
    {CT_TFLITE_BATCH_MATMUL, 4, {FIELD(BOOL, adjoint[0]), FIELD(BOOL, adjoint[1]),
                                 LATE(BOOL, asymmetric_inputs, 5, 4)}},
    {CT_TFLITE_CAST, 9, {NOTHING}},
    {CT_TFLITE_CONCATENATION, 7, {FIELD(WORD, axis), ACTIVATION}},
    {CT_TFLITE_CONV_2D, 8, {STEPPING, ACTIVATION, DILATION}},
    {CT_TFLITE_CUMSUM, 1, {FIELD(BOOL, exclusive), FIELD(BOOL, reverse)}},
    {CT_TFLITE_DEPTHWISE_CONV_2D, 7, {STEPPING, SKIP(depth_multiplier), ACTIVATION, DILATION}},
    {CT_TFLITE_DEPTH_TO_SPACE, 2, {FIELD(WORD, block_size)}},
    {CT_TFLITE_DIV, 2, {ACTIVATION}},
    {CT_TFLITE_FULLY_CONNECTED, 14, {ACTIVATION, FIELD(WORD, weights_format),
                                     FIELD(BOOL, keep_dims), FIELD(BOOL, asymmetric_inputs)}},
    {CT_TFLITE_GATHER, 8, {FIELD(WORD, axis), LATE(WORD, batch_dims, 5, 0)}},
    {CT_TFLITE_GELU, 3, {FIELD(BOOL, approximate)}},
    {CT_TFLITE_L2_NORMALIZATION, 2, {ACTIVATION}},
    {CT_TFLITE_L2_POOL_2D, 1, {POOLING}},
    {CT_TFLITE_LEAKY_RELU, 2, {FIELD(WORD, alpha)}},
    {CT_TFLITE_LOCAL_RESPONSE_NORMALIZATION, 1, {FIELD(WORD, radius), FIELD(WORD, bias),
                                                 FIELD(WORD, alpha), FIELD(WORD, beta)}},
    {CT_TFLITE_LSTM, 4, {CELL, FIELD(WORD, lstm_kernel), FIELD(BOOL, asymmetric_inputs)}},
    {CT_TFLITE_MAX_POOL_2D, 3, {POOLING}},
    {CT_TFLITE_MEAN, 3, {FIELD(BOOL, keep_dims)}},
    {CT_TFLITE_MIRROR_PAD, 3, {FIELD(FROM_ONE, mirror_mode)}},
    {CT_TFLITE_MUL, 8, {ACTIVATION}},
    {CT_TFLITE_ONE_HOT, 1, {FIELD(WORD, axis)}},
    {CT_TFLITE_PACK, 5, {FIELD(WORD, parts), FIELD(WORD, axis)}},
    {CT_TFLITE_REDUCE_ALL, 1, {FIELD(BOOL, keep_dims)}},
    {CT_TFLITE_REDUCE_ANY, 1, {FIELD(BOOL, keep_dims)}},
    {CT_TFLITE_REDUCE_MAX, 3, {FIELD(BOOL, keep_dims)}},
    {CT_TFLITE_REDUCE_MIN, 3, {FIELD(BOOL, keep_dims)}},
    {CT_TFLITE_REDUCE_PROD, 2, {FIELD(BOOL, keep_dims)}},
    {CT_TFLITE_RESHAPE, 1, {FIELD(DIMS, dims)}},
    {CT_TFLITE_RESIZE_BILINEAR, 4, {SAMPLING}},
    {CT_TFLITE_RESIZE_NEAREST_NEIGHBOR, 4, {SAMPLING}},
    {CT_TFLITE_SHAPE, 1, {NOTHING}},
    {CT_TFLITE_SOFTMAX, 4, {FIELD(WORD, beta)}},
    {CT_TFLITE_SPACE_TO_DEPTH, 2, {FIELD(WORD, block_size)}},
    {CT_TFLITE_SPLIT, 5, {FIELD(WORD, parts)}},
    {CT_TFLITE_SPLIT_V, 3, {FIELD(WORD, parts)}},
    {CT_TFLITE_SQUEEZE, 2, {FIELD(DIMS, dims)}},
    {CT_TFLITE_STRIDED_SLICE, 8, {FIELD(WORD, begin_mask), FIELD(WORD, end_mask),
                                  FIELD(WORD, ellipsis_mask), FIELD(WORD, new_axis_mask),
                                  FIELD(WORD, shrink_axis_mask), LATE(BOOL, offset, 14, 8)}},
    {CT_TFLITE_SUB, 5, {ACTIVATION}},
    {CT_TFLITE_SUM, 2, {FIELD(BOOL, keep_dims)}},
    {CT_TFLITE_TRANSPOSE_CONV, 5, {STEPPING, LATE(WORD, activation, 12, 4)}},
    {CT_TFLITE_UNIDIRECTIONAL_SEQUENCE_LSTM, 4, {CELL, FIELD(BOOL, time_major),
                                                 FIELD(BOOL, asymmetric_inputs),
                                                 LATE(BOOL, diagonal_recurrence, 12, 4)}},
    {CT_TFLITE_UNPACK, 6, {FIELD(WORD, parts), FIELD(WORD, axis)}},
};
// clang-format on

static const data_layout *find_layout(int code) {
    for (int i = 0; i < CT_COUNT(layouts); i++)
        if (layouts[i].code == code)
            return &layouts[i];
    return NULL;
}

static void read_field(const data_field *field, const void *source, ct_tflite_options *options) {
    void *member = (char *)options + field->offset;
    const int *words = source;
    switch (field->type) {
    case WORD:
        memcpy(member, source, sizeof(int));
        break;
    case FROM_ONE:
        *(int *)member = *words - 1;
        options->unknown |= *words == 0;
        break;
    case BOOL:
        *(bool *)member = *(const char *)source != 0;
        break;
    case DIMS:
        *(ct_tflite_ints *)member = (ct_tflite_ints){words, words[MOST_DIMS]};
        break;
    case END:
    case SKIPPED_WORD:
        break;
    }
}

typedef enum presence { PRESENT, UNUSED, IN_DOUBT } presence;

// Converters raise an operator's version when they use a late option, but files written in other
// ways may not. So the version rules an option out only in a release that is known to be old.
static presence find_presence(const ct_release *release, int version, const data_field *field) {
    if (release->earliest >= field->release || (field->version > 0 && version >= field->version))
        return PRESENT;
    if (release->latest < field->release || (field->version > 0 && release->latest != INT_MAX))
        return UNUSED;
    return IN_DOUBT;
}

void ct_read_builtin_data(const ct_release *release, const ct_abi_registration *registration,
                          const void *data, ct_tflite_options *options) {
    if (!data)
        return;
    const data_layout *layout = find_layout(registration->code);
    if (!layout || registration->version > layout->newest_version) {
        options->unknown = true;
        return;
    }
    int64_t position = 0;
    for (int i = 0; i < CT_COUNT(layout->fields) && layout->fields[i].type != END; i++) {
        const data_field *field = &layout->fields[i];
        size_t size = field->type == BOOL ? sizeof(bool) : sizeof(int);
        position = ct_round_up(position, (int64_t)size);
        const char *source = (const char *)data + position;
        position += (int64_t)size;
        presence found = find_presence(release, registration->version, field);
        if (found == PRESENT)
            read_field(field, source, options);
        // Zero means the same whether it is the field or not. Each late field lies within the
        // allocator's rounding of the shorter struct.
        else if (found == IN_DOUBT)
            options->unknown |= memcmp(source, &(int){0}, size) != 0;
    }
}
