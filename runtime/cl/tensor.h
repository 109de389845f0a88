// A tensor in device memory.
#ifndef CT_CL_TENSOR_H
#define CT_CL_TENSOR_H

#include "cl/buffer.h"
#include "cl/transfer.h"

#include <cleat/tensor.h>

struct cleat_tensor {
    ct_arena arena;
    cleat_context *context;
    cleat_tensor_desc desc;
    cl_mem buffer;
    bool read_only;  // To kernels.
    uint64_t serial; // From 1. Unlike an address, it is never used again in the context.
    bool mappable;
    void *mapped;        // Its buffer's address on the host, while it has one.
    uint64_t used_until; // The queue's launch count after the latest run that was given it.
    uint64_t made_by;    // And after the first launch of the run that last wrote it, or 0.
    ct_transfer transfer;
};

// A tensor that only stands between host arrays and a plan. It is mappable if that saves a copy.
cleat_status ct_tensor_create_for_host(cleat_context *context, const cleat_tensor_desc *desc,
                                       cleat_tensor **tensor);
// As ct_buffer_start_map and ct_buffer_unmap. The second does nothing to a tensor that is not
// mapped.
cleat_status ct_tensor_start_map(cleat_tensor *tensor, bool writing);
cl_int ct_tensor_unmap(cleat_tensor *tensor);

// Fails if the run that was to write the tensor has failed. `made_by` is the tensor's, now or then.
cleat_status ct_check_not_stale(const cleat_tensor *tensor, uint64_t made_by);

ct_region ct_tensor_region(const cleat_tensor *tensor);
cleat_status ct_check_host_array(const cleat_tensor *tensor, const void *data, size_t bytes);

#endif
