#include "formats/flatbuffer.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

enum {
    OFFSET_SIZE = 4,
    VTABLE_HEADER_SIZE = 4, // Its own size and the table's, in 16 bits each.
    // Far more sharing than a converter produces.
    VISITS_PER_BYTE = 8,
    SPARE_VISITS = 1 << 20,
};

static void fail(ct_flatbuffer *buffer, const char *object, uint64_t position, const char *flaw) {
    if (!buffer->fault[0])
        snprintf(buffer->fault, sizeof buffer->fault, "%s at byte %llu %s", object,
                 (unsigned long long)position, flaw);
}

// Positions are 64-bit until they have passed this test, so that no sum wraps on a 32-bit host.
static bool holds(ct_flatbuffer *buffer, const char *object, uint64_t position, uint64_t size) {
    if (position > buffer->size || size > buffer->size - position)
        fail(buffer, object, position, "runs past the end");
    return !buffer->fault[0];
}

static uint64_t load_unsigned(const uint8_t *bytes, int size) {
    uint64_t value = 0;
    for (int i = size - 1; i >= 0; i--)
        value = value << 8 | bytes[i];
    return value;
}

static int64_t load_signed(const uint8_t *bytes, int size) {
    int64_t value = bytes[size - 1] < 128 ? bytes[size - 1] : bytes[size - 1] - 256;
    for (int i = size - 2; i >= 0; i--)
        value = value * 256 + bytes[i];
    return value;
}

