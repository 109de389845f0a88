#include "formats/tflite/reader.h"

#include "base/numbers.h"
#include "formats/names.h"
#include "formats/tflite/allowance.h"
#include "formats/tflite/constants.h"
#include "formats/tflite/options.h"
#include "formats/tflite/sparsity.h"

#include <string.h>

#define DAMAGED(...) CT_FAIL(CLEAT_ERROR_FILE, __VA_ARGS__)

enum {
    SCHEMA_VERSION = 3,
    // Far above any real tensor's. It bounds the work of each look at a shape.
    HIGHEST_RANK = 64,
    MOST_OPERATORS = 1 << 15,
    MOST_TENSORS = 1 << 17,
};

// The schema's fields, table by table.
enum {
    MODEL_VERSION,
    MODEL_CODES,
    MODEL_SUBGRAPHS,
    MODEL_DESCRIPTION,
    MODEL_BUFFERS,
    MODEL_METADATA_BUFFERS,
    MODEL_METADATA,
    MODEL_SIGNATURES,
};
enum { SUBGRAPH_TENSORS, SUBGRAPH_INPUTS, SUBGRAPH_OUTPUTS, SUBGRAPH_OPERATORS, SUBGRAPH_NAME };
enum {
    TENSOR_SHAPE,
    TENSOR_TYPE,
    TENSOR_BUFFER,
    TENSOR_NAME,
    TENSOR_QUANTISATION,
    TENSOR_IS_VARIABLE,
    TENSOR_SPARSITY,
    TENSOR_SIGNATURE,
    TENSOR_EXTERNAL_BUFFER = 10,
};
enum {
    QUANTISATION_MIN,
    QUANTISATION_MAX,
    QUANTISATION_SCALE,
    QUANTISATION_ZERO_POINT,
    QUANTISATION_DETAILS = 5,
    QUANTISATION_AXIS,
};
enum { SPARSITY_ORDER, SPARSITY_BLOCK_MAP, SPARSITY_LEVELS };
enum { LEVEL_FORMAT, LEVEL_DENSE_SIZE, LEVEL_SEGMENTS, LEVEL_INDICES = 4 };
enum { INDEX_VECTOR_VALUES };
enum { BUFFER_DATA, BUFFER_OFFSET, BUFFER_SIZE };
enum { CODE_SMALL_BUILTIN, CODE_CUSTOM, CODE_VERSION, CODE_BUILTIN };
enum {
    OPERATOR_CODE,
    OPERATOR_INPUTS,
    OPERATOR_OUTPUTS,
    OPERATOR_OPTIONS_TAG,
    OPERATOR_OPTIONS,
    OPERATOR_CUSTOM_OPTIONS,
    OPERATOR_INTERMEDIATES = 8,
    OPERATOR_LARGE_OPTIONS_OFFSET,
    OPERATOR_LARGE_OPTIONS_SIZE,
};
enum { METADATA_NAME, METADATA_BUFFER };
enum { SIGNATURE_INPUTS, SIGNATURE_OUTPUTS, SIGNATURE_KEY };
enum { SIGNATURE_TENSOR_NAME };

typedef struct data_buffer {
    const void *data; // NULL if it is empty.
    size_t size;
} data_buffer;

typedef struct operator_code {
    int builtin;
    const char *name;
} operator_code;

typedef struct file_reader {
    ct_arena *arena;
    ct_flatbuffer flatbuffer;
    data_buffer *buffers;
    int buffer_count;
    operator_code *codes;
    int code_count;
    ct_tflite_allowance allowance;
} file_reader;

static const char *read_name(file_reader *reader, ct_fb_table table, int field) {
    ct_fb_vector text = ct_fb_string(table, field);
    return ct_plain_name(reader->arena, text.items, (size_t)text.count);
}

