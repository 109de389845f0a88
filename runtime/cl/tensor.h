// A tensor in device memory.
#ifndef CT_CL_TENSOR_H
#define CT_CL_TENSOR_H

#include "cl/buffer.h"

#include <cleat/tensor.h>

struct cleat_tensor {
    ct_arena arena;
    cleat_context *context;
    cleat_tensor_desc desc;
    cl_mem buffer;
    bool read_only;  // To kernels.
    uint64_t serial; // From 1. Unlike an address, it is never used again in the context.
};

ct_region ct_tensor_region(const cleat_tensor *tensor);

#endif
