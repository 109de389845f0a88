// What a program needs of a device, read from LLVM's text. An outline keeps the compiler's
// messages, the types, the variables, the kernels' heads and the first use of a 64-bit integer.
#include "internal.h"

#include <stdlib.h>
#include <string.h>

#define START_OF_CODE "; ModuleID"
#define USE_OF_LONG "; 64 bits:"

static const char *next_line(const char *line) {
    const char *end = strchr(line, '\n');
    return end ? end + 1 : line + strlen(line);
}

// clang also uses them for the indices of lanes and fields, and to count the branches taken.
static bool computes_with_long(const char *line) {
    static const char *const indexing[] = {"extractelement", "insertelement", "getelementptr",
                                           "@llvm.mem",      "datalayout",    "zext i1 "};
    for (size_t i = 0; i < COUNT(indexing); i++)
        if (strstr(line, indexing[i]))
            return false;
    return *line != '!' && strstr(line, "i64");
}

char *outline_of(char *output) {
    text outline;
    open_text(&outline);
    bool in_code = false, has_long = false;
    char *rest;
    for (char *line = strtok_r(output, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        bool defines_kernel = strncmp(line, "define ", 7) == 0 && strstr(line, " spir_kernel ");
        if (!in_code || *line == '%' || *line == '@' || defines_kernel)
            fprintf(outline.file, "%.*s\n", defines_kernel ? 1 << 16 : 1000, line);
        if (in_code && !has_long && computes_with_long(line)) {
            fprintf(outline.file, USE_OF_LONG "%s\n", line);
            has_long = true;
        }
        in_code = in_code || strncmp(line, START_OF_CODE, strlen(START_OF_CODE)) == 0;
    }
    return close_text(&outline);
}

bool outline_has_code(const char *outline) {
    return strstr(outline, START_OF_CODE);
}

bool outline_has_long(const char *outline) {
    return strstr(outline, USE_OF_LONG);
}

// ---- Sizes ----

typedef struct layout {
    size_t size, alignment;
} layout;

static layout read_type(const char *outline, const char **at);

// NOLINTNEXTLINE(misc-no-recursion): types nest.
static layout read_fields(const char *outline, const char **at, bool packed) {
    layout whole = {0, 1};
    while (**at != '}') {
        *at += strspn(*at, "{, ");
        layout field = read_type(outline, at);
        size_t alignment = packed ? 1 : field.alignment;
        whole.size = round_up(whole.size, alignment) + field.size;
        whole.alignment = alignment > whole.alignment ? alignment : whole.alignment;
        *at += strspn(*at, " ");
    }
    *at += packed ? 2 : 1;
    return (layout){round_up(whole.size, whole.alignment), whole.alignment};
}

// NOLINTNEXTLINE(misc-no-recursion): likewise.
static layout read_type(const char *outline, const char **at) {
    const char *start = *at;
    if (*start == '{' || (*start == '<' && start[1] == '{')) {
        *at += *start == '<';
        return read_fields(outline, at, *start == '<');
    }
    if (*start == '[' || *start == '<') {
        size_t count = strtoul(start + 1, NULL, 10);
        *at = strstr(start, " x ") + 3;
        layout element = read_type(outline, at);
        ++*at;
        size_t size = (*start == '<' && count == 3 ? 4 : count) * element.size;
        return (layout){size, *start == '<' ? size : element.alignment};
    }
    int length = (int)strcspn(start, " ,]>}");
    *at += length;
    if (*start == '%') {
        char head[256];
        int skipped = snprintf(head, sizeof head, "\n%.*s = type ", length, start);
        const char *definition = strstr(outline, head) + skipped;
        return read_type(outline, &definition);
    }
    size_t size = *start == 'i'   ? (strtoul(start + 1, NULL, 10) + 7) / 8
                  : *start == 'h' ? sizeof(cl_half)
                  : *start == 'd' ? sizeof(cl_double)
                                  : sizeof(cl_float);
    return (layout){size, size};
}

// Of the variables whose names start with `prefix`, and whose types come after `space`.
static size_t bytes_of_variables(const char *outline, const char *prefix, const char *space) {
    size_t bytes = 0;
    for (const char *line = outline; *line; line = next_line(line)) {
        const char *at = strncmp(line, prefix, strlen(prefix)) == 0 ? strstr(line, space) : NULL;
        if (at && at < next_line(line)) {
            at += strlen(space);
            layout variable = read_type(outline, &at);
            bytes = round_up(bytes, variable.alignment) + variable.size;
        }
    }
    return bytes;
}

static void read_parameters(const char *at, argument *arguments) {
    for (int index = 0, depth = 0; depth >= 0 && index < MOST_ARGUMENTS; at++) {
        depth += (*at == '(') - (*at == ')');
        index += *at == ',' && depth == 0;
        if (strncmp(at, "addrspace(", 10) == 0)
            arguments[index].space = (address_space)(at[10] - '0');
    }
}

void read_needs(const char *outline, note *kernel) {
    char prefix[256];
    snprintf(prefix, sizeof prefix, "@%s.", kernel->name);
    kernel->local_bytes = bytes_of_variables(outline, prefix, "addrspace(3) global ");
    kernel->constant_bytes = bytes_of_variables(outline, "@", "addrspace(2) constant ");
    int length = snprintf(prefix, sizeof prefix, " void @%s(", kernel->name);
    const char *head = strstr(outline, prefix);
    if (head)
        read_parameters(head + length, kernel->arguments);
}
