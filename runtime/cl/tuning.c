#include "cl/tuning.h"

#include "base/file.h"
#include "base/system.h"
#include "cl/context.h"

#include <stdlib.h>
#include <string.h>

#define HEADER "cleat tuning 1"
#define BLANKS " \t\r"
enum { LARGEST_FILE = 16 << 20, LARGEST_GROUP = 1 << 16, MOST_WARNINGS = 10 };

typedef struct tuning_text {
    ct_arena arena;
    CT_LIST(char *) lines; // Without their outer blanks.
    const char *section;   // The line that starts this device's part.
} tuning_text;

// It stops at a comment.
static bool same_but_for_blanks(const char *a, const char *b) {
    for (;; a++, b++) {
        a += strspn(a, BLANKS);
        b += strspn(b, BLANKS);
        bool a_ends = !*a || *a == '#', b_ends = !*b || *b == '#';
        if (a_ends || b_ends || *a != *b)
            return a_ends && b_ends;
    }
}

static bool is_remark(const char *line) {
    return !*line || *line == '#';
}

// Byte-order marks, which joined files have inside too, and the no-break spaces of a web page.
static void blank_invisibles(char *text) {
    static const char *const invisibles[] = {"\xEF\xBB\xBF", "\xC2\xA0", NULL};
    for (const char *const *each = invisibles; *each; each++)
        for (char *found = strstr(text, *each); found; found = strstr(found, *each))
            memset(found, ' ', strlen(*each));
}

static char *trim(char *text) {
    text += strspn(text, BLANKS);
    size_t length = strlen(text);
    while (length > 0 && strchr(BLANKS, text[length - 1]))
        text[--length] = '\0';
    return text;
}

static cleat_status add_line(tuning_text *text, char *line) {
    char **added = line ? CT_APPEND(&text->arena, &text->lines) : NULL;
    if (!added)
        return CT_NO_MEMORY();
    *added = line;
    return CLEAT_OK;
}

static cleat_status split_lines(tuning_text *text, char *next) {
    blank_invisibles(next);
    for (next += strspn(next, BLANKS "\n"); *next;) {
        char *line = next;
        next += strcspn(next, "\r\n");
        size_t ending = next[0] == '\r' && next[1] == '\n' ? 2 : *next != '\0';
        *next = '\0';
        next += ending;
        CT_TRY(add_line(text, trim(line)));
    }
    return CLEAT_OK;
}

static bool exists(const char *path) {
    FILE *file = ct_fopen(path, "rb");
    if (file)
        fclose(file);
    return file != NULL;
}

// A file that is missing or says nothing reads as a header alone.
static cleat_status read_text(const cleat_context *context, tuning_text *text) {
    const char *path = context->tuning.path;
    const cleat_device_info *device = &context->device.info;
    char *section = ct_format(&text->arena, "[%s; driver %s; family %s]", device->name,
                              device->driver_version, cleat_context_family(context));
    if (!section)
        return CT_NO_MEMORY();
    blank_invisibles(section);
    for (char *end = strpbrk(section, "\r\n#"); end; end = strpbrk(end, "\r\n#"))
        *end = ' ';
    text->section = section;
    void *data = NULL;
    size_t size = 0;
    if (exists(path))
        CT_TRY(ct_read_file(&text->arena, path, LARGEST_FILE, &data, &size));
    if (data && strlen(data) != size)
        return CT_FAIL(CLEAT_ERROR_FILE, "%s is not UTF-8 text: save it as that, or delete it",
                       path);
    if (data)
        CT_TRY(split_lines(text, data));
    int first = 0;
    while (first < text->lines.count && is_remark(text->lines.items[first]))
        first++;
    if (first == text->lines.count)
        return add_line(text, ct_format(&text->arena, HEADER));
    if (!same_but_for_blanks(text->lines.items[first], HEADER))
        return CT_FAIL(CLEAT_ERROR_FILE,
                       "%s does not start with \"" HEADER
                       "\", so it is no tuning file, or one from a later version of Cleat: "
                       "upgrade, or use another file",
                       path);
    return CLEAT_OK;
}

// Anything else in a line would make it match no layer, unseen.
static bool is_plain_text(const char *text) {
    while ((*text >= ' ' && *text <= '~') || *text == '\t')
        text++;
    return !*text;
}

// Reads "signature = name" or "signature = name, group N", and a comment after either.
static bool parse_line(ct_arena *arena, const char *line, ct_tuned_layer *layer) {
    char *copy = ct_format(arena, "%.*s", (int)strcspn(line, "#"), line);
    char *name = copy && is_plain_text(copy) ? strchr(copy, '=') : NULL;
    if (!name)
        return false;
    *name++ = '\0';
    *layer = (ct_tuned_layer){.signature = trim(copy)};
    char *rest = strchr(name, ',');
    if (rest) {
        *rest++ = '\0';
        rest = trim(rest);
        long size = strncmp(rest, "group", strlen("group")) == 0
                        ? strtol(rest + strlen("group"), &rest, 10)
                        : 0;
        if (*rest || size < 1 || size > LARGEST_GROUP)
            return false;
        layer->choice.group_size = (int)size;
    }
    name = trim(name);
    snprintf(layer->choice.name, sizeof layer->choice.name, "%s", name);
    return *name && *layer->signature && strlen(name) < sizeof layer->choice.name;
}

// A layer may be listed more than once, and its last choice holds.
const ct_choice *ct_find_choice(const cleat_context *context, const char *signature) {
    const ct_tuning *tuning = &context->tuning;
    for (int i = tuning->layers.count - 1; i >= 0; i--)
        if (same_but_for_blanks(tuning->layers.items[i].signature, signature))
            return &tuning->layers.items[i].choice;
    return NULL;
}