// Bytes that lie in the table, or in a large model after the FlatBuffer.
static data_buffer read_bytes(file_reader *reader, ct_fb_table table, int data_field,
                              int offset_field, int size_field) {
    ct_fb_vector inside = ct_fb_scalars(table, data_field, 1);
    uint64_t offset = ct_fb_unsigned(table, offset_field, 8);
    uint64_t size = ct_fb_unsigned(table, size_field, 8);
    if (offset <= 1 || size == 0) // An offset of 1 is a placeholder.
        return (data_buffer){inside.count > 0 ? inside.items : NULL, (size_t)inside.count};
    const void *data = ct_fb_range(&reader->flatbuffer, offset, size);
    return (data_buffer){data, data ? (size_t)size : 0};
}

static cleat_status read_buffers(file_reader *reader, ct_fb_vector tables) {
    // Buffer 0 means "no data" even in a file that has no buffers.
    reader->buffer_count = CT_MAX(tables.count, 1);
    reader->buffers = CT_NEW(reader->arena, data_buffer, reader->buffer_count);
    if (!reader->buffers)
        return CT_NO_MEMORY();
    for (int i = 0; i < tables.count; i++)
        reader->buffers[i] =
            read_bytes(reader, ct_fb_table_at(tables, i), BUFFER_DATA, BUFFER_OFFSET, BUFFER_SIZE);
    return CLEAT_OK;
}

static cleat_status find_buffer(file_reader *reader, ct_fb_table table, int field,
                                data_buffer **buffer) {
    uint64_t index = ct_fb_unsigned(table, field, 4);
    if (index >= (uint64_t)reader->buffer_count)
        return DAMAGED("it refers to buffer %lu, but there are only %d", (unsigned long)index,
                       reader->buffer_count);
    *buffer = &reader->buffers[index];
    return CLEAT_OK;
}

static cleat_status read_codes(file_reader *reader, ct_fb_vector tables) {
    reader->code_count = tables.count;
    reader->codes = CT_NEW(reader->arena, operator_code, tables.count);
    if (!reader->codes)
        return CT_NO_MEMORY();
    for (int i = 0; i < tables.count; i++) {
        ct_fb_table table = ct_fb_table_at(tables, i);
        operator_code *code = &reader->codes[i];
        // Old files have only the small field, and new ones fill it with at most 127.
        int small = (int)ct_fb_signed(table, CODE_SMALL_BUILTIN, 1, 0);
        int large = (int)ct_fb_signed(table, CODE_BUILTIN, 4, 0);
        // Read only to notice a cut: what each version adds shows in the types and the options.
        ct_fb_signed(table, CODE_VERSION, 4, 1);
        if (small < 0 || large < 0)
            return DAMAGED("operator code %d is negative", i);
        code->builtin = CT_MAX(small, large);
        code->name = ct_tflite_builtin_name(code->builtin);
        if (ct_fb_string(table, CODE_CUSTOM).count > 0 && code->builtin == CT_TFLITE_CUSTOM)
            code->name = read_name(reader, table, CODE_CUSTOM);
        else if (!code->name)
            code->name = ct_format(reader->arena, "BUILTIN_%d", code->builtin);
        if (!code->name)
            return CT_NO_MEMORY();
    }
    return CLEAT_OK;
}

static cleat_status read_channels(file_reader *reader, int axis, ct_fb_vector scales,
                                  ct_fb_vector zero_points, ct_tflite_tensor *tensor) {
    // Some converters gave a bias the axis of its filter.
    if (tensor->shape.count == 1)
        axis = 0;
    if (axis < 0 || axis >= tensor->shape.count || tensor->shape.items[axis] != scales.count)
        return DAMAGED("it has %d scales, but not as many channels on axis %d", scales.count, axis);
    if (zero_points.count > 1 && zero_points.count != scales.count)
        return DAMAGED("it has %d scales, but %d zero points", scales.count, zero_points.count);
    float *each_scale = CT_NEW(reader->arena, float, scales.count);
    int *each_zero = CT_NEW(reader->arena, int, scales.count);
    if (!each_scale || !each_zero)
        return CT_NO_MEMORY();
    for (int i = 0; i < scales.count; i++) {
        int64_t zero = zero_points.count > 1 ? ct_fb_signed_at(zero_points, i) : tensor->zero_point;
        if (zero < INT32_MIN || zero > INT32_MAX)
            return DAMAGED("the zero point of its channel %d is %lld", i, (long long)zero);
        each_scale[i] = ct_fb_float_at(scales, i);
        each_zero[i] = (int)zero;
    }
    tensor->channel_count = scales.count;
    tensor->channel_axis = axis;
    tensor->scales = each_scale;
    tensor->zero_points = each_zero;
    return CLEAT_OK;
}

