// The sections that a cfg may have, and their keys.
#ifndef CT_FORMATS_DARKNET_SECTIONS_H
#define CT_FORMATS_DARKNET_SECTIONS_H

#include "formats/darknet/builder.h"
#include "formats/tally.h"

typedef struct ct_darknet_kind {
    const char *name, *short_name;
    ct_darknet_layer *add; // NULL if, outside training, it passes its input on.
    const char *keys;      // Those that it reads, between spaces.
    // Those that would change its result, between spaces. With "=", that one value is harmless.
    const char *refused;
} ct_darknet_kind;

extern const ct_darknet_kind ct_darknet_net;

bool ct_darknet_is(const ct_darknet_kind *kind, const ct_cfg_section *section);
// NULL for a section that Cleat lacks.
const ct_darknet_kind *ct_darknet_kind_of(const ct_cfg_section *section);

// Lists the keys and activations that Cleat lacks, and warns of those that Darknet does not know.
cleat_status ct_darknet_check_keys(ct_arena *arena, const ct_darknet_kind *kind,
                                   const ct_cfg_section *section, ct_tally *unsupported);

#endif