static float load_float(const uint8_t *bytes) {
    uint32_t bits = (uint32_t)load_unsigned(bytes, sizeof bits);
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

// Where the offset stored at `bytes` leads.
static uint64_t follow(ct_flatbuffer *buffer, const uint8_t *bytes) {
    uint64_t position = (uint64_t)(bytes - buffer->bytes);
    uint64_t offset = load_unsigned(bytes, OFFSET_SIZE);
    if (offset < OFFSET_SIZE)
        fail(buffer, "an offset", position, "points at itself");
    return position + offset;
}

static ct_fb_table table_at(ct_flatbuffer *buffer, uint64_t position) {
    ct_fb_table absent = {.buffer = buffer};
    if (!holds(buffer, "a table", position, OFFSET_SIZE))
        return absent;
    int64_t vtable = (int64_t)position - load_signed(buffer->bytes + position, OFFSET_SIZE);
    if (vtable < 0)
        fail(buffer, "a table", position, "has its field list before the start");
    if (!holds(buffer, "a field list", (uint64_t)vtable, VTABLE_HEADER_SIZE))
        return absent;
    int size = (int)load_unsigned(buffer->bytes + vtable, 2);
    if (size < VTABLE_HEADER_SIZE || size % 2 != 0)
        fail(buffer, "a field list", (uint64_t)vtable, "has an impossible size");
    if (!holds(buffer, "a field list", (uint64_t)vtable, (uint64_t)size))
        return absent;
    return (ct_fb_table){buffer, true, (size - VTABLE_HEADER_SIZE) / 2, (size_t)position,
                         (size_t)vtable};
}

// Fields are held to the buffer's end and not to the table's stated size, which is wrong where a
// builder has shared one field list between tables of different sizes.
static const uint8_t *field_bytes(ct_fb_table table, int field, int size) {
    if (field >= table.field_count)
        return NULL;
    const uint8_t *bytes = table.buffer->bytes;
    uint64_t offset = load_unsigned(bytes + table.vtable + VTABLE_HEADER_SIZE + 2 * field, 2);
    if (offset == 0 || !holds(table.buffer, "a field", table.position + offset, (uint64_t)size))
        return NULL;
    return bytes + table.position + offset;
}

bool ct_fb_has_identifier(const void *bytes, size_t size, const char identifier[4]) {
    return size >= OFFSET_SIZE + 4 && memcmp((const char *)bytes + OFFSET_SIZE, identifier, 4) == 0;
}

ct_fb_table ct_fb_open(ct_flatbuffer *buffer, const void *bytes, size_t size) {
    *buffer = (ct_flatbuffer){bytes, size, (uint64_t)size * VISITS_PER_BYTE + SPARE_VISITS, ""};
    if (!holds(buffer, "the header", 0, OFFSET_SIZE))
        return (ct_fb_table){.buffer = buffer};
    return table_at(buffer, follow(buffer, bytes));
}

bool ct_fb_has(ct_fb_table table, int field) {
    return field_bytes(table, field, 1) != NULL;
}

int64_t ct_fb_signed(ct_fb_table table, int field, int size, int64_t fallback) {
    const uint8_t *bytes = field_bytes(table, field, size);
    return bytes ? load_signed(bytes, size) : fallback;
}

uint64_t ct_fb_unsigned(ct_fb_table table, int field, int size) {
    const uint8_t *bytes = field_bytes(table, field, size);
    return bytes ? load_unsigned(bytes, size) : 0;
}

float ct_fb_float(ct_fb_table table, int field) {
    const uint8_t *bytes = field_bytes(table, field, sizeof(float));
    return bytes ? load_float(bytes) : 0;
}

ct_fb_table ct_fb_child(ct_fb_table table, int field) {
    const uint8_t *bytes = field_bytes(table, field, OFFSET_SIZE);
    if (!bytes)
        return (ct_fb_table){.buffer = table.buffer};
    return table_at(table.buffer, follow(table.buffer, bytes));
}

ct_fb_vector ct_fb_scalars(ct_fb_table table, int field, int item_size) {
    ct_flatbuffer *buffer = table.buffer;
    ct_fb_vector absent = {.buffer = buffer, .item_size = item_size};
    const uint8_t *bytes = field_bytes(table, field, OFFSET_SIZE);
    if (!bytes)
        return absent;
    uint64_t position = follow(buffer, bytes);
    if (!holds(buffer, "an array", position, OFFSET_SIZE))
        return absent;
    uint64_t count = load_unsigned(buffer->bytes + position, OFFSET_SIZE);
    uint64_t size = count * (uint64_t)item_size;
    if (size > INT_MAX)
        fail(buffer, "an array", position, "claims more than 2 GiB");
    if (!holds(buffer, "an array", position, OFFSET_SIZE + size) || !ct_fb_spend(buffer, size))
        return absent;
    return (ct_fb_vector){buffer, buffer->bytes + position + OFFSET_SIZE, (int)count, item_size};
}

ct_fb_vector ct_fb_tables(ct_fb_table table, int field) {
    return ct_fb_scalars(table, field, OFFSET_SIZE);
}

ct_fb_vector ct_fb_string(ct_fb_table table, int field) {
    ct_fb_vector text = ct_fb_scalars(table, field, 1);
    if (text.items) {
        uint64_t start = (uint64_t)(text.items - table.buffer->bytes);
        if (holds(table.buffer, "a string", start, (uint64_t)text.count + 1) &&
            text.items[text.count] != 0)
            fail(table.buffer, "a string", start, "has no terminator");
    }
    return text;
}

int64_t ct_fb_signed_at(ct_fb_vector vector, int index) {
    return load_signed(vector.items + index * vector.item_size, vector.item_size);
}

float ct_fb_float_at(ct_fb_vector vector, int index) {
    return load_float(vector.items + index * vector.item_size);
}

ct_fb_table ct_fb_table_at(ct_fb_vector vector, int index) {
    return table_at(vector.buffer, follow(vector.buffer, vector.items + index * OFFSET_SIZE));
}

const uint8_t *ct_fb_range(ct_flatbuffer *buffer, uint64_t position, uint64_t size) {
    bool sound = holds(buffer, "a block of data", position, size) && ct_fb_spend(buffer, size);
    return sound ? buffer->bytes + position : NULL;
}

bool ct_fb_spend(ct_flatbuffer *buffer, uint64_t bytes) {
    if (bytes <= buffer->allowance)
        buffer->allowance -= bytes;
    else if (!buffer->fault[0])
        snprintf(buffer->fault, sizeof buffer->fault,
                 "the same data is referred to far more often than in any real model");
    return !buffer->fault[0];
}
