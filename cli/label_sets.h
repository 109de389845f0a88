// Lists of labels that are in use with more than one numbering of their classes.
#ifndef CLI_LABEL_SETS_H
#define CLI_LABEL_SETS_H

#include "labels.h"

// Whether it is one of the usual names for the class of everything else.
bool labels_is_background(const char *name);

// Renumbers a list that is known to suit `class_count` classes, although it has another length, and
// says how. Otherwise it gives NULL, and changes nothing.
const char *labels_renumber(label_list *labels, int class_count);

#endif
