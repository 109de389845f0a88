// A FlexBuffer is read from its end, and its offsets lead backwards. A value is a slot of its
// parent's width, with a byte elsewhere that holds its type and the width of what it points to.
#include "formats/flexbuffer.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum {
    NOTHING = 0,
    SIGNED = 1,
    UNSIGNED = 2,
    REAL = 3,
    FAR_SIGNED = 6, // These three point to their numbers.
    FAR_UNSIGNED = 7,
    FAR_REAL = 8,
    MAP = 9,
    BOOLEAN = 26,
};

// After a fault, every read gives 0. A position that has wrapped round is a fault like any other.
typedef struct reader {
    const uint8_t *bytes;
    uint64_t size;
    bool damaged;
} reader;

static uint64_t read_bits(reader *from, uint64_t position, uint64_t width) {
    if (width < 1 || width > 8 || position > from->size || width > from->size - position)
        from->damaged = true;
    uint64_t bits = 0;
    for (uint64_t i = 0; i < width && !from->damaged; i++)
        bits |= (uint64_t)from->bytes[position + i] << (8 * i);
    return bits;
}

static uint64_t follow(reader *from, uint64_t slot, uint64_t width) {
    return slot - read_bits(from, slot, width);
}

static uint64_t child_width(uint64_t type_byte) {
    return UINT64_C(1) << (type_byte & 3);
}

static double as_real(reader *from, uint64_t bits, uint64_t width) {
    uint32_t low = (uint32_t)bits;
    float narrow;
    double wide;
    memcpy(&narrow, &low, sizeof narrow);
    memcpy(&wide, &bits, sizeof wide);
    from->damaged |= width < sizeof narrow;
    return width == sizeof wide ? wide : narrow;
}

static ct_flex_result read_number(reader *from, uint64_t slot, uint64_t width, uint64_t type_byte,
                                  double *number) {
    uint64_t type = type_byte >> 2;
    if (type >= FAR_SIGNED && type <= FAR_REAL) {
        slot = follow(from, slot, width);
        width = child_width(type_byte);
        type -= FAR_SIGNED - SIGNED;
    }
    uint64_t bits = read_bits(from, slot, width), sign = UINT64_C(1) << (8 * width - 1) % 64;
    double value = (double)bits;
    if (type == SIGNED && (bits & sign))
        value = -1 - (double)(~bits & (sign - 1));
    else if (type == REAL)
        value = as_real(from, bits, width);
    if (from->damaged)
        return CT_FLEX_DAMAGED;
    if (type == NOTHING)
        return CT_FLEX_ABSENT;
    if (type > REAL && type != BOOLEAN)
        return CT_FLEX_NOT_A_NUMBER;
    *number = value;
    return CT_FLEX_FOUND;
}

static bool spells(reader *from, uint64_t position, const char *key) {
    for (; read_bits(from, position, 1) == (uint8_t)*key; position++, key++)
        if (!*key)
            return true;
    return false;
}

// A map's slots follow the place and width of its keys and their count. Its type bytes come last.
ct_flex_result ct_flex_number(const void *bytes, size_t size, const char *key, double *number) {
    reader from = {bytes, size, false};
    uint64_t root_width = read_bits(&from, from.size - 1, 1);
    uint64_t root_type = read_bits(&from, from.size - 2, 1), width = child_width(root_type);
    uint64_t slots = follow(&from, from.size - 2 - root_width, root_width);
    uint64_t keys = follow(&from, slots - 3 * width, width);
    uint64_t key_width = read_bits(&from, slots - 2 * width, width);
    uint64_t count = read_bits(&from, slots - width, width);
    from.damaged |= root_type >> 2 != MAP || count > from.size;
    for (uint64_t i = 0; i < count && !from.damaged; i++)
        if (spells(&from, follow(&from, keys + i * key_width, key_width), key))
            return read_number(&from, slots + i * width, width,
                               read_bits(&from, slots + count * width + i, 1), number);
    return from.damaged ? CT_FLEX_DAMAGED : CT_FLEX_ABSENT;
}