static cleat_status remember(cleat_context *context, const char *signature,
                             const ct_choice *choice) {
    signature = ct_format(&context->arena, "%s", signature);
    ct_tuned_layer *layer = signature ? CT_APPEND(&context->arena, &context->tuning.layers) : NULL;
    if (!layer)
        return CT_NO_MEMORY();
    *layer = (ct_tuned_layer){signature, *choice};
    return CLEAT_OK;
}

static cleat_status load(cleat_context *context, tuning_text *text) {
    CT_TRY(read_text(context, text));
    bool ours = false, headed = false;
    int skipped = 0;
    for (int i = 0; i < text->lines.count; i++) {
        const char *line = text->lines.items[i];
        ct_tuned_layer layer;
        if (is_remark(line) || same_but_for_blanks(line, HEADER))
            continue;
        if (*line == '[') {
            ours = same_but_for_blanks(line, text->section);
            headed = true;
        } else if (ours && parse_line(&text->arena, line, &layer)) {
            CT_TRY(remember(context, layer.signature, &layer.choice));
        } else if ((ours || !headed) && ++skipped <= MOST_WARNINGS) {
            ct_log(CLEAT_LOG_WARNING, "%s has the line \"%.160s\", which %s, so it is skipped",
                   context->tuning.path, line,
                   headed ? "is not \"layer = variant\" in plain ASCII"
                          : "has no device's heading above it");
        }
    }
    if (skipped > MOST_WARNINGS)
        ct_log(CLEAT_LOG_WARNING, "%d more lines of %s are skipped", skipped - MOST_WARNINGS,
               context->tuning.path);
    if (text->lines.count > 1)
        ct_log(CLEAT_LOG_INFO, "%s has %d tuned layers under %s", context->tuning.path,
               context->tuning.layers.count, text->section);
    return CLEAT_OK;
}

cleat_status ct_load_tuning(cleat_context *context, const char *given) {
    char setting[CT_PATH_SIZE];
    const char *named = given;
    if (!named && ct_environment("CLEAT_TUNING_FILE", setting, sizeof setting))
        named = setting;
    context->tuning.path = named || !*context->cache_dir
                               ? ct_format(&context->arena, "%s", named ? named : "")
                               : ct_format(&context->arena, "%s/tuning.txt", context->cache_dir);
    if (!context->tuning.path)
        return CT_NO_MEMORY();
    if (!*context->tuning.path)
        return CLEAT_OK;
    tuning_text text = {0};
    cleat_status status = load(context, &text);
    ct_arena_free(&text.arena);
    if (status != CLEAT_ERROR_FILE)
        return status;
    ct_log(CLEAT_LOG_WARNING, "%s. Until then, nothing is tuned", cleat_last_error());
    return CLEAT_OK;
}

// The new line follows the device's heading, and replaces the layer's old ones.
static cleat_status place_line(tuning_text *text, const char *signature, const ct_choice *choice) {
    char *line = choice->group_size ? ct_format(&text->arena, "%s = %s, group %d", signature,
                                                choice->name, choice->group_size)
                                    : ct_format(&text->arena, "%s = %s", signature, choice->name);
    int heading = 0;
    bool ours = false;
    for (int i = 1; i < text->lines.count; i++) {
        ct_tuned_layer old;
        if (*text->lines.items[i] == '[') {
            ours = same_but_for_blanks(text->lines.items[i], text->section);
            heading = ours ? i : heading;
        } else if (ours && parse_line(&text->arena, text->lines.items[i], &old) &&
                   same_but_for_blanks(old.signature, signature)) {
            text->lines.items[i] = NULL;
        }
    }
    if (!line)
        return CT_NO_MEMORY();
    if (!heading)
        return add_line(text, ct_format(&text->arena, "\n%s\n%s", text->section, line));
    text->lines.items[heading] =
        ct_format(&text->arena, "%s\n%s", text->lines.items[heading], line);
    return text->lines.items[heading] ? CLEAT_OK : CT_NO_MEMORY();
}

static cleat_status write_text(const char *path, tuning_text *text) {
    size_t size = 0, used = 0;
    for (int i = 0; i < text->lines.count; i++)
        size += text->lines.items[i] ? strlen(text->lines.items[i]) + 1 : 0;
    char *all = ct_allocate(&text->arena, size + 1, 1);
    if (!all)
        return CT_NO_MEMORY();
    for (int i = 0; i < text->lines.count; i++)
        if (text->lines.items[i])
            used += (size_t)snprintf(all + used, size + 1 - used, "%s\n", text->lines.items[i]);
    if (ct_write_file(path, all, size) == CLEAT_OK)
        return CLEAT_OK;
    return CT_FAIL(CLEAT_ERROR_FILE, "%s. Set CLEAT_TUNING_FILE to a file that can be written",
                   cleat_last_error());
}

cleat_status ct_save_choice(cleat_context *context, const char *signature,
                            const ct_choice *choice) {
    if (signature)
        CT_TRY(remember(context, signature, choice));
    if (!*context->tuning.path)
        return CLEAT_OK;
    tuning_text text = {0};
    cleat_status status = read_text(context, &text);
    if (status == CLEAT_OK && signature)
        status = place_line(&text, signature, choice);
    if (status == CLEAT_OK)
        status = write_text(context->tuning.path, &text);
    ct_arena_free(&text.arena);
    return status;
}
