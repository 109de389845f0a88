#include "formats/darknet/cfg.h"

#include "formats/names.h"

#include <math.h>
#include <string.h>

// The largest real cfg has some 30 KB, 500 sections and 40 keys in one.
enum { LARGEST_CFG = 1 << 20, MOST_SECTIONS = 4096, MOST_KEYS = 256, LARGEST_NUMBER = 1 << 24 };

#define BAD_LINE(format, ...) CT_FAIL(CLEAT_ERROR_FILE, "line %d: " format, __VA_ARGS__)

// ---- Characters ----

// Takes UTF-8, and the UTF-16 that Windows' editors and shells may save.
typedef struct reader {
    const uint8_t *at, *end;
    int width, low; // Bytes in a unit, and the place of its low one.
} reader;

enum { END = -1 };

static reader start_reading(const uint8_t *bytes, size_t size) {
    if (size >= 2 && bytes[0] + bytes[1] == 0xff + 0xfe)
        return (reader){bytes + 2, bytes + size - size % 2, 2, bytes[0] == 0xfe};
    bool marked = size >= 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0;
    return (reader){bytes + (marked ? 3 : 0), bytes + size, 1, 0};
}

static int peek(const reader *from) {
    if (from->at == from->end)
        return END;
    return from->width == 2 && from->at[!from->low] ? '?' : from->at[from->low];
}

// Every end of a line is '\n', and every blank is ' ', a web page's no-break space too.
static int next(reader *from) {
    int c = peek(from);
    if (c == END)
        return END;
    from->at += from->width;
    bool pair = (c == '\r' && peek(from) == '\n') || (c == 0xc2 && peek(from) == 0xa0);
    if (pair)
        from->at += from->width;
    if (c == '\r')
        return '\n';
    return pair || c == '\t' || c == '\f' || c == '\v' || (c == 0xa0 && from->width == 2) ? ' ' : c;
}

static int next_outside_comments(reader *from) {
    int c = next(from);
    if (c == '#' || c == ';')
        while (c != '\n' && c != END)
            c = next(from);
    return c;
}

static int first_character(const void *bytes, size_t size, int *line) {
    reader from = start_reading(bytes, size < LARGEST_CFG ? size : LARGEST_CFG);
    int c = ' ';
    for (*line = 1; c == ' ' || c == '\n'; *line += c == '\n')
        c = next_outside_comments(&from);
    return c;
}

bool ct_cfg_recognises(const void *bytes, size_t size) {
    int line;
    return first_character(bytes, size, &line) == '[';
}

int ct_cfg_first_line(const void *bytes, size_t size) {
    int line;
    first_character(bytes, size, &line);
    return line;
}

// ---- Lines ----

static const char *trimmed(ct_arena *arena, const uint8_t *start, const uint8_t *end) {
    while (start < end && *start == ' ')
        start++;
    while (start < end && end[-1] == ' ')
        end--;
    // A long list of anchors is the only text that may pass a name's length, and is plain already.
    size_t plain = 0, size = (size_t)(end - start);
    while (plain < size && start[plain] >= ' ' && start[plain] <= '9')
        plain++;
    return plain == size ? ct_format(arena, "%.*s", (int)size, (const char *)start)
                         : ct_plain_name(arena, start, size);
}

static cleat_status add_section(ct_arena *arena, const uint8_t *start, const uint8_t *end, int line,
                                ct_cfg *cfg) {
    if (end[-1] != ']')
        return BAD_LINE("a line that starts with [ must hold a name, and end with ]", line);
    if (cfg->count == MOST_SECTIONS)
        return BAD_LINE("there are more than %d sections, which is Cleat's limit", line,
                        MOST_SECTIONS);
    ct_cfg_section *section = CT_APPEND(arena, cfg);
    if (section)
        *section = (ct_cfg_section){.name = trimmed(arena, start + 1, end - 1), .line = line};
    return section && section->name ? CLEAT_OK : CT_NO_MEMORY();
}

static cleat_status add_line(ct_arena *arena, const uint8_t *start, const uint8_t *end, int line,
                             ct_cfg *cfg) {
    if (*start == '[')
        return add_section(arena, start, end, line, cfg);
    const uint8_t *equals = memchr(start, '=', (size_t)(end - start));
    const char *key = trimmed(arena, start, equals ? equals : end);
    if (!key)
        return CT_NO_MEMORY();
    if (!equals || !*key || cfg->count == 0)
        return BAD_LINE("\"%.60s\" is neither a [section] nor a key=value inside one: mend it, or "
                        "make it a comment with #",
                        line, key);
    ct_cfg_section *section = &cfg->items[cfg->count - 1];
    if (section->entries.count == MOST_KEYS)
        return BAD_LINE("the section has more than %d keys, which is Cleat's limit", line,
                        MOST_KEYS);
    ct_cfg_entry *entry = CT_APPEND(arena, &section->entries);
    if (entry)
        *entry = (ct_cfg_entry){key, trimmed(arena, equals + 1, end), line};
    return entry && entry->value ? CLEAT_OK : CT_NO_MEMORY();
}

