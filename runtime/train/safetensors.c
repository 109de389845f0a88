#include "train/safetensors.h"

#include "base/numbers.h"
#include "base/shape.h"

#include <stdlib.h>
#include <string.h>

// Other readers have the same limit.
enum { LENGTH_BYTES = 8, LONGEST_HEADER = 100000000 };

static const char *const dtype_names[] = {
    [CLEAT_FLOAT32] = "F32", [CLEAT_FLOAT16] = "F16", [CLEAT_INT32] = "I32", [CLEAT_UINT8] = "U8",
    [CLEAT_INT8] = "I8",     [CLEAT_INT16] = "I16",   [CLEAT_INT64] = "I64", [CLEAT_BOOL] = "BOOL",
};

// Code points from each of these on take one more byte of UTF-8.
static const uint32_t thresholds[] = {0, 0x80, 0x800, 0x10000, 0x110000};

static bool is_surrogate(uint32_t point) {
    return point >= 0xd800 && point < 0xe000;
}

static bool is_utf8(const char *text) {
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        int more = (*at >= 0xc0) + (*at >= 0xe0) + (*at >= 0xf0);
        uint32_t point = more ? *at & (0x7fU >> (more + 1)) : *at;
        if (*at++ >= 0xf8)
            return false;
        for (int i = 0; i < more; i++) {
            if ((*at & 0xc0) != 0x80)
                return false;
            point = point << 6 | (*at++ & 0x3fU);
        }
        if (point < thresholds[more] || point >= thresholds[more + 1] || is_surrogate(point))
            return false;
    }
    return true;
}

const char *ct_find_metadatum(const ct_safetensors *header, const char *key) {
    for (int i = 0; i < header->metadata.count; i++)
        if (strcmp(header->metadata.items[i].key, key) == 0)
            return header->metadata.items[i].text;
    return NULL;
}

// ---- Reading. The text ends in a zero, which nothing steps over. ----

typedef struct parser {
    ct_arena *arena;
    char *at;
    bool out_of_memory;
} parser;

static bool take(parser *p, char wanted) {
    p->at += strspn(p->at, " \t\r\n");
    bool found = *p->at == wanted;
    p->at += found;
    return found;
}

static bool read_integer(parser *p, uint64_t *value) {
    enum { MOST_DIGITS = 18 };
    p->at += strspn(p->at, " \t\r\n");
    size_t digits = strspn(p->at, "0123456789");
    if (digits == 0 || digits > MOST_DIGITS || (digits > 1 && *p->at == '0'))
        return false;
    *value = strtoull(p->at, &p->at, 10);
    return true;
}

// As in "u00e9".
static bool read_code_unit(parser *p, uint32_t *unit) {
    char digits[5] = "";
    if (*p->at != 'u' || strspn(p->at + 1, "0123456789abcdefABCDEF") < 4)
        return false;
    memcpy(digits, p->at + 1, 4);
    *unit = (uint32_t)strtoul(digits, NULL, 16);
    p->at += 5;
    return true;
}

// Reads what follows a backslash. A lone surrogate comes out as bytes that are not UTF-8.
static bool read_escape(parser *p, char **to) {
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = *p->at ? strchr(letters, *p->at) : NULL;
    if (letter) {
        p->at++;
        *(*to)++ = meanings[letter - letters];
        return true;
    }
    uint32_t point, low;
    if (!read_code_unit(p, &point) || point == 0)
        return false;
    if (point >> 10 == 0xd800 >> 10 && *p->at == '\\') {
        p->at++;
        if (!read_code_unit(p, &low) || low >> 10 != 0xdc00 >> 10)
            return false;
        point = 0x10000 + ((point & 0x3ff) << 10 | (low & 0x3ff));
    }
    int more = (point >= thresholds[1]) + (point >= thresholds[2]) + (point >= thresholds[3]);
    *(*to)++ = (char)((more ? 0xff80U >> more : 0) | point >> 6 * more);
    while (more-- > 0)
        *(*to)++ = (char)(0x80 | (point >> 6 * more & 0x3f));
    return true;
}

// It is decoded where it lies, since it never grows.
static bool read_string(parser *p, const char **text) {
    if (!take(p, '"'))
        return false;
    char *to = p->at;
    *text = to;
    while (*p->at != '"') {
        if ((unsigned char)*p->at < ' ')
            return false;
        char next = *p->at++;
        if (next != '\\')
            *to++ = next;
        else if (!read_escape(p, &to))
            return false;
    }
    p->at++;
    *to = '\0';
    return is_utf8(*text);
}

