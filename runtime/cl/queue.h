// Enqueuing launches, with a bound on how many are in flight.
#ifndef CT_CL_QUEUE_H
#define CT_CL_QUEUE_H

#include "cl/clblast.h"

#include <cleat/device.h>

enum { CT_QUEUE_DEPTH = 256 };

typedef struct ct_queue {
    cl_command_queue handle;
    uint64_t launch_count;
    // A ring of the launches whose events are kept, to wait for and to check.
    struct {
        cl_event event;
        uint64_t number;
    } watched[CT_QUEUE_DEPTH];
    int oldest, watched_count;
    bool has_failed; // Once a launch has failed, all are watched.
} ct_queue;

// Every launch is one-dimensional. A kernel that is split into ranges is launched once for each,
// with `first_item` as the global offset, so kernels find their work by get_global_id alone.
typedef struct ct_launch {
    cl_kernel kernel;
    size_t first_item, item_count, group_size;
    bool flush; // Send it to the device now, so that a watchdog never times it with the next.
    const ct_blas_call *call; // What CLBlast launches in place of the kernel, or NULL.
} ct_launch;

// With `watch`, a failure that shows only in the launch's event is reported too.
cleat_status ct_queue_launch(cleat_context *context, const ct_launch *launch, bool watch);

// Waits for all work even if enqueuing it ended in the failure `status`, so that no copy still uses
// the caller's memory. Returns the first failure.
cleat_status ct_queue_finish_after(cleat_context *context, cleat_status status);
// The same, but it leaves faults for the calls that read results.
cleat_status ct_queue_wait_after(cleat_context *context, cleat_status status);

// Waits for all work and drops the queue.
void ct_queue_release(cleat_context *context);

#endif
