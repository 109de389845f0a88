// Counts how often each of some strings occurs.
#ifndef CT_FORMATS_TALLY_H
#define CT_FORMATS_TALLY_H

#include "base/arena.h"

typedef struct ct_tally_entry {
    const char *text;
    int count;
} ct_tally_entry;

// A zeroed tally is empty.
typedef CT_LIST(ct_tally_entry) ct_tally;

// Borrows `text`. NULL, as from a failed ct_format, gives CLEAT_ERROR_HOST_MEMORY.
cleat_status ct_tally_add(ct_arena *arena, ct_tally *tally, const char *text);
// Sorts the entries and leaves one for each string.
void ct_tally_merge(ct_tally *tally);

#endif
