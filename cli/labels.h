// The names of a model's classes, from a text file with one on each line.
#ifndef CLI_LABELS_H
#define CLI_LABELS_H

#include "common/tool.h"

// Starts as {0}, which names no class.
typedef struct label_list {
    const char *path;
    tool_text text;
    const char **names; // They point into `text`. A class without a name has "".
    int count;
} label_list;

tool_status labels_read(const char *path, label_list *labels);
void labels_free(label_list *labels);

// Lines the labels up with the classes, and says so on stderr when their numbers differ. Call it
// once, before labels_name. A `class_count` of 0 is unknown.
void labels_match(label_list *labels, int class_count);

// NULL for a class that has none.
const char *labels_name(const label_list *labels, int class_index);

#endif
