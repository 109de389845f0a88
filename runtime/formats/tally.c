#include "formats/tally.h"

#include <stdlib.h>
#include <string.h>

cleat_status ct_tally_add(ct_arena *arena, ct_tally *tally, const char *text) {
    ct_tally_entry *entry = text ? CT_APPEND(arena, tally) : NULL;
    if (!entry)
        return CT_NO_MEMORY();
    *entry = (ct_tally_entry){text, 1};
    return CLEAT_OK;
}

static int compare_entries(const void *a, const void *b) {
    return strcmp(((const ct_tally_entry *)a)->text, ((const ct_tally_entry *)b)->text);
}

void ct_tally_merge(ct_tally *tally) {
    if (tally->count == 0)
        return;
    qsort(tally->items, (size_t)tally->count, sizeof *tally->items, compare_entries);
    int last = 0;
    for (int i = 1; i < tally->count; i++) {
        if (compare_entries(&tally->items[last], &tally->items[i]) == 0)
            tally->items[last].count += tally->items[i].count;
        else
            tally->items[++last] = tally->items[i];
    }
    tally->count = last + 1;
}