static cleat_status read_quantisation(file_reader *reader, ct_fb_table table,
                                      ct_tflite_tensor *tensor) {
    ct_fb_scalars(table, QUANTISATION_MIN, 4);
    ct_fb_scalars(table, QUANTISATION_MAX, 4);
    ct_fb_vector scales = ct_fb_scalars(table, QUANTISATION_SCALE, 4);
    ct_fb_vector zero_points = ct_fb_scalars(table, QUANTISATION_ZERO_POINT, 8);
    bool detailed = ct_fb_child(table, QUANTISATION_DETAILS).present;
    int axis = (int)ct_fb_signed(table, QUANTISATION_AXIS, 4, 0);
    // Converters leave ranges from training on float tensors, where they have no effect.
    if (tensor->dtype == CLEAT_FLOAT32 || tensor->dtype == CLEAT_FLOAT16)
        return CLEAT_OK;
    tensor->quantised = scales.count > 0;
    tensor->blockwise = detailed;
    tensor->scale = scales.count > 0 ? ct_fb_float_at(scales, 0) : 0;
    tensor->zero_point = zero_points.count > 0 ? ct_fb_signed_at(zero_points, 0) : 0;
    return scales.count > 1 ? read_channels(reader, axis, scales, zero_points, tensor) : CLEAT_OK;
}

// A union of vectors of int32, uint16 and uint8, whose tag is the field `tag`.
static cleat_status read_index_vector(file_reader *reader, ct_fb_table level, int tag,
                                      ct_tflite_ints *ints) {
    uint64_t kind = ct_fb_unsigned(level, tag, 1);
    if (kind < 1 || kind > 3)
        return DAMAGED("its sparse form lacks segments or indices");
    int width = 8 >> kind;
    ct_fb_vector vector = ct_fb_scalars(ct_fb_child(level, tag + 1), INDEX_VECTOR_VALUES, width);
    int *items = CT_NEW(reader->arena, int, vector.count);
    if (!items)
        return CT_NO_MEMORY();
    for (int i = 0; i < vector.count; i++) {
        items[i] = (int)ct_fb_signed_at(vector, i);
        if (width < 4 && items[i] < 0)
            items[i] += 1 << 8 * width;
    }
    *ints = (ct_tflite_ints){items, vector.count};
    return CLEAT_OK;
}

static cleat_status read_level(file_reader *reader, ct_fb_table table, ct_tflite_level *level) {
    uint64_t format = ct_fb_unsigned(table, LEVEL_FORMAT, 1);
    if (format > 1)
        return DAMAGED("its sparse form has a level of the unknown format %d", (int)format);
    level->compressed = format == 1;
    level->dense_size = (int)ct_fb_signed(table, LEVEL_DENSE_SIZE, 4, 0);
    if (!level->compressed)
        return CLEAT_OK;
    CT_TRY(read_index_vector(reader, table, LEVEL_SEGMENTS, &level->segments));
    return read_index_vector(reader, table, LEVEL_INDICES, &level->indices);
}

// A tensor that Cleat cannot hold stays sparse.
static cleat_status expand(file_reader *reader, ct_fb_table table, const data_buffer *buffer,
                           ct_tflite_tensor *tensor) {
    ct_fb_vector tables = ct_fb_tables(table, SPARSITY_LEVELS);
    ct_tflite_level *levels = CT_NEW(reader->arena, ct_tflite_level, tables.count);
    if (!levels)
        return CT_NO_MEMORY();
    ct_tflite_sparsity sparsity = {.levels = levels, .level_count = tables.count};
    CT_TRY(ct_tflite_read_ints(reader->arena, table, SPARSITY_ORDER, &sparsity.traversal_order));
    CT_TRY(ct_tflite_read_ints(reader->arena, table, SPARSITY_BLOCK_MAP, &sparsity.block_map));
    for (int i = 0; i < tables.count; i++)
        CT_TRY(read_level(reader, ct_fb_table_at(tables, i), &levels[i]));
    tensor->sparse = true;
    tensor->data = buffer->data;
    if (!ct_tflite_may_expand(&reader->allowance, ct_tflite_elements(tensor),
                              cleat_dtype_size(tensor->dtype)))
        return CLEAT_OK;
    return ct_tflite_densify(reader->arena, &sparsity, buffer->size, tensor);
}

