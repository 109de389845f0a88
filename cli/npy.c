// A .npy file is the magic string, two version bytes, the header's length, the header, which is a
// Python dictionary with the keys descr, fortran_order and shape, and the elements.
#include "npy.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define MAGIC "\x93NUMPY"
enum { VERSION_AT = 6, LENGTH_AT = 8, MAX_HEADER = 1 << 16, DATA_ALIGNMENT = 64 };

static const char *const type_codes[] = {
    [CLEAT_FLOAT32] = "f4", [CLEAT_FLOAT16] = "f2", [CLEAT_INT32] = "i4", [CLEAT_UINT8] = "u1",
    [CLEAT_INT8] = "i1",    [CLEAT_INT16] = "i2",   [CLEAT_INT64] = "i8", [CLEAT_BOOL] = "b1",
};

typedef struct npy_header {
    char type[16]; // Without the byte order, as "f4".
    bool swapped;  // The byte order is not the host's.
    bool fortran_order;
    cleat_shape shape; // Its rank may be past the limit.
    size_t data_start;
} npy_header;

host_array host_array_create(cleat_dtype dtype, const cleat_shape *shape) {
    void *data = tool_allocate((size_t)cleat_shape_elements(shape), cleat_dtype_size(dtype));
    return (host_array){dtype, *shape, data};
}

size_t host_array_bytes(const host_array *array) {
    return (size_t)cleat_shape_elements(&array->shape) * cleat_dtype_size(array->dtype);
}

static char host_byte_order(void) {
    const uint16_t one = 1;
    return file_number(&one, 2, false) == 1 ? '<' : '>';
}

bool npy_recognise(const file_reader *file) {
    return file_starts_with(file, MAGIC);
}

// The text of the value under `key`, or "".
static const char *find_value(const char *dictionary, const char *key) {
    for (const char *found = strstr(dictionary, key); found; found = strstr(found, key)) {
        found += strlen(key);
        found += strspn(found, "'\" ");
        if (*found == ':')
            return found + 1 + strspn(found + 1, " ");
    }
    return strchr(dictionary, '\0');
}

static bool parse_type(const char *value, npy_header *header) {
    if (*value == '[') {
        snprintf(header->type, sizeof header->type, "structured");
        return true;
    }
    if (*value != '\'' && *value != '"')
        return false;
    value++;
    header->swapped = (*value == '<' || *value == '>') && *value != host_byte_order();
    value += strspn(value, "<>|=");
    snprintf(header->type, sizeof header->type, "%.*s", (int)strcspn(value, "'\""), value);
    return true;
}

static bool parse_shape(const char *value, cleat_shape *shape) {
    if (*value != '(')
        return false;
    for (value += 1 + strspn(value + 1, " "); *value != ')'; shape->rank++) {
        char *end = NULL;
        long long size = strtoll(value, &end, 10);
        if (end == value || size < 0)
            return false;
        if (shape->rank < CLEAT_MAX_RANK)
            shape->dims[shape->rank] = size > INT_MAX ? INT_MAX : (int)size;
        value = end + strspn(end, "L, "); // Python 2 ends long integers with an L.
    }
    return true;
}

static tool_status check_length(const file_reader *file, uint64_t length, uint64_t needed) {
    if (length < needed)
        return tool_fail(TOOL_BAD_INPUT,
                         "%s is cut short: it has %llu bytes and needs at least %llu. Save or copy "
                         "it again",
                         file->path, (unsigned long long)length, (unsigned long long)needed);
    return TOOL_OK;
}

static tool_status read_exactly(file_reader *file, uint64_t size) {
    TOOL_TRY(file_read_to(file, size > SIZE_MAX ? SIZE_MAX : (size_t)size));
    return check_length(file, file->contents.length, size);
}

static tool_status fail_damaged(const file_reader *file) {
    return tool_fail(TOOL_BAD_INPUT, "%s has a damaged .npy header: save it again with numpy.save",
                     file->path);
}

static tool_status read_header(file_reader *file, npy_header *header) {
    TOOL_TRY(read_exactly(file, LENGTH_AT + 4));
    int version = (unsigned char)file->contents.bytes[VERSION_AT];
    if (version < 1 || version > 3)
        return tool_fail(TOOL_BAD_INPUT, "%s is a .npy file of version %d, and Cleat reads 1 to 3",
                         file->path, version);
    int length_bytes = version == 1 ? 2 : 4;
    uint32_t length = file_number(file->contents.bytes + LENGTH_AT, length_bytes, false);
    if (length > MAX_HEADER)
        return fail_damaged(file);
    header->data_start = LENGTH_AT + (size_t)length_bytes + length;
    TOOL_TRY(read_exactly(file, header->data_start));

    tool_text dictionary = {0};
    tool_append_bytes(&dictionary, file->contents.bytes + LENGTH_AT + length_bytes, length);
    const char *order = find_value(dictionary.bytes, "fortran_order");
    header->fortran_order = strncmp(order, "True", 4) == 0;
    bool parsed = (header->fortran_order || strncmp(order, "False", 5) == 0) &&
                  parse_type(find_value(dictionary.bytes, "descr"), header) &&
                  parse_shape(find_value(dictionary.bytes, "shape"), &header->shape);
    tool_text_free(&dictionary);
    return parsed ? TOOL_OK : fail_damaged(file);
}

