// Copies between a tensor and the host that go on while the host and the device work.
//
// Uploads have a queue of their own, so that a device can copy while it computes. The host keeps
// the two queues in order by waiting, and no driver has to follow an event from one to the other.
#ifndef CT_CL_TRANSFER_H
#define CT_CL_TRANSFER_H

#include "cl/faults.h"

#include <cleat/tensor.h>

typedef struct ct_transfer {
    cl_event event; // NULL if there is nothing to wait for.
    bool is_upload;
    // For a download: the launches before it, the tensor's `made_by`, and the faults so far.
    uint64_t launch_count, made_by;
    int32_t faults[CT_FAULT_COUNT];
} ct_transfer;

// Waits for the tensor's copy, if it has one. Leaves the thread's message alone.
cl_int ct_transfer_end(cleat_tensor *tensor);
// The same, only for an upload: a download is in order with the queue's other work.
cleat_status ct_await_upload(cleat_tensor *tensor);

#endif