static cleat_status check_size(const data_buffer *buffer, int64_t needed,
                               const ct_tflite_tensor *tensor) {
    if ((uint64_t)needed != buffer->size)
        return DAMAGED("its shape needs %lld bytes of %s, but its buffer has %zu",
                       (long long)needed, tensor->type_name, buffer->size);
    return CLEAT_OK;
}

static cleat_status attach_int4(file_reader *reader, const data_buffer *buffer,
                                ct_tflite_tensor *tensor) {
    int64_t count = ct_tflite_elements(tensor);
    CT_TRY(check_size(buffer, count / 2 + count % 2, tensor));
    if (!ct_fb_spend(&reader->flatbuffer, buffer->size))
        return CLEAT_ERROR_FILE;
    return ct_tflite_unpack_int4(reader->arena, buffer->data, tensor);
}

static cleat_status attach_data(file_reader *reader, data_buffer *buffer,
                                ct_tflite_tensor *tensor) {
    size_t element_size = tensor->is_complex ? 2 * sizeof(float) : cleat_dtype_size(tensor->dtype);
    if (buffer->data && element_size > 0) {
        CT_TRY(check_size(buffer,
                          ct_saturating_product(ct_tflite_elements(tensor), (int64_t)element_size),
                          tensor));
        if ((uintptr_t)buffer->data % element_size != 0)
            buffer->data = ct_duplicate(reader->arena, buffer->data, buffer->size, 1);
        if (!buffer->data)
            return CT_NO_MEMORY();
        // Each such tensor may get a float32 copy, however many share the buffer.
        if (tensor->dtype == CLEAT_FLOAT16 || tensor->channel_count > 1)
            ct_fb_spend(&reader->flatbuffer, buffer->size);
    }
    tensor->data = buffer->data;
    return CLEAT_OK;
}

static cleat_status read_tensor(file_reader *reader, ct_fb_table table, ct_tflite_tensor *tensor) {
    int type = (int)ct_fb_unsigned(table, TENSOR_TYPE, 1);
    ct_tflite_set_type(tensor, type);
    tensor->name = read_name(reader, table, TENSOR_NAME);
    if (!tensor->name)
        return CT_NO_MEMORY();
    CT_TRY(ct_tflite_read_ints(reader->arena, table, TENSOR_SHAPE, &tensor->shape));
    CT_TRY(ct_tflite_read_ints(reader->arena, table, TENSOR_SIGNATURE, &tensor->signature));
    if (tensor->shape.count > HIGHEST_RANK)
        return DAMAGED("it has %d dimensions", tensor->shape.count);
    for (int axis = 0; axis < tensor->shape.count; axis++)
        if (tensor->shape.items[axis] < 0)
            return DAMAGED("its size on axis %d is %d", axis, tensor->shape.items[axis]);
    CT_TRY(read_quantisation(reader, ct_fb_child(table, TENSOR_QUANTISATION), tensor));
    tensor->variable = ct_fb_unsigned(table, TENSOR_IS_VARIABLE, 1) != 0;
    tensor->external = ct_fb_unsigned(table, TENSOR_EXTERNAL_BUFFER, 4) != 0;
    data_buffer *buffer;
    CT_TRY(find_buffer(reader, table, TENSOR_BUFFER, &buffer));
    ct_fb_table sparsity = ct_fb_child(table, TENSOR_SPARSITY);
    if (sparsity.present)
        return expand(reader, sparsity, buffer, tensor);
    if (type == CT_TFLITE_TYPE_INT4 && buffer->data)
        return attach_int4(reader, buffer, tensor);
    return attach_data(reader, buffer, tensor);
}

