#include "internal.h"

#include <stdarg.h>
#include <string.h>

void open_text(text *made) {
    made->file = open_memstream(&made->data, &made->size);
    if (!made->file)
        give_up("out of memory", "for some text");
}

char *close_text(text *made) {
    if (fclose(made->file) != 0)
        give_up("out of memory", "for some text");
    return made->data;
}

char *format_text(const char *format, ...) {
    text made;
    open_text(&made);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(made.file, format, arguments);
    va_end(arguments);
    return close_text(&made);
}

char *read_to_end(FILE *file, size_t *size) {
    text made;
    open_text(&made);
    char block[1 << 14];
    for (size_t got; (got = fread(block, 1, sizeof block, file)) > 0;)
        fwrite(block, 1, got, made.file);
    close_text(&made);
    if (size)
        *size = made.size;
    return made.data;
}

bool has_word(const char *words, const char *word) {
    size_t length = strlen(word);
    for (const char *at = words; (at = strstr(at, word)); at += length)
        if ((at == words || at[-1] == ' ') && (at[length] == ' ' || !at[length]))
            return true;
    return false;
}

int version_in(const char *words) {
    const char *dot = strchr(words, '.');
    return dot && dot > words ? 10 * (dot[-1] - '0') + dot[1] - '0' : 11;
}
