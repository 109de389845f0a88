// How kernels report a number that they cannot work with: a word for each kind, in one buffer.
#ifndef CT_CL_FAULTS_H
#define CT_CL_FAULTS_H

#include "cl/api.h"

#include <cleat/device.h>

// kernels/tensor.h has the same order.
typedef enum ct_fault {
    CT_FAULT_OVERFLOW,
    CT_FAULT_INDEX,
    CT_FAULT_DIVISOR,
    CT_FAULT_COUNT
} ct_fault;

typedef struct ct_faults {
    cl_mem buffer;
    bool possible;     // Such a kernel has been enqueued since the words were last read.
    const char *found; // The fault of the latest runs, once it has been read.
    int32_t words[CT_FAULT_COUNT];
} ct_faults;

// The buffer is made when it is first asked for, and belongs to the context.
cleat_status ct_fault_buffer(cleat_context *context, cl_mem *buffer);

// Runs between these two have faults of their own, which are then forgotten. No work may be in
// flight at either call.
ct_faults ct_set_faults_aside(cleat_context *context);
void ct_restore_faults(cleat_context *context, const ct_faults *earlier);

// Before a run is enqueued.
void ct_expect_faults(cleat_context *context, bool possible);

// These go before and after the wait for all work. A fault is reported until the next run.
cleat_status ct_start_reading_faults(cleat_context *context);
cleat_status ct_report_faults(cleat_context *context);

// The same round a wait for a part of the work, with a copy of the words.
cleat_status ct_start_copying_faults(cleat_context *context, int32_t words[CT_FAULT_COUNT]);
cleat_status ct_report_copied_faults(cleat_context *context, const int32_t words[CT_FAULT_COUNT]);

#endif