static cleat_status read_indices(file_reader *reader, ct_fb_table table, int field, int lowest,
                                 int tensor_count, ct_tflite_ints *indices) {
    CT_TRY(ct_tflite_read_ints(reader->arena, table, field, indices));
    for (int i = 0; i < indices->count; i++)
        if (indices->items[i] < lowest || indices->items[i] >= tensor_count)
            return DAMAGED("it refers to tensor %d, but there are only %d", indices->items[i],
                           tensor_count);
    return CLEAT_OK;
}

static cleat_status read_operator(file_reader *reader, ct_fb_table table, int tensor_count,
                                  ct_tflite_operator *op) {
    uint64_t code = ct_fb_unsigned(table, OPERATOR_CODE, 4);
    if (code >= (uint64_t)reader->code_count)
        return DAMAGED("it refers to operator code %lu, but there are only %d", (unsigned long)code,
                       reader->code_count);
    op->code = reader->codes[code].builtin;
    op->name = reader->codes[code].name;
    CT_TRY(
        read_indices(reader, table, OPERATOR_INPUTS, CT_TFLITE_ABSENT, tensor_count, &op->inputs));
    CT_TRY(read_indices(reader, table, OPERATOR_OUTPUTS, CT_TFLITE_ABSENT, tensor_count,
                        &op->outputs));
    CT_TRY(read_indices(reader, table, OPERATOR_INTERMEDIATES, CT_TFLITE_ABSENT, tensor_count,
                        &op->intermediates));
    data_buffer custom = read_bytes(reader, table, OPERATOR_CUSTOM_OPTIONS,
                                    OPERATOR_LARGE_OPTIONS_OFFSET, OPERATOR_LARGE_OPTIONS_SIZE);
    op->options.custom = custom.data;
    op->options.custom_size = custom.size;
    return ct_tflite_read_options(reader->arena,
                                  (int)ct_fb_unsigned(table, OPERATOR_OPTIONS_TAG, 1),
                                  ct_fb_child(table, OPERATOR_OPTIONS), op);
}

static cleat_status inside(const char *part, int index, cleat_status status) {
    if (status != CLEAT_ERROR_FILE)
        return status;
    return DAMAGED("%s %d: %s", part, index, cleat_last_error());
}

static cleat_status read_subgraph(file_reader *reader, ct_fb_table table,
                                  ct_tflite_network *network) {
    ct_fb_vector tensor_tables = ct_fb_tables(table, SUBGRAPH_TENSORS);
    ct_fb_vector operator_tables = ct_fb_tables(table, SUBGRAPH_OPERATORS);
    int tensor_count = tensor_tables.count, operator_count = operator_tables.count;
    if (operator_count > MOST_OPERATORS || tensor_count > MOST_TENSORS)
        return DAMAGED("it has %d operators and %d tensors, and the limits are %d and %d",
                       operator_count, tensor_count, MOST_OPERATORS, MOST_TENSORS);
    // A real tensor or operator takes at least this much of the file, and ten times as much memory.
    if (!ct_fb_spend(&reader->flatbuffer, 16 * ((uint64_t)tensor_count + (uint64_t)operator_count)))
        return CLEAT_ERROR_FILE;
    ct_tflite_tensor *tensors = CT_NEW(reader->arena, ct_tflite_tensor, tensor_count);
    ct_tflite_operator *operators = CT_NEW(reader->arena, ct_tflite_operator, operator_count);
    if (!tensors || !operators)
        return CT_NO_MEMORY();
    *network = (ct_tflite_network){.tensors = tensors,
                                   .tensor_count = tensor_count,
                                   .operators = operators,
                                   .operator_count = operator_count};
    for (int i = 0; i < tensor_count; i++)
        CT_TRY(inside("tensor", i,
                      read_tensor(reader, ct_fb_table_at(tensor_tables, i), &tensors[i])));
    for (int i = 0; i < operator_count; i++)
        CT_TRY(inside("operator", i,
                      read_operator(reader, ct_fb_table_at(operator_tables, i), tensor_count,
                                    &operators[i])));
    ct_fb_string(table, SUBGRAPH_NAME);
    CT_TRY(read_indices(reader, table, SUBGRAPH_INPUTS, 0, tensor_count, &network->inputs));
    return read_indices(reader, table, SUBGRAPH_OUTPUTS, 0, tensor_count, &network->outputs);
}