static const char *type_name(const char *code) {
    for (int dtype = 0; dtype < TOOL_COUNT(type_codes); dtype++)
        if (strcmp(code, type_codes[dtype]) == 0)
            return cleat_dtype_name((cleat_dtype)dtype);
    return strcmp(code, "f8") == 0 ? "float64" : code;
}

// Where the row-major array's element `index` lies in a column-major one.
static size_t fortran_position(const cleat_shape *shape, size_t index) {
    size_t position = 0;
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        size_t size = (size_t)shape->dims[axis];
        position = position * size + index % size;
        index /= size;
    }
    return position;
}

static void convert(const npy_header *header, const char *stored, size_t stored_size,
                    host_array *array) {
    size_t size = cleat_dtype_size(array->dtype);
    size_t count = (size_t)cleat_shape_elements(&array->shape);
    if (!header->fortran_order && !header->swapped && size == stored_size) {
        memcpy(array->data, stored, count * size);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        size_t position = header->fortran_order ? fortran_position(&array->shape, i) : i;
        const char *source = stored + position * stored_size;
        union {
            char bytes[sizeof(double)];
            double wide;
        } element = {{0}};
        for (size_t byte = 0; byte < stored_size; byte++)
            element.bytes[byte] = source[header->swapped ? stored_size - 1 - byte : byte];
        if (size == stored_size)
            memcpy((char *)array->data + i * size, element.bytes, size);
        else
            ((float *)array->data)[i] = (float)element.wide;
    }
}

tool_status npy_read(file_reader *file, cleat_dtype dtype, host_array *array) {
    npy_header header = {0};
    TOOL_TRY(read_header(file, &header));
    const char *wanted = cleat_dtype_name(dtype);
    bool narrowed = dtype == CLEAT_FLOAT32 && strcmp(header.type, "f8") == 0;
    if (!narrowed && (!cleat_dtype_size(dtype) || strcmp(type_name(header.type), wanted) != 0))
        return tool_fail(TOOL_BAD_INPUT,
                         "%s holds %s values, but the model takes %s: scale them as the model "
                         "expects, and save array.astype('%s')",
                         file->path, type_name(header.type), wanted, wanted);
    int64_t count = header.shape.rank > CLEAT_MAX_RANK ? -1 : cleat_shape_elements(&header.shape);
    if (count < 0 || (uint64_t)count * cleat_dtype_size(dtype) > CLEAT_MAX_TENSOR_BYTES)
        return tool_fail(TOOL_BAD_INPUT,
                         "%s holds too large an array: a tensor has at most %d axes and %s, and "
                         "fewer than 2^31 elements",
                         file->path, CLEAT_MAX_RANK, tool_bytes_text(CLEAT_MAX_TENSOR_BYTES).text);

    size_t stored_size = narrowed ? sizeof(double) : cleat_dtype_size(dtype);
    uint64_t end = header.data_start + (uint64_t)count * stored_size;
    if (file->size >= 0)
        TOOL_TRY(check_length(file, (uint64_t)file->size, end));
    *array = host_array_create(dtype, &header.shape); // Before the long read, in case it fails.
    TOOL_TRY(read_exactly(file, end));
    TOOL_TRY(file_read_to(file, (size_t)end + 1));
    if (file->contents.length > end)
        tool_note("warning: %s goes on after its %s array, and the rest is not used", file->path,
                  tool_shape_text(&header.shape).text);
    convert(&header, file->contents.bytes + header.data_start, stored_size, array);
    return TOOL_OK;
}

tool_status npy_write(const char *path, const host_array *array) {
    tool_text header = {0};
    tool_append_bytes(&header, MAGIC "\1\0\0\0", LENGTH_AT + 2);
    tool_append(&header, "{'descr': '%c%s', 'fortran_order': False, 'shape': (", host_byte_order(),
                type_codes[array->dtype]);
    for (int axis = 0; axis < array->shape.rank; axis++)
        tool_append(&header, "%d, ", array->shape.dims[axis]);
    tool_append(&header, ")}");
    tool_append(&header, "%*s\n", (int)(DATA_ALIGNMENT - 1 - header.length % DATA_ALIGNMENT), "");
    size_t length = header.length - (LENGTH_AT + 2);
    header.bytes[LENGTH_AT] = (char)(length & 0xFF);
    header.bytes[LENGTH_AT + 1] = (char)(length >> 8);

    tool_status status = TOOL_OK;
    if (!file_write(path, &header, array->data, host_array_bytes(array)))
        status = tool_fail(TOOL_FAILED, "cannot write %s: %s", path, strerror(errno));
    tool_text_free(&header);
    return status;
}
