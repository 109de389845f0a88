// Device memory, and copies between it and the host.
#ifndef CT_CL_BUFFER_H
#define CT_CL_BUFFER_H

#include "cl/context.h"

// Fails if one buffer may not have this many bytes. `what` names them, as "the tensor \"x\"".
cleat_status ct_buffer_check_size(uint64_t bytes, uint64_t limit, const char *what);

// As ct_check, for a call at which a lazy driver may find the device full: it then adds the bytes
// that the context's buffers need, and those that the device has.
cleat_status ct_check_on(cleat_context *context, cl_int code, const char *action);

cleat_status ct_buffer_create(cleat_context *context, size_t bytes, cl_mem *buffer);
// On a device that shares the host's memory, mapping such a buffer copies nothing.
cleat_status ct_buffer_create_mappable(cleat_context *context, size_t bytes, cl_mem *buffer);
// Takes a reference to an application's buffer, if it can serve as one of at least `bytes`.
cleat_status ct_buffer_borrow(cleat_context *context, cl_mem buffer, size_t bytes, bool *read_only);
void ct_buffer_destroy(cleat_context *context, cl_mem buffer);

// Rows that lie `pitch` bytes apart in a buffer, and next to each other on the host.
typedef struct ct_region {
    cl_mem buffer;
    size_t offset, row_bytes, rows, pitch;
} ct_region;

// Without `wait`, `data` must stay as it is until the context has finished.
cleat_status ct_buffer_write(cleat_context *context, const ct_region *region, const void *data,
                             bool wait);
// `data` is complete once the context has finished. `event` may be NULL, and an empty region leaves
// it alone.
cleat_status ct_buffer_start_read(cleat_context *context, const ct_region *region, void *data,
                                  cl_event *event);
// A write in the queue for uploads, which must exist.
cleat_status ct_buffer_start_upload(cleat_context *context, const ct_region *region,
                                    const void *data, cl_event *event);

// The host may use the buffer's first `bytes` once the context has finished, and no kernel may
// until it is unmapped.
cleat_status ct_buffer_start_map(cleat_context *context, cl_mem buffer, size_t bytes, bool writing,
                                 void **address);
// Leaves the thread's message alone, so that it can clean up after a failure.
cl_int ct_buffer_unmap(cleat_context *context, cl_mem buffer, void *address);

#endif