cleat_status ct_cfg_parse(ct_arena *arena, const void *bytes, size_t size, ct_cfg *cfg) {
    if (size > LARGEST_CFG)
        return CT_FAIL(CLEAT_ERROR_FILE, "it has %llu bytes, but a Darknet cfg may have %d",
                       (unsigned long long)size, LARGEST_CFG);
    uint8_t *text = ct_allocate(arena, size, 1);
    if (!text)
        return CT_NO_MEMORY();
    reader from = start_reading(bytes, size);
    for (int line = 1, c = 0; c != END; line++) {
        size_t length = 0;
        while ((c = next_outside_comments(&from)) != '\n' && c != END)
            if (c != ' ' || length > 0)
                text[length++] = (uint8_t)c;
        while (length > 0 && text[length - 1] == ' ')
            length--;
        if (length > 0)
            CT_TRY(add_line(arena, text, text + length, line, cfg));
    }
    return CLEAT_OK;
}

// ---- Values ----

const ct_cfg_entry *ct_cfg_find(const ct_cfg_section *section, const char *key) {
    for (int i = 0; i < section->entries.count; i++)
        if (strcmp(section->entries.items[i].key, key) == 0)
            return &section->entries.items[i];
    return NULL;
}

static double read_sign(const char **text) {
    char sign = **text;
    *text += sign == '-' || sign == '+';
    return sign == '-' ? -1 : 1;
}

static int read_digits(const char **text, double *value) {
    int count = 0;
    for (; **text >= '0' && **text <= '9'; ++*text, count++)
        *value = *value * 10 + (**text - '0');
    return count;
}

// Reads a decimal number and the blanks round it.
static bool read_number(const char **text, bool whole, double *number) {
    double digits = 0, exponent = 0;
    *text += strspn(*text, " ");
    double sign = read_sign(text);
    int before = read_digits(text, &digits), after = 0;
    if (**text == '.') {
        ++*text;
        after = read_digits(text, &digits);
    }
    if (**text == 'e' || **text == 'E') {
        ++*text;
        double direction = read_sign(text);
        if (read_digits(text, &exponent) == 0)
            return false;
        exponent *= direction;
    }
    *text += strspn(*text, " ");
    *number = sign * digits / pow(10, after - exponent);
    return before + after > 0 && fabs(*number) <= LARGEST_NUMBER &&
           (!whole || *number == floor(*number));
}

cleat_status ct_cfg_integer(const ct_cfg_section *section, const char *key, int least, int *value) {
    const ct_cfg_entry *entry = ct_cfg_find(section, key);
    if (!entry)
        return CLEAT_OK;
    const char *text = entry->value;
    double number;
    if (!read_number(&text, true, &number) || *text || number < least)
        return BAD_LINE("%s is \"%.60s\", but it must be a whole number from %d to %d", entry->line,
                        key, entry->value, least, LARGEST_NUMBER);
    *value = (int)number;
    return CLEAT_OK;
}

cleat_status ct_cfg_real(const ct_cfg_section *section, const char *key, float *value) {
    const ct_cfg_entry *entry = ct_cfg_find(section, key);
    if (!entry)
        return CLEAT_OK;
    const char *text = entry->value;
    double number;
    if (!read_number(&text, false, &number) || *text)
        return BAD_LINE("%s is \"%.60s\", but it must be a number such as 1.05", entry->line, key,
                        entry->value);
    *value = (float)number;
    return CLEAT_OK;
}

cleat_status ct_cfg_list(ct_arena *arena, const ct_cfg_section *section, const char *key,
                         bool whole, ct_cfg_numbers *numbers) {
    const ct_cfg_entry *entry = ct_cfg_find(section, key);
    *numbers = (ct_cfg_numbers){.count = 0};
    for (const char *text = entry ? entry->value : ""; *text; text += *text == ',') {
        double *number = CT_APPEND(arena, numbers);
        if (!number)
            return CT_NO_MEMORY();
        if (!read_number(&text, whole, number) || (*text && *text != ','))
            return BAD_LINE("%s is \"%.60s\", but it must be %snumbers between commas", entry->line,
                            key, entry->value, whole ? "whole " : "");
    }
    return CLEAT_OK;
}
