#include "support/names.h"

#include <criterion/criterion.h>
#include <string.h>

bool name_set_has(const name_set *set, const char *name) {
    for (int i = 0; i < set->names.count; i++)
        if (strcmp(set->names.items[i], name) == 0)
            return true;
    return false;
}

bool name_set_add(name_set *set, const char *name) {
    if (name_set_has(set, name))
        return false;
    const char **slot = CT_APPEND(&set->arena, &set->names);
    cr_assert_not_null(slot);
    *slot = ct_format(&set->arena, "%s", name);
    cr_assert_not_null(*slot);
    return true;
}
