// Compiled programs, and the verdicts on them, on disk. A cache that is damaged or cannot be
// written costs only time.
#ifndef CT_CL_CACHE_H
#define CT_CL_CACHE_H

#include "base/arena.h"

#include <cleat/device.h>

// What an entry is about, besides the device and its driver.
typedef struct ct_cached {
    const char *name, *extension; // Of its file.
    uint64_t hash;                // Of the source.
    const char *options;
} ct_cached;

// The content that is stored for it, in `scratch`, or NULL.
const void *ct_cache_load(const cleat_context *context, ct_arena *scratch, const ct_cached *subject,
                          size_t *size);

void ct_cache_store(cleat_context *context, ct_arena *scratch, const ct_cached *subject,
                    const void *content, size_t size);

#endif
