#include "text.h"

#include "report.h"

#include <stdlib.h>
#include <string.h>

const char *tool_text_string(const tool_text *text) {
    return text->bytes ? text->bytes : "";
}

void tool_text_free(tool_text *text) {
    free(text->bytes);
    *text = (tool_text){0};
}

void tool_text_reserve(tool_text *text, size_t length) {
    if (length < text->capacity)
        return;
    text->capacity = length + 1;
    text->bytes = tool_reallocate(text->bytes, text->capacity, 1);
    text->bytes[text->length] = '\0';
}

// Lengthens the text by `count` bytes, and returns the first of them.
static char *extend(tool_text *text, size_t count) {
    size_t start = text->length;
    if (start + count >= text->capacity)
        tool_text_reserve(text, start + count + (start + count) / 2 + 64);
    text->length += count;
    text->bytes[text->length] = '\0';
    return text->bytes + start;
}

void tool_append_bytes(tool_text *text, const void *bytes, size_t count) {
    memcpy(extend(text, count), bytes, count);
}

void tool_append_list(tool_text *text, const char *format, va_list arguments) {
    va_list copy;
    va_copy(copy, arguments);
    int length = vsnprintf(NULL, 0, format, copy);
    va_end(copy);
    if (length > 0)
        vsnprintf(extend(text, (size_t)length), (size_t)length + 1, format, arguments);
}

void tool_append(tool_text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    tool_append_list(text, format, arguments);
    va_end(arguments);
}

static int decode_utf8(const char *string, uint32_t *code) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)string;
    *code = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xC0 || bytes[0] >= 0xF8)
        return 0;
    int length = 2 + (bytes[0] >= 0xE0) + (bytes[0] >= 0xF0);
    *code &= 0x7FU >> length;
    for (int i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3FU);
    }
    bool surrogate = *code >= 0xD800 && *code <= 0xDFFF;
    return *code < smallest[length] || *code > 0x10FFFF || surrogate ? 0 : length;
}

int tool_utf8_length(const char *string) {
    uint32_t code;
    return decode_utf8(string, &code);
}

static bool is_control(uint32_t code) {
    bool reorders = (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
    return code < 0x20 || (code >= 0x7F && code < 0xA0) || reorders;
}

void tool_append_clean(tool_text *text, const char *string, tool_cleaning cleaning) {
    while (*string) {
        uint32_t code;
        int length = decode_utf8(string, &code);
        bool layout = *string == '\n' || *string == '\t';
        if (length && (!is_control(code) || (layout && cleaning != TOOL_PLAIN)))
            tool_append_bytes(text, string, (size_t)length);
        else if (length && cleaning == TOOL_JSON)
            tool_append(text, "\\u%04x", (unsigned)code);
        else
            tool_append(text, "%s", layout || *string == '\r' ? " " : "\xEF\xBF\xBD");
        string += length ? length : 1;
    }
}

void tool_print(const char *format, ...) {
    tool_text raw = {0};
    tool_text clean = {0};
    va_list arguments;
    va_start(arguments, format);
    tool_append_list(&raw, format, arguments);
    va_end(arguments);
    tool_append_clean(&clean, tool_text_string(&raw), TOOL_PLAIN_LINES);
    if (!tool_wants_json())
        fputs(tool_text_string(&clean), stdout);
    tool_text_free(&raw);
    tool_text_free(&clean);
}

tool_phrase tool_shape_text(const cleat_shape *shape) {
    tool_phrase phrase = {"["};
    size_t used = 1;
    for (int axis = 0; axis < shape->rank && axis < CLEAT_MAX_RANK; axis++)
        used += (size_t)snprintf(phrase.text + used, sizeof phrase.text - used, "%s%d",
                                 axis ? ", " : "", shape->dims[axis]);
    phrase.text[used] = ']';
    return phrase;
}

tool_phrase tool_bytes_text(uint64_t bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    double amount = (double)bytes;
    int unit = 0;
    for (; amount >= 1024 && unit + 1 < TOOL_COUNT(units); unit++)
        amount /= 1024;
    tool_phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%.*f %s", unit ? 1 : 0, amount, units[unit]);
    return phrase;
}
