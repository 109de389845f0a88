// Building strings, and making text from files and drivers safe to print.
#ifndef TOOL_TEXT_H
#define TOOL_TEXT_H

#include <cleat/cleat.h>

#include <stdarg.h>
#include <stdio.h>

#if defined(__MINGW32__)
#define TOOL_PRINTF(string, first) __attribute__((format(__MINGW_PRINTF_FORMAT, string, first)))
#elif defined(__GNUC__)
#define TOOL_PRINTF(string, first) __attribute__((format(printf, string, first)))
#else
#define TOOL_PRINTF(string, first)
#endif

#define TOOL_COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

// A string that grows. It starts as {0}.
typedef struct tool_text {
    char *bytes;
    size_t length, capacity;
} tool_text;

const char *tool_text_string(const tool_text *text); // Never NULL.
void tool_text_free(tool_text *text);
void tool_text_reserve(tool_text *text, size_t length);

void tool_append(tool_text *text, const char *format, ...) TOOL_PRINTF(2, 3);
void tool_append_list(tool_text *text, const char *format, va_list arguments);
void tool_append_bytes(tool_text *text, const void *bytes, size_t count);

// What tool_append_clean lets through. The rest becomes U+FFFD. Characters that reorder or break
// a line count as control characters.
typedef enum tool_cleaning {
    TOOL_JSON,        // For printed JSON: the control characters in its strings are escaped.
    TOOL_PLAIN_LINES, // No control characters but line feeds and tabs.
    TOOL_PLAIN,       // No control characters; white space becomes a space.
} tool_cleaning;

void tool_append_clean(tool_text *text, const char *string, tool_cleaning cleaning);
// As printf, without the control characters that a terminal would obey. With --json it prints
// nothing, so that stdout holds the object alone.
void tool_print(const char *format, ...) TOOL_PRINTF(1, 2);

// The bytes in the UTF-8 character that `string` starts with, or 0 if it is malformed.
int tool_utf8_length(const char *string);

// A short string returned by value. Use it within one statement: puts(tool_shape_text(s).text).
typedef struct tool_phrase {
    char text[96];
} tool_phrase;

tool_phrase tool_shape_text(const cleat_shape *shape); // "[1, 224, 224, 3]"
tool_phrase tool_bytes_text(uint64_t bytes);           // "1.5 MiB"

#endif
