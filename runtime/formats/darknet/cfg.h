// The text of a Darknet cfg: sections of keys and values. Numbers are read whatever the locale.
#ifndef CT_FORMATS_DARKNET_CFG_H
#define CT_FORMATS_DARKNET_CFG_H

#include "base/arena.h"

typedef struct ct_cfg_entry {
    const char *key, *value; // Plain text, without outer blanks.
    int line;
} ct_cfg_entry;

typedef struct ct_cfg_section {
    const char *name; // Without its brackets.
    int line;
    CT_LIST(ct_cfg_entry) entries;
} ct_cfg_section;

typedef CT_LIST(ct_cfg_section) ct_cfg;

// Whether the first thing in the text, after blanks and comments, opens a section.
bool ct_cfg_recognises(const void *bytes, size_t size);
int ct_cfg_first_line(const void *bytes, size_t size);
// Here and below, a failure is CLEAT_ERROR_FILE, with a message that starts with the line.
cleat_status ct_cfg_parse(ct_arena *arena, const void *bytes, size_t size, ct_cfg *cfg);

// The first of that key, which is the one that Darknet reads, or NULL.
const ct_cfg_entry *ct_cfg_find(const ct_cfg_section *section, const char *key);

// These leave `value` as it is if the key is absent.
cleat_status ct_cfg_integer(const ct_cfg_section *section, const char *key, int least, int *value);
cleat_status ct_cfg_real(const ct_cfg_section *section, const char *key, float *value);

// Numbers between commas. An absent key has none.
typedef CT_LIST(double) ct_cfg_numbers;
cleat_status ct_cfg_list(ct_arena *arena, const ct_cfg_section *section, const char *key,
                         bool whole, ct_cfg_numbers *numbers);

#endif
