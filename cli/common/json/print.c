// Writing JSON. The text is made twice: once to measure it, and once into memory of that size.
#include <cjson/cJSON.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct printer {
    char *text; // NULL while measuring.
    size_t length;
    bool indented;
} printer;

static void put(printer *out, const char *text) {
    size_t length = strlen(text);
    if (out->text)
        memcpy(out->text + out->length, text, length + 1);
    out->length += length;
}

static void put_number(printer *out, double value) {
    char text[32];
    snprintf(text, sizeof text, "%.15g", value);
    if (strtod(text, NULL) != value)
        snprintf(text, sizeof text, "%.17g", value);
    put(out, isfinite(value) ? text : "null");
}

static void put_string(printer *out, const char *text) {
    put(out, "\"");
    for (; *text; text++) {
        unsigned char byte = (unsigned char)*text;
        char piece[8] = {*text};
        if (byte == '"' || byte == '\\' || byte == '\n')
            snprintf(piece, sizeof piece, "\\%c", byte == '\n' ? 'n' : byte);
        else if (byte < ' ')
            snprintf(piece, sizeof piece, "\\u%04x", byte);
        put(out, piece);
    }
    put(out, "\"");
}

static void start_line(printer *out, int depth) {
    for (int i = 0; out->indented && i <= depth; i++)
        put(out, i ? "\t" : "\n");
}

// NOLINTNEXTLINE(misc-no-recursion): values nest.
static void put_item(printer *out, const cJSON *item, int depth) {
    static const char *const words[] = {
        [JSON_NULL] = "null", [JSON_FALSE] = "false", [JSON_TRUE] = "true"};
    bool object = item->kind == JSON_OBJECT;
    if (object || item->kind == JSON_ARRAY) {
        put(out, object ? "{" : "[");
        for (const cJSON *child = item->child; child; child = child->next) {
            if (object) {
                start_line(out, depth + 1);
                put_string(out, child->string);
                put(out, out->indented ? ": " : ":");
            }
            put_item(out, child, depth + object);
            put(out, child->next ? "," : "");
        }
        if (object)
            start_line(out, depth);
        put(out, object ? "}" : "]");
    } else if (item->kind == JSON_NUMBER) {
        put_number(out, item->valuedouble);
    } else if (item->kind == JSON_STRING) {
        put_string(out, item->valuestring);
    } else {
        put(out, words[item->kind]);
    }
}

static char *print(const cJSON *item, bool indented) {
    if (!item)
        return NULL;
    printer out = {.indented = indented};
    put_item(&out, item, 0);
    out = (printer){.text = cJSON_malloc(out.length + 1), .indented = indented};
    put_item(&out, item, 0);
    return out.text;
}

char *cJSON_Print(const cJSON *item) {
    return print(item, true);
}

char *cJSON_PrintUnformatted(const cJSON *item) {
    return print(item, false);
}
