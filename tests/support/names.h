// A set of strings.
#ifndef TESTS_SUPPORT_NAMES_H
#define TESTS_SUPPORT_NAMES_H

#include "base/arena.h"

// A zeroed set is empty, and ct_arena_free(&set.arena) frees it.
typedef struct name_set {
    ct_arena arena;
    CT_LIST(const char *) names;
} name_set;

bool name_set_has(const name_set *set, const char *name);
// Adds a copy. False if the name was there already.
bool name_set_add(name_set *set, const char *name);

#endif
