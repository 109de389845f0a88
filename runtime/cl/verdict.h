// Which programs have been checked on this device and driver, and which of those failed.
#ifndef CT_CL_VERDICT_H
#define CT_CL_VERDICT_H

#include "base/arena.h"

#include <cleat/device.h>

typedef struct ct_program_verdict {
    const char *name;    // For its file.
    uint64_t programs;   // A hash of those that were checked together.
    const char *failure; // What they do wrong, as "gives wrong results", or NULL.
} ct_program_verdict;

// Looks in the context and then in the cache, and fills in the failure. False if neither has it.
bool ct_find_verdict(cleat_context *context, ct_program_verdict *verdict);

// The context keeps it, and with `lasting` so does the cache. Its texts must outlive the context.
cleat_status ct_keep_verdict(cleat_context *context, const ct_program_verdict *verdict,
                             bool lasting);

#endif
