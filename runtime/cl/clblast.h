// CLBlast's float32 GEMM, opened at run time for the layers that tuning has given to it.
#ifndef CT_CL_CLBLAST_H
#define CT_CL_CLBLAST_H

#include "cl/api.h"

#include <cleat/device.h>

// Row-major, with `stride` elements from one stored row to the next.
typedef struct ct_blas_matrix {
    cl_mem buffer;
    int offset, stride;
    bool transposed;
} ct_blas_matrix;

enum { CT_BLAS_LEFT, CT_BLAS_RIGHT, CT_BLAS_RESULT, CT_BLAS_MATRICES };

// result = left x right. No size is 0.
typedef struct ct_blas_call {
    int rows, columns, depth;
    ct_blas_matrix matrices[CT_BLAS_MATRICES];
    size_t workspace_bytes;
    cl_mem workspace; // CLBlast uses it from its start. NULL if it needs none.
} ct_blas_call;

// Zeroed, it has not been looked for.
typedef struct ct_clblast {
    struct ct_clblast_routines *routines; // Once they are known to work with the context's driver.
    const char *problem;                  // Why it cannot be used.
} ct_clblast;

// Sets the call's `workspace_bytes`, which serve at any offsets. The first call opens CLBlast and
// has it compile its kernels. If it cannot be used, gives CLEAT_ERROR_UNSUPPORTED.
cleat_status ct_clblast_prepare(cleat_context *context, ct_blas_call *call);

// The call has been prepared. `event` may be NULL.
cl_int ct_clblast_enqueue(cleat_context *context, const ct_blas_call *call, cl_event *event);

void ct_clblast_release(cleat_context *context);

#endif
