#include "labels.h"

#include "label_sets.h"
#include "text_file.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t"
enum { MAX_LINES = 1 << 20 };

static bool is_blank(char character) {
    return character == ' ' || character == '\t';
}

// A comment after a name has a blank on each side of its '#', unlike "C#" and "player #7".
static const char *trim(char *line) {
    line += strspn(line, BLANKS);
    size_t length = 0;
    while (line[length] &&
           !(is_blank(line[length]) && line[length + 1] == '#' && is_blank(line[length + 2])))
        length++;
    while (length && is_blank(line[length - 1]))
        length--;
    line[length] = '\0';
    return line;
}

static tool_status split_lines(label_list *labels) {
    size_t line_count = 1;
    for (const char *next = labels->text.bytes; *next; next++)
        line_count += *next == '\n';
    if (line_count > MAX_LINES)
        return tool_fail(TOOL_BAD_INPUT, "%s has %zu lines, but a list of labels has at most %d",
                         labels->path, line_count, MAX_LINES);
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
    return TOOL_OK;
}

tool_status labels_read(const char *path, label_list *labels) {
    labels->path = path;
    TOOL_TRY(text_file_read(path, "a list of labels", &labels->text));
    TOOL_TRY(split_lines(labels));
    if (!labels->count)
        return tool_fail(TOOL_BAD_INPUT, "%s has no labels: write one class's name on each line",
                         path);
    return TOOL_OK;
}

void labels_free(label_list *labels) {
    tool_text_free(&labels->text);
    free(labels->names);
    *labels = (label_list){0};
}

// The number in "7 cat", "7: cat", "7 = cat" or "7,cat", or -1 for a line of another form.
static int split_number(const char *line, const char **name) {
    char *end = NULL;
    long number = isdigit((unsigned char)*line) ? strtol(line, &end, 10) : MAX_LINES;
    if (number >= MAX_LINES)
        return -1;
    *name = end + strspn(end, BLANKS ":=,");
    return *name > end && **name ? (int)number : -1;
}

// Some tools start each line with its class's number. Names may start with numbers too, so these
// must rise from 0, and may leave gaps only if they end at the last class.
static void apply_numbers(label_list *labels, int class_count) {
    const char *name = NULL;
    int last = -1;
    for (int i = 0; i < labels->count; i++) {
        int number = split_number(labels->names[i], &name);
        if (number <= last || (i == 0 && number != 0))
            return;
        last = number;
    }
    if (last + 1 != labels->count && last + 1 != class_count)
        return;
    const char **names = tool_allocate((size_t)last + 1, sizeof *names);
    for (int i = 0, next = 0; i < labels->count; i++) {
        int number = split_number(labels->names[i], &name);
        while (next <= number)
            names[next++] = "";
        names[number] = name;
    }
    free(labels->names);
    labels->names = names;
    labels->count = last + 1;
}

// Which lines count as classes: "#" is one in a list of characters, and so may a blank line be.
typedef struct reading {
    bool comments, blanks;
} reading;

// The result shares the lines' text, and owns its list of names.
static label_list read_as(const label_list *lines, reading counted, int class_count) {
    label_list labels = *lines;
    labels.names = tool_allocate((size_t)lines->count, sizeof *labels.names);
    labels.count = 0;
    for (int i = 0, kept = 0; i < lines->count; i++) {
        char first = *lines->names[i];
        if (first == '#' || first == ';' ? counted.comments : first || counted.blanks) {
            labels.names[kept++] = lines->names[i];
            labels.count = first ? kept : labels.count;
        }
    }
    apply_numbers(&labels, class_count);
    return labels;
}

void labels_match(label_list *labels, int class_count) {
    // The first reading that suits the classes is taken, or else the last.
    static const reading readings[] = {{false, false},
                                       {.blanks = true},
                                       {.comments = true},
                                       {.comments = true, .blanks = true},
                                       {false, false}};
    if (!labels->count)
        return;
    label_list read = {0};
    const char *outcome = NULL;
    int found = -1;
    for (int i = 0; i < TOOL_COUNT(readings) && found != class_count && !outcome; i++) {
        free(read.names);
        read = read_as(labels, readings[i], class_count);
        found = read.count;
        if (found && class_count && found != class_count)
            outcome = labels_renumber(&read, class_count);
    }
    free(labels->names);
    *labels = read;
    if (class_count && found != class_count)
        tool_note("%s%s has %d label%s, but the model has %d class%s: %s",
                  outcome ? "" : "warning: ", labels->path, found, found == 1 ? "" : "s",
                  class_count, class_count == 1 ? "" : "es",
                  outcome ? outcome
                          : "they are used in order from class 0, and may be the wrong names");
}

const char *labels_name(const label_list *labels, int class_index) {
    bool listed = class_index >= 0 && class_index < labels->count;
    return listed && *labels->names[class_index] ? labels->names[class_index] : NULL;
}
