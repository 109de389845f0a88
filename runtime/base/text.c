#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static int lower(char c) {
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static bool starts_with(const char *text, const char *start) {
    for (; *start; text++, start++)
        if (lower(*text) != lower(*start))
            return false;
    return true;
}

bool ct_equal_ignoring_case(const char *a, const char *b) {
    return strlen(a) == strlen(b) && starts_with(a, b);
}

bool ct_contains_ignoring_case(const char *text, const char *part) {
    for (; *text; text++)
        if (starts_with(text, part))
            return true;
    return *part == '\0';
}

void ct_append(char *buffer, size_t size, const char *format, ...) {
    size_t used = strlen(buffer);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(buffer + used, size - used, format, arguments);
    va_end(arguments);
}

uint64_t ct_hash(uint64_t hash, const void *data, size_t size) {
    const unsigned char *bytes = data;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ bytes[i]) * UINT64_C(0x100000001b3);
    return hash;
}
