#include "formats/tflite/reader.h"

#include "base/numbers.h"
#include "formats/names.h"
#include "formats/tflite/options.h"

#include <string.h>

#define DAMAGED(...) CT_FAIL(CLEAT_ERROR_FILE, __VA_ARGS__)

enum {
    SCHEMA_VERSION = 3,
    // Far above any real tensor's. It bounds the work of each look at a shape.
    HIGHEST_RANK = 64,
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
};
enum { BUFFER_DATA, BUFFER_OFFSET, BUFFER_SIZE };
enum { CODE_SMALL_BUILTIN, CODE_CUSTOM, CODE_VERSION, CODE_BUILTIN };
enum {
    OPERATOR_CODE,
    OPERATOR_INPUTS,
    OPERATOR_OUTPUTS,
    OPERATOR_OPTIONS_TAG,
    OPERATOR_OPTIONS,
    OPERATOR_CUSTOM_OPTIONS,
};
enum { METADATA_NAME, METADATA_BUFFER };
enum { SIGNATURE_INPUTS, SIGNATURE_OUTPUTS, SIGNATURE_KEY };
enum { SIGNATURE_TENSOR_NAME };

// By the schema's TensorType.
static const struct {
    const char *name;
    cleat_dtype dtype;
} types[] = {
    {"float32", CLEAT_FLOAT32},
    {"float16", CLEAT_FLOAT16},
    {"int32", CLEAT_INT32},
    {"uint8", CLEAT_UINT8},
    {"int64", CLEAT_INT64},
    {"string", CLEAT_OTHER_DTYPE},
    {"bool", CLEAT_BOOL},
    {"int16", CLEAT_INT16},
    {"complex64", CLEAT_OTHER_DTYPE},
    {"int8", CLEAT_INT8},
    {"float64", CLEAT_OTHER_DTYPE},
    {"complex128", CLEAT_OTHER_DTYPE},
    {"uint64", CLEAT_OTHER_DTYPE},
    {"resource", CLEAT_OTHER_DTYPE},
    {"variant", CLEAT_OTHER_DTYPE},
    {"uint32", CLEAT_OTHER_DTYPE},
    {"uint16", CLEAT_OTHER_DTYPE},
    {"int4", CLEAT_OTHER_DTYPE},
    {"bfloat16", CLEAT_OTHER_DTYPE},
    {"int2", CLEAT_OTHER_DTYPE},
    {"uint4", CLEAT_OTHER_DTYPE},
    {"float8_e4m3fn", CLEAT_OTHER_DTYPE},
    {"float8_e5m2", CLEAT_OTHER_DTYPE},
};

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
} file_reader;

static const char *read_name(file_reader *reader, ct_fb_table table, int field) {
    ct_fb_vector text = ct_fb_string(table, field);
    return ct_plain_name(reader->arena, text.items, (size_t)text.count);
}