static cleat_status read_metadata(file_reader *reader, ct_fb_table entry, ct_tflite_file *file) {
    static const char wanted[] = "TFLITE_METADATA";
    ct_fb_vector name = ct_fb_string(entry, METADATA_NAME);
    data_buffer *buffer;
    CT_TRY(find_buffer(reader, entry, METADATA_BUFFER, &buffer));
    if (name.count == sizeof wanted - 1 && memcmp(name.items, wanted, sizeof wanted - 1) == 0) {
        file->metadata = buffer->data;
        file->metadata_size = buffer->size;
    }
    return CLEAT_OK;
}

// Any part may be the last in the file, so a cut shows only if the unused ones are visited too.
static void visit_unused_parts(ct_fb_table model) {
    ct_fb_string(model, MODEL_DESCRIPTION);
    ct_fb_scalars(model, MODEL_METADATA_BUFFERS, 4);
    ct_fb_vector signatures = ct_fb_tables(model, MODEL_SIGNATURES);
    for (int i = 0; i < signatures.count; i++) {
        ct_fb_table signature = ct_fb_table_at(signatures, i);
        ct_fb_string(signature, SIGNATURE_KEY);
        for (int field = SIGNATURE_INPUTS; field <= SIGNATURE_OUTPUTS; field++) {
            ct_fb_vector tensors = ct_fb_tables(signature, field);
            for (int j = 0; j < tensors.count; j++)
                ct_fb_string(ct_fb_table_at(tensors, j), SIGNATURE_TENSOR_NAME);
        }
    }
}

static cleat_status read_model(file_reader *reader, ct_fb_table model, ct_tflite_file *file) {
    uint64_t version = ct_fb_unsigned(model, MODEL_VERSION, 4);
    if (version != SCHEMA_VERSION)
        return DAMAGED("its schema version is %lu, but TFLite and Cleat read version %d",
                       (unsigned long)version, SCHEMA_VERSION);
    CT_TRY(read_buffers(reader, ct_fb_tables(model, MODEL_BUFFERS)));
    CT_TRY(read_codes(reader, ct_fb_tables(model, MODEL_CODES)));
    ct_fb_vector subgraphs = ct_fb_tables(model, MODEL_SUBGRAPHS);
    if (subgraphs.count == 0)
        return DAMAGED("it has no subgraph");
    for (int i = 0; i < subgraphs.count; i++) {
        ct_tflite_network other;
        CT_TRY(inside(
            "subgraph", i,
            read_subgraph(reader, ct_fb_table_at(subgraphs, i), i == 0 ? &file->network : &other)));
    }
    ct_fb_vector metadata = ct_fb_tables(model, MODEL_METADATA);
    for (int i = 0; i < metadata.count; i++)
        CT_TRY(inside("metadata", i, read_metadata(reader, ct_fb_table_at(metadata, i), file)));
    visit_unused_parts(model);
    if (file->network.outputs.count == 0)
        return DAMAGED("it has no outputs");
    if (subgraphs.count > 1)
        ct_log(CLEAT_LOG_WARNING, "the model has %d subgraphs, and Cleat uses only the first",
               subgraphs.count);
    return CLEAT_OK;
}

cleat_status ct_tflite_read(ct_arena *arena, const void *bytes, size_t size, ct_tflite_file *file) {
    *file = (ct_tflite_file){0};
    file_reader reader = {.arena = arena, .allowance = ct_tflite_full_allowance(size)};
    cleat_status status = read_model(&reader, ct_fb_open(&reader.flatbuffer, bytes, size), file);
    file->network.stored_bytes = size;
    // After a fault everything reads as absent, so any other complaint is only its echo.
    if (reader.flatbuffer.fault[0])
        return DAMAGED("it is truncated or damaged: it has %zu bytes, and %s", size,
                       reader.flatbuffer.fault);
    return status;
}