typedef bool member_reader(parser *p, const char *key, void *into);

static bool read_object(parser *p, member_reader *read_member, void *into) {
    if (!take(p, '{'))
        return false;
    if (take(p, '}'))
        return true;
    do {
        const char *key;
        if (!read_string(p, &key) || !take(p, ':') || !read_member(p, key, into))
            return false;
    } while (take(p, ','));
    return take(p, '}');
}

typedef struct tensor_fields {
    ct_stored_tensor tensor;
    const char *dtype;
    bool has_shape, has_offsets, outsized;
} tensor_fields;

static bool read_shape(parser *p, tensor_fields *fields) {
    cleat_shape *shape = &fields->tensor.shape;
    if (!take(p, '['))
        return false;
    if (take(p, ']'))
        return true;
    do {
        uint64_t size;
        if (!read_integer(p, &size))
            return false;
        fields->outsized |= size > INT32_MAX || shape->rank == CLEAT_MAX_RANK;
        if (!fields->outsized)
            shape->dims[shape->rank++] = (int)size;
    } while (take(p, ','));
    return take(p, ']');
}

static bool read_field(parser *p, const char *key, void *into) {
    tensor_fields *fields = into;
    if (strcmp(key, "dtype") == 0 && !fields->dtype)
        return read_string(p, &fields->dtype);
    if (strcmp(key, "shape") == 0 && !fields->has_shape)
        return fields->has_shape = read_shape(p, fields);
    if (strcmp(key, "data_offsets") != 0 || fields->has_offsets)
        return false;
    fields->has_offsets = true;
    return take(p, '[') && read_integer(p, &fields->tensor.begin) && take(p, ',') &&
           read_integer(p, &fields->tensor.end) && take(p, ']');
}

static bool read_metadatum(parser *p, const char *key, void *into) {
    ct_safetensors *header = into;
    ct_metadatum *added = CT_APPEND(p->arena, &header->metadata);
    p->out_of_memory |= !added;
    if (added)
        added->key = key;
    return added && read_string(p, &added->text);
}

static bool read_entry(parser *p, const char *key, void *into) {
    ct_safetensors *header = into;
    if (strcmp(key, CT_METADATA_KEY) == 0)
        return header->metadata.count == 0 && read_object(p, read_metadatum, header);
    tensor_fields fields = {.tensor = {.name = key, .dtype = CLEAT_OTHER_DTYPE}};
    if (!read_object(p, read_field, &fields) || !fields.dtype || !fields.has_shape ||
        !fields.has_offsets)
        return false;
    for (int dtype = 0; dtype < CT_COUNT(dtype_names) && !fields.outsized; dtype++)
        if (strcmp(fields.dtype, dtype_names[dtype]) == 0)
            fields.tensor.dtype = (cleat_dtype)dtype;
    ct_stored_tensor *added = CT_APPEND(p->arena, &header->tensors);
    p->out_of_memory |= !added;
    if (added)
        *added = fields.tensor;
    return added != NULL;
}

static int compare_places(const void *left, const void *right) {
    const ct_stored_tensor *a = left, *b = right;
    return a->begin != b->begin ? (a->begin > b->begin) - (a->begin < b->begin)
                                : (a->end > b->end) - (a->end < b->end);
}

static bool fills_its_place(const ct_stored_tensor *tensor) {
    int64_t bytes = (int64_t)cleat_dtype_size(tensor->dtype);
    for (int axis = 0; axis < tensor->shape.rank; axis++)
        bytes = ct_saturating_product(bytes, tensor->shape.dims[axis]);
    return tensor->end >= tensor->begin &&
           (tensor->dtype == CLEAT_OTHER_DTYPE || tensor->end - tensor->begin == (uint64_t)bytes);
}

static cleat_status check_places(ct_safetensors *header) {
    ct_stored_tensor *tensors = header->tensors.items;
    if (header->tensors.count > 1)
        qsort(tensors, (size_t)header->tensors.count, sizeof *tensors, compare_places);
    for (int i = 0; i < header->tensors.count; i++) {
        if (!fills_its_place(&tensors[i]))
            return CT_FAIL(CLEAT_ERROR_FILE, "the offsets of \"%s\" do not match its shape",
                           tensors[i].name);
        if (tensors[i].begin != (i > 0 ? tensors[i - 1].end : 0))
            return CT_FAIL(CLEAT_ERROR_FILE, "\"%s\" overlaps another tensor, or follows a gap",
                           tensors[i].name);
    }
    return CLEAT_OK;
}

