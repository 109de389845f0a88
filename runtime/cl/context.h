// A device that is open for work.
#ifndef CT_CL_CONTEXT_H
#define CT_CL_CONTEXT_H

#include "cl/device.h"
#include "cl/faults.h"
#include "cl/program.h"
#include "cl/queue.h"
#include "cl/tuning.h"
#include "cl/verdict.h"

struct cleat_context {
    ct_arena arena;
    int references;
    ct_api api;
    ct_device device;
    cl_context handle;
    ct_queue queue;
    ct_faults faults;
    ct_clblast clblast;
    CT_LIST(ct_program) programs;
    CT_LIST(ct_program_verdict) verdicts;
    bool half_math_failed;   // So no candidate that multiplies halves is tried again.
    struct ct_store *stores; // The constants that plans share.
    uint64_t tensors_made;
    int64_t buffer_bytes; // Of all that it holds.
    bool cache_failure_logged;

    ct_family family;
    const char *cache_dir;
    uint64_t max_buffer_size;
    uint64_t max_launch_work; // 0 for the family's figure.
    bool poison_memory;
    cleat_precision precision;
    ct_tuning tuning;
    char preferred[CT_VARIANT_NAME_SIZE]; // By cleat_context_prefer_variant.
    bool own_kernels_only;
    bool checks_variants;
};

// Adds a reference, which cleat_context_destroy drops.
cleat_context *ct_context_retain(cleat_context *context);

#endif
