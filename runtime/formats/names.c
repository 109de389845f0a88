#include "formats/names.h"

#include "base/numbers.h"

#include <string.h>

// The length of the UTF-8 character that `bytes` begins with, or 0 if they begin with none.
static size_t decode(const uint8_t *bytes, size_t size, uint32_t *code) {
    static const uint32_t smallest[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    *code = bytes[0];
    if (*code < 0x80)
        return 1;
    size_t length = *code >= 0xf0 ? 4 : *code >= 0xe0 ? 3 : 2;
    if (*code < 0xc0 || *code >= 0xf8 || length > size)
        return 0;
    *code &= 0x7FU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3FU);
    }
    bool surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code < smallest[length] || *code > 0x10ffff || surrogate ? 0 : length;
}

static bool is_control(uint32_t code) {
    return code < 0x20 || (code >= 0x7f && code <= 0x9f) ||
           (code >= 0x2028 && code <= 0x202e) || // Line separators and direction overrides.
           (code >= 0x2066 && code <= 0x2069);   // Direction isolates.
}

char *ct_plain_name(ct_arena *arena, const uint8_t *bytes, size_t size) {
    size_t room = CT_MIN(size, (size_t)CT_LONGEST_NAME);
    char *name = ct_allocate(arena, room + 1, 1);
    if (!name)
        return NULL;
    for (size_t read = 0, written = 0; read < size;) {
        uint32_t code;
        size_t length = decode(bytes + read, size - read, &code);
        bool plain = length > 0 && !is_control(code);
        size_t kept = plain ? length : 1;
        if (written + kept > room)
            break;
        memcpy(name + written, plain ? (const char *)bytes + read : "?", kept);
        written += kept;
        read += length > 0 ? length : 1;
    }
    return name;
}
