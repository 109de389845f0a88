// Reading JSON. Each function moves `*at` past what it has read, and gives NULL for a fault.
#include <cjson/cJSON.h>

#include <stdlib.h>
#include <string.h>

enum { MAX_DEPTH = 100 };

static bool take(const char **at, const char *word) {
    *at += strspn(*at, " \t\r\n");
    bool found = strncmp(*at, word, strlen(word)) == 0;
    *at += found ? strlen(word) : 0;
    return found;
}

// The number in "\uXXXX", or -1.
static long read_code_unit(const char **at) {
    if (strncmp(*at, "\\u", 2) != 0 || strspn(*at + 2, "0123456789abcdefABCDEF") < 4)
        return -1;
    char digits[5] = {0};
    memcpy(digits, *at + 2, 4);
    *at += 6;
    return strtol(digits, NULL, 16);
}

// The character that an escape stands for, or -1.
static long read_escape(const char **at) {
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = (*at)[1] ? strchr(letters, (*at)[1]) : NULL;
    if (letter) {
        *at += 2;
        return meanings[letter - letters];
    }
    long first = read_code_unit(at);
    if (first < 0xd800 || first > 0xdfff)
        return first;
    long second = read_code_unit(at);
    bool paired = first < 0xdc00 && second >= 0xdc00 && second <= 0xdfff;
    return paired ? 0x10000 + ((first - 0xd800) << 10) + (second - 0xdc00) : -1;
}

static char *write_utf8(char *out, long code) {
    static const int leads[] = {0, 0xc0, 0xe0, 0xf0};
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = (char)(leads[more] | code >> 6 * more);
    while (more-- > 0)
        *out++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    return out;
}

static cJSON *read_string(const char **at) {
    if (!take(at, "\""))
        return NULL;
    const char *end = *at;
    while (*end && *end != '"')
        end += *end == '\\' && end[1] ? 2 : 1;
    // No character is longer than its escape.
    char *text = cJSON_malloc((size_t)(end - *at) + 1), *out = text;
    long code = 0;
    while (*at < end && code >= 0) {
        if (**at != '\\') {
            *out++ = *(*at)++;
            continue;
        }
        code = read_escape(at);
        if (code >= 0)
            out = write_utf8(out, code);
    }
    *out = '\0';
    cJSON *string = code >= 0 && take(at, "\"") ? cJSON_CreateString(text) : NULL;
    cJSON_free(text);
    return string;
}

static cJSON *read_number(const char **at) {
    char *end = NULL;
    double value = strtod(*at, &end);
    // strtod also takes hexadecimal numbers and infinities.
    if (end == *at || end != *at + strspn(*at, "+-.0123456789eE"))
        return NULL;
    *at = end;
    return cJSON_CreateNumber(value);
}

static cJSON *read_value(const char **at, int depth);

// NOLINTNEXTLINE(misc-no-recursion): values nest, down to MAX_DEPTH.
static bool read_member(const char **at, cJSON *container, int depth) {
    if (container->kind == JSON_ARRAY) {
        cJSON *value = read_value(at, depth);
        cJSON_AddItemToArray(container, value);
        return value != NULL;
    }
    cJSON *key = read_string(at);
    bool whole = key && take(at, ":") &&
                 cJSON_AddItemToObject(container, key->valuestring, read_value(at, depth));
    cJSON_Delete(key);
    return whole;
}

// NOLINTNEXTLINE(misc-no-recursion): likewise.
static cJSON *read_members(const char **at, cJSON *container, const char *closer, int depth) {
    if (take(at, closer))
        return container;
    bool whole = depth < MAX_DEPTH && read_member(at, container, depth + 1);
    while (whole && take(at, ","))
        whole = read_member(at, container, depth + 1);
    if (whole && take(at, closer))
        return container;
    cJSON_Delete(container);
    return NULL;
}

// NOLINTNEXTLINE(misc-no-recursion): likewise.
static cJSON *read_value(const char **at, int depth) {
    if (take(at, "null"))
        return cJSON_CreateNull();
    if (take(at, "true"))
        return cJSON_CreateBool(true);
    if (take(at, "false"))
        return cJSON_CreateBool(false);
    if (take(at, "["))
        return read_members(at, cJSON_CreateArray(), "]", depth);
    if (take(at, "{"))
        return read_members(at, cJSON_CreateObject(), "}", depth);
    return **at == '"' ? read_string(at) : read_number(at);
}

cJSON *cJSON_Parse(const char *text) {
    if (!text)
        return NULL;
    take(&text, "\xef\xbb\xbf"); // A byte order mark.
    return read_value(&text, 0);
}
