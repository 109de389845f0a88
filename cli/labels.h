// The names of a model's classes, from a text file with one on each line.
#ifndef CLI_LABELS_H
#define CLI_LABELS_H

#include "common/tool.h"

// Starts as {0}, which names no class.
typedef struct label_list {
    const char *path;
    tool_text text;
    const char **names; // They point into `text`.
    int count;
    int first_class; // The class of names[0].
} label_list;

tool_status labels_read(const char *path, label_list *labels);
void labels_free(label_list *labels);

// Lines the labels up with the classes, and says so on stderr when their numbers differ.
void labels_match(label_list *labels, int class_count);

// Whether it is one of the usual names for the class of everything else.
bool labels_is_background(const char *name);

// NULL for a class that has none.
const char *labels_name(const label_list *labels, int class_index);

#endif
