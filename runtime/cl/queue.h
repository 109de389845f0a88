// Enqueuing launches, with a bound on how many are in flight.
#ifndef CT_CL_QUEUE_H
#define CT_CL_QUEUE_H

#include "cl/clblast.h"

#include <cleat/device.h>

enum { CT_QUEUE_DEPTH = 256 };

typedef struct ct_queue {
    cl_command_queue handle;
    cl_command_queue uploads; // See transfer.h. It is made when first needed.
    uint64_t launch_count;
    // A ring of the launches whose events are kept, to wait for and to check.
    struct {
        cl_event event;
        uint64_t number;
    } watched[CT_QUEUE_DEPTH];
    int oldest, watched_count;
    bool has_failed; // Once a launch has failed, all are watched.
    // Launch counts: at the last wait that showed no failure, and round the latest failure.
    uint64_t sound_until, lost_from, lost_until;
} ct_queue;

// Every launch is one-dimensional. A kernel that is split into ranges is launched once for each,
// with `first_item` as the global offset, so kernels find their work by get_global_id alone.
typedef struct ct_launch {
    cl_kernel kernel;
    size_t first_item, item_count, group_size;
    bool flush; // Send it to the device now, so that a watchdog never times it with the next.
    const ct_blas_call *call; // What CLBlast launches in place of the kernel, or NULL.
} ct_launch;

// Makes an in-order queue on the context's device.
cleat_status ct_queue_create(cleat_context *context, cl_command_queue *queue);

// With `watch`, a failure that shows only in the launch's event is reported too.
cleat_status ct_queue_launch(cleat_context *context, const ct_launch *launch, bool watch);

// Whether a failure may have cost the launch that made the count `launch_count`. Never for 0.
static inline bool ct_queue_has_lost(const ct_queue *queue, uint64_t launch_count) {
    return launch_count > queue->lost_from && launch_count <= queue->lost_until;
}

// CL_COMPLETE, an earlier state above it, or an error below.
cl_int ct_event_state(const cleat_context *context, cl_event event);
// Waits for an event, releases it, and returns its error if it had one.
cl_int ct_event_retire(cleat_context *context, cl_event event);
// Waits for all that is in either queue.
cl_int ct_queue_idle(const cleat_context *context, cl_command_queue queue);

// Waits for the watched ones among the queue's first `launch_count` launches.
cleat_status ct_queue_await(cleat_context *context, uint64_t launch_count);
// The same, after it has set the later ones going and made the queue for uploads.
cleat_status ct_queue_prepare_upload(cleat_context *context, uint64_t launch_count);
cleat_status ct_queue_finish_uploads(cleat_context *context);

// Waits for all work even if enqueuing it ended in the failure `status`, so that no copy still uses
// the caller's memory. Returns the first failure.
cleat_status ct_queue_finish_after(cleat_context *context, cleat_status status);
// The same, but it leaves faults for the calls that read results.
cleat_status ct_queue_wait_after(cleat_context *context, cleat_status status);

// Waits for all work and drops the queues.
void ct_queue_release(cleat_context *context);

#endif