cleat_status ct_read_safetensors(ct_arena *arena, FILE *file, ct_safetensors *header) {
    *header = (ct_safetensors){0};
    unsigned char start[LENGTH_BYTES] = {0};
    bool started = fread(start, 1, sizeof start, file) == sizeof start;
    uint64_t length = 0;
    for (int i = 0; i < LENGTH_BYTES; i++)
        length |= (uint64_t)start[i] << 8 * i;
    if (!started || length > LONGEST_HEADER)
        return CT_FAIL(CLEAT_ERROR_FILE, "it is not a safetensors file");
    char *text = ct_allocate(arena, (size_t)length + 1, 1);
    if (!text)
        return CT_NO_MEMORY();
    if (fread(text, 1, (size_t)length, file) != length)
        return CT_FAIL(CLEAT_ERROR_FILE, "it is cut short, inside its header");
    parser p = {arena, text, false};
    bool read = read_object(&p, read_entry, header);
    if (p.out_of_memory)
        return CT_NO_MEMORY();
    if (!read || p.at + strspn(p.at, " \t\r\n") != text + length)
        return CT_FAIL(CLEAT_ERROR_FILE, "its header is damaged near byte %ld",
                       (long)(p.at - text) + LENGTH_BYTES);
    return check_places(header);
}

// ---- Writing ----

typedef struct printer {
    FILE *file; // NULL while it only counts.
    uint64_t length;
    const char *garbled; // Text that is not UTF-8, or NULL.
} printer;

static void put(printer *p, const char *text) {
    p->length += strlen(text);
    if (p->file)
        fputs(text, p->file);
}

static void put_integer(printer *p, uint64_t value) {
    char digits[24];
    snprintf(digits, sizeof digits, "%llu", (unsigned long long)value);
    put(p, digits);
}

static void put_string(printer *p, const char *text) {
    if (!is_utf8(text))
        p->garbled = text;
    put(p, "\"");
    for (; *text; text++) {
        char piece[8] = {*text};
        if (*text == '"' || *text == '\\')
            snprintf(piece, sizeof piece, "\\%c", *text);
        else if ((unsigned char)*text < ' ')
            snprintf(piece, sizeof piece, "\\u%04x", (unsigned char)*text);
        put(p, piece);
    }
    put(p, "\"");
}

// Spaces at its end put the tensors on a boundary of 8 bytes.
static void put_header(printer *p, const ct_safetensors *header) {
    put(p, "{\"" CT_METADATA_KEY "\":{");
    for (int i = 0; i < header->metadata.count; i++) {
        put(p, i > 0 ? "," : "");
        put_string(p, header->metadata.items[i].key);
        put(p, ":");
        put_string(p, header->metadata.items[i].text);
    }
    put(p, "}");
    for (int i = 0; i < header->tensors.count; i++) {
        const ct_stored_tensor *tensor = &header->tensors.items[i];
        put(p, ",");
        put_string(p, tensor->name);
        put(p, ":{\"dtype\":");
        put_string(p, dtype_names[tensor->dtype]);
        put(p, ",\"shape\":");
        put(p, CT_SHAPE_TEXT(&tensor->shape));
        put(p, ",\"data_offsets\":[");
        put_integer(p, tensor->begin);
        put(p, ",");
        put_integer(p, tensor->end);
        put(p, "]}");
    }
    put(p, "}");
    while (p->length % 8 != 0)
        put(p, " ");
}

cleat_status ct_write_safetensors(FILE *file, const ct_safetensors *header) {
    printer counter = {0};
    put_header(&counter, header);
    if (counter.garbled)
        return CT_INVALID("the text \"%.100s\" is not UTF-8: convert it", counter.garbled);
    if (counter.length > LONGEST_HEADER)
        return CT_INVALID("the note and the names take more than %d bytes: shorten them",
                          LONGEST_HEADER);
    for (int i = 0; i < LENGTH_BYTES; i++)
        fputc((int)(counter.length >> 8 * i & 0xff), file);
    put_header(&(printer){.file = file}, header);
    return CLEAT_OK;
}
