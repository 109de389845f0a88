// Compiled programs on disk. A cache that is damaged or cannot be written costs only time.
#ifndef CT_CL_CACHE_H
#define CT_CL_CACHE_H

#include "cl/program.h"

// The binary stored for this program, device and driver, in `scratch`, or NULL.
const unsigned char *ct_cache_load(const cleat_context *context, ct_arena *scratch,
                                   const ct_program *program, size_t *size);

void ct_cache_store(cleat_context *context, ct_arena *scratch, const ct_program *program,
                    const unsigned char *binary, size_t size);

#endif
