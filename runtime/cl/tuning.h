// The tuning file: for each device, how to run the layers that have been tuned on it.
// docs/tuning.md has the format.
#ifndef CT_CL_TUNING_H
#define CT_CL_TUNING_H

#include "base/arena.h"

#include <cleat/device.h>

enum { CT_VARIANT_NAME_SIZE = 48 };

typedef struct ct_choice {
    char name[CT_VARIANT_NAME_SIZE]; // Of a candidate or a variant. "" leaves it open.
    int group_size;                  // For kernels that take any. 0 for the family's.
} ct_choice;

// No candidate has this name, so a layer that wants it chooses as if nothing were tuned.
#define CT_DEFAULT_CHOICE "default"

typedef struct ct_tuned_layer {
    const char *signature;
    ct_choice choice;
} ct_tuned_layer;

typedef struct ct_tuning {
    const char *path; // "" for none.
    CT_LIST(ct_tuned_layer) layers;
} ct_tuning;

// Reads the lines for the context's device. A file that is missing or damaged costs speed and a
// warning, so this fails only for want of memory. `given` is the context descriptor's path.
cleat_status ct_load_tuning(cleat_context *context, const char *given);

// NULL for a layer that has not been tuned.
const ct_choice *ct_find_choice(const cleat_context *context, const char *signature);

// Sets a layer's choice in the context and in the file, whose other lines stay as they are now.
// With a NULL signature it only proves that the file can be written.
cleat_status ct_save_choice(cleat_context *context, const char *signature, const ct_choice *choice);

#endif