static cleat_status read_buffers(file_reader *reader, ct_fb_vector tables) {
    // Buffer 0 means "no data" even in a file that has no buffers.
    reader->buffer_count = CT_MAX(tables.count, 1);
    reader->buffers = CT_NEW(reader->arena, data_buffer, reader->buffer_count);
    if (!reader->buffers)
        return CT_NO_MEMORY();
    for (int i = 0; i < tables.count; i++) {
        ct_fb_table table = ct_fb_table_at(tables, i);
        ct_fb_vector inside = ct_fb_scalars(table, BUFFER_DATA, 1);
        uint64_t offset = ct_fb_unsigned(table, BUFFER_OFFSET, 8);
        uint64_t size = ct_fb_unsigned(table, BUFFER_SIZE, 8);
        // Large models keep their data after the FlatBuffer. An offset of 1 is a placeholder.
        if (offset > 1 && size > 0)
            reader->buffers[i] =
                (data_buffer){ct_fb_range(&reader->flatbuffer, offset, size), (size_t)size};
        else if (inside.count > 0)
            reader->buffers[i] = (data_buffer){inside.items, (size_t)inside.count};
    }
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

static void read_quantisation(ct_fb_table table, ct_tflite_tensor *tensor) {
    ct_fb_scalars(table, QUANTISATION_MIN, 4);
    ct_fb_scalars(table, QUANTISATION_MAX, 4);
    ct_fb_vector scales = ct_fb_scalars(table, QUANTISATION_SCALE, 4);
    ct_fb_vector zero_points = ct_fb_scalars(table, QUANTISATION_ZERO_POINT, 8);
    bool detailed = ct_fb_child(table, QUANTISATION_DETAILS).present;
    // Converters leave ranges from training on float tensors, where they have no effect.
    if (tensor->dtype == CLEAT_FLOAT32 || tensor->dtype == CLEAT_FLOAT16)
        return;
    tensor->quantised = scales.count > 0 || detailed;
    tensor->scale = scales.count > 0 ? ct_fb_float_at(scales, 0) : 0;
    tensor->zero_point = zero_points.count > 0 ? ct_fb_signed_at(zero_points, 0) : 0;
}

static cleat_status attach_data(file_reader *reader, data_buffer *buffer,
                                ct_tflite_tensor *tensor) {
    size_t element_size = cleat_dtype_size(tensor->dtype);
    if (buffer->data && element_size > 0 && !tensor->sparse) {
        int64_t needed = ct_saturating_product(ct_tflite_elements(tensor), (int64_t)element_size);
        if ((uint64_t)needed != buffer->size)
            return DAMAGED("its shape needs %lld bytes of %s, but its buffer has %zu",
                           (long long)needed, tensor->type_name, buffer->size);
        if ((uintptr_t)buffer->data % element_size != 0)
            buffer->data = ct_duplicate(reader->arena, buffer->data, buffer->size, 1);
        if (!buffer->data)
            return CT_NO_MEMORY();
        // Each float16 tensor gets a float32 copy, however many share the buffer.
        if (tensor->dtype == CLEAT_FLOAT16)
            ct_fb_spend(&reader->flatbuffer, buffer->size);
    }
    tensor->data = buffer->data;
    return CLEAT_OK;
}

static cleat_status read_tensor(file_reader *reader, ct_fb_table table, ct_tflite_tensor *tensor) {
    int type = (int)ct_fb_unsigned(table, TENSOR_TYPE, 1);
    bool known = type < CT_COUNT(types);
    tensor->dtype = known ? types[type].dtype : CLEAT_OTHER_DTYPE;
    tensor->type_name = known ? types[type].name : ct_format(reader->arena, "type-%d", type);
    tensor->name = read_name(reader, table, TENSOR_NAME);
    if (!tensor->name || !tensor->type_name)
        return CT_NO_MEMORY();
    CT_TRY(ct_tflite_read_ints(reader->arena, table, TENSOR_SHAPE, &tensor->shape));
    CT_TRY(ct_tflite_read_ints(reader->arena, table, TENSOR_SIGNATURE, &tensor->signature));
    if (tensor->shape.count > HIGHEST_RANK)
        return DAMAGED("it has %d dimensions", tensor->shape.count);
    for (int axis = 0; axis < tensor->shape.count; axis++)
        if (tensor->shape.items[axis] < 0)
            return DAMAGED("its size on axis %d is %d", axis, tensor->shape.items[axis]);
    read_quantisation(ct_fb_child(table, TENSOR_QUANTISATION), tensor);
    tensor->sparse = ct_fb_child(table, TENSOR_SPARSITY).present;
    tensor->variable = ct_fb_unsigned(table, TENSOR_IS_VARIABLE, 1) != 0;
    tensor->external = ct_fb_unsigned(table, TENSOR_EXTERNAL_BUFFER, 4) != 0;
    data_buffer *buffer;
    CT_TRY(find_buffer(reader, table, TENSOR_BUFFER, &buffer));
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
    ct_fb_scalars(table, OPERATOR_CUSTOM_OPTIONS, 1);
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
    file_reader reader = {.arena = arena};
    cleat_status status = read_model(&reader, ct_fb_open(&reader.flatbuffer, bytes, size), file);
    // After a fault everything reads as absent, so any other complaint is only its echo.
    if (reader.flatbuffer.fault[0])
        return DAMAGED("it is truncated or damaged: it has %zu bytes, and %s", size,
                       reader.flatbuffer.fault);
    return status;
}
