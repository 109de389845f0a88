// Reading FlatBuffers that nobody has verified.
//
// Every read is checked, needs no alignment and works in either byte order. The first fault is
// kept, and from then on tables and vectors read as absent, so callers need only look once, at the
// end. Fields are numbered from 0 in the schema's order; a union takes two, its tag and its table.
#ifndef CT_FORMATS_FLATBUFFER_H
#define CT_FORMATS_FLATBUFFER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct ct_flatbuffer {
    const uint8_t *bytes;
    size_t size;
    // Many offsets may lead to one object, so a small file can describe a vast tree. Each visit to
    // a vector is paid for from this allowance, which is a fixed multiple of the size.
    uint64_t allowance;
    char fault[128]; // Empty while all is well.
} ct_flatbuffer;

// An absent table has every field at its default.
typedef struct ct_fb_table {
    ct_flatbuffer *buffer;
    bool present;
    int field_count; // No field from here on is present.
    size_t position, vtable;
} ct_fb_table;

// An absent vector is empty. Indices must be below `count`.
typedef struct ct_fb_vector {
    ct_flatbuffer *buffer;
    const uint8_t *items;
    int count, item_size;
} ct_fb_vector;

bool ct_fb_has_identifier(const void *bytes, size_t size, const char identifier[4]);
// Sets up `buffer`, which borrows the bytes, and returns its root.
ct_fb_table ct_fb_open(ct_flatbuffer *buffer, const void *bytes, size_t size);

bool ct_fb_has(ct_fb_table table, int field);
// `size` is the field's width in bytes: 1, 2, 4 or 8.
int64_t ct_fb_signed(ct_fb_table table, int field, int size, int64_t fallback);
// The default of these two is 0.
uint64_t ct_fb_unsigned(ct_fb_table table, int field, int size);
float ct_fb_float(ct_fb_table table, int field);

ct_fb_table ct_fb_child(ct_fb_table table, int field);
ct_fb_vector ct_fb_scalars(ct_fb_table table, int field, int item_size);
ct_fb_vector ct_fb_tables(ct_fb_table table, int field);
// The bytes without their terminator. They may be anything, zeros included.
ct_fb_vector ct_fb_string(ct_fb_table table, int field);

int64_t ct_fb_signed_at(ct_fb_vector vector, int index);
float ct_fb_float_at(ct_fb_vector vector, int index);
ct_fb_table ct_fb_table_at(ct_fb_vector vector, int index);

// A range that the schema gives by position from the start, or NULL if it is faulty.
const uint8_t *ct_fb_range(ct_flatbuffer *buffer, uint64_t position, uint64_t size);
// Pays for work of the caller's own that sharing could multiply. False after any fault.
bool ct_fb_spend(ct_flatbuffer *buffer, uint64_t bytes);

#endif
