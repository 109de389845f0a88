#include "labels.h"

#include "text_file.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

// Models trained on ImageNet come both with and without a background class before these.
enum { IMAGENET_CLASSES = 1000 };

static const char *trim(char *line) {
    size_t length = strlen(line);
    while (length && (line[length - 1] == ' ' || line[length - 1] == '\t'))
        line[--length] = '\0';
    return line + strspn(line, " \t");
}

static void split_lines(label_list *labels) {
    size_t line_count = 1;
    for (const char *next = labels->text.bytes; *next; next++)
        line_count += *next == '\n';
    labels->names = tool_allocate(line_count, sizeof *labels->names);
    char *line = labels->text.bytes;
    for (size_t i = 0; i < line_count; i++) {
        size_t length = strcspn(line, "\n");
        line[length] = '\0';
        labels->names[i] = trim(line);
        if (*labels->names[i]) // Blank lines at the end are no classes.
            labels->count = (int)i + 1;
        line += length + 1;
    }
}

// What follows "7 " or "7:" when `number` is 7, or NULL if the line does not start that way.
static const char *after_number(const char *line, int number) {
    char *end = NULL;
    if (!isdigit((unsigned char)*line) || strtol(line, &end, 10) != number)
        return NULL;
    const char *name = end + strspn(end, " \t:");
    return name > end && *name ? name : NULL;
}

// Some tools start each line with its class's number.
static void drop_numbers(label_list *labels) {
    for (int i = 0; i < labels->count; i++)
        if (!after_number(labels->names[i], i))
            return;
    for (int i = 0; i < labels->count; i++)
        labels->names[i] = after_number(labels->names[i], i);
}

tool_status labels_read(const char *path, label_list *labels) {
    labels->path = path;
    TOOL_TRY(text_file_read(path, "a list of labels", &labels->text));
    split_lines(labels);
    if (!labels->count)
        return tool_fail(TOOL_BAD_INPUT, "%s has no labels: write one class's name on each line",
                         path);
    drop_numbers(labels);
    return TOOL_OK;
}

void labels_free(label_list *labels) {
    tool_text_free(&labels->text);
    free(labels->names);
    *labels = (label_list){0};
}

bool labels_is_background(const char *name) {
    static const char *const spellings[] = {"background",   "Background", "__background__",
                                            "_background_", "dummy",      "???"};
    for (int i = 0; i < TOOL_COUNT(spellings); i++)
        if (strcmp(name, spellings[i]) == 0)
            return true;
    return false;
}

// A blank line is a class without a name, unless the other lines alone are one for each class.
static void drop_spacing(label_list *labels, int class_count) {
    int named = 0;
    for (int i = 0; i < labels->count; i++)
        named += *labels->names[i] != '\0';
    if (named != class_count)
        return;
    named = 0;
    for (int i = 0; i < labels->count; i++)
        if (*labels->names[i])
            labels->names[named++] = labels->names[i];
    labels->count = named;
}

void labels_match(label_list *labels, int class_count) {
    if (!labels->count)
        return;
    drop_spacing(labels, class_count);
    if (labels->count == class_count)
        return;
    const char *warning = "";
    const char *outcome = NULL;
    bool has_background = labels_is_background(labels->names[0]);
    if (has_background && labels->count == class_count + 1) {
        labels->first_class = -1;
        outcome = "the first label, for the background, is left out";
    } else if (!has_background && labels->count == IMAGENET_CLASSES &&
               class_count == IMAGENET_CLASSES + 1) {
        labels->first_class = 1;
        outcome = "class 0 is taken for the background, as is usual for ImageNet";
    } else {
        warning = "warning: ";
        outcome = "they are used in order from class 0, and may be the wrong names";
    }
    tool_note("%s%s has %d labels, but the model has %d classes: %s", warning, labels->path,
              labels->count, class_count, outcome);
}

const char *labels_name(const label_list *labels, int class_index) {
    int line = class_index - labels->first_class;
    return line >= 0 && line < labels->count && *labels->names[line] ? labels->names[line] : NULL;
}
