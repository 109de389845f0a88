// Kernels, compiled on first use and kept for the life of the context.
#ifndef CT_CL_PROGRAM_H
#define CT_CL_PROGRAM_H

#include "cl/api.h"

#include <cleat/device.h>

// The file kernels/NAME.cl with its includes. It holds one kernel, NAME_kernel.
typedef struct ct_source {
    const char *name;
    const char *const *pieces; // Its text, until NULL. Sources share those of their headers.
} ct_source;

uint64_t ct_source_hash(const ct_source *source);

typedef struct ct_program {
    const ct_source *source;
    uint64_t source_hash;
    const char *options;
    cl_program handle;   // NULL if the compiler rejected it,
    const char *failure; // and then this is the error message.
} ct_program;

typedef struct ct_kernel {
    cl_kernel handle;
    int max_group_size;    // The driver's limit for this kernel, which may be below the device's.
    uint64_t local_memory; // What the driver says that it takes, or 0.
    uint64_t program_hash; // Of its source and options.
} ct_kernel;

// Each call makes a new cl_kernel, with arguments of its own.
cleat_status ct_kernel_create(cleat_context *context, const ct_source *source, const char *options,
                              ct_kernel *kernel);
void ct_kernel_destroy(cleat_context *context, ct_kernel *kernel);

cleat_status ct_kernel_set_argument(cleat_context *context, const ct_kernel *kernel, int index,
                                    size_t size, const void *value);

void ct_programs_release(cleat_context *context);

#endif
