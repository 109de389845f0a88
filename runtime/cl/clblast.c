#include "cl/clblast.h"

#include "base/numbers.h"
#include "base/system.h"
#include "cl/buffer.h"

#include <stdlib.h>
#include <string.h>

enum { ROW_MAJOR = 101, AS_STORED = 111, TRANSPOSED = 112, REASON_SIZE = 512 };

// Each returns 0, an OpenCL error, or a negative code of CLBlast's own.
typedef struct ct_clblast_routines {
    int (*gemm)(int layout, int transpose_a, int transpose_b, size_t m, size_t n, size_t k,
                float alpha, cl_mem a, size_t a_offset, size_t a_stride, cl_mem b, size_t b_offset,
                size_t b_stride, float beta, cl_mem c, size_t c_offset, size_t c_stride,
                cl_command_queue *queue, cl_event *event, cl_mem workspace);
    int (*measure_workspace)(int layout, int transpose_a, int transpose_b, size_t m, size_t n,
                             size_t k, size_t a_offset, size_t a_stride, size_t b_offset,
                             size_t b_stride, size_t c_offset, size_t c_stride,
                             cl_command_queue *queue, size_t *bytes);
    int (*clear_cache)(void);
} ct_clblast_routines;

// CLBlast's programs keep their cl_contexts alive, in one cache for the whole process that can only
// be emptied as a whole. So the last context that uses it does that, unless the process is exiting
// and the cache is gone.
static struct {
    int users;
    bool watches_exit, exiting;
} shared;

static void note_exit(void) {
    ct_global_lock();
    shared.exiting = true;
    ct_global_unlock();
}

// Handlers run last to first, so this one comes before the destructors of a library that is open.
static void add_user(void) {
    ct_global_lock();
    shared.users++;
    shared.watches_exit = shared.watches_exit || atexit(note_exit) == 0;
    ct_global_unlock();
}

void ct_clblast_release(cleat_context *context) {
    if (!context->clblast.routines)
        return;
    ct_global_lock();
    bool clears = --shared.users == 0 && !shared.exiting;
    ct_global_unlock();
    if (clears)
        context->clblast.routines->clear_cache();
}

static cleat_status open_library(void **library) {
    char path[CT_PATH_SIZE], reason[REASON_SIZE];
    const char *const named[] = {path, NULL};
    const char *const *names = ct_environment("CLEAT_CLBLAST_LIBRARY", path, sizeof path)
                                   ? named
                                   : ct_clblast_library_names;
    if (strcmp(names[0], "none") == 0)
        return CT_FAIL(CLEAT_ERROR_UNSUPPORTED, "CLEAT_CLBLAST_LIBRARY is none");
    for (int i = 0; names[i]; i++) {
        *library = ct_library_open(names[i], reason, i ? 0 : sizeof reason);
        if (*library)
            return CLEAT_OK;
    }
    return CT_FAIL(CLEAT_ERROR_UNSUPPORTED, "%s", reason);
}

// One OpenCL library crashes on another's handles. CLBlast's calls go to the one that the program
// has loaded for all, or else to the one that it links, which is the usual loader unless the system
// can tell.
static bool shares_driver(const cleat_context *context, void *library) {
    void *found = ct_library_symbol(ct_library_open(NULL, NULL, 0), "clFinish");
    if (!found)
        found = ct_library_symbol(library, "clFinish");
    void *loader = found ? NULL : ct_library_open(ct_opencl_library_names[0], NULL, 0);
    if (loader)
        found = ct_library_symbol(loader, "clFinish");
    return memcmp(&found, &context->api.Finish, sizeof found) == 0;
}

static cleat_status find_routines(cleat_context *context) {
    static const struct {
        const char *name;
        size_t offset;
    } calls[] = {
        {"CLBlastSgemmWithTempBuffer", offsetof(ct_clblast_routines, gemm)},
        {"CLBlastSGemmTempBufferSize", offsetof(ct_clblast_routines, measure_workspace)},
        {"CLBlastClearCache", offsetof(ct_clblast_routines, clear_cache)},
    };
    void *library = NULL;
    CT_TRY(open_library(&library));
    if (!shares_driver(context, library))
        return CT_FAIL(CLEAT_ERROR_UNSUPPORTED, "it calls another OpenCL library than Cleat does");
    ct_clblast_routines *routines = CT_NEW(&context->arena, ct_clblast_routines, 1);
    if (!routines)
        return CT_NO_MEMORY();
    for (int i = 0; i < CT_COUNT(calls); i++) {
        void *address = ct_library_symbol(library, calls[i].name);
        if (!address)
            return CT_FAIL(CLEAT_ERROR_UNSUPPORTED, "it is too old to have %s", calls[i].name);
        memcpy((char *)routines + calls[i].offset, &address, sizeof address);
    }
    context->clblast.routines = routines;
    add_user();
    return CLEAT_OK;
}

static int form_of(const ct_blas_matrix *matrix) {
    return matrix->transposed ? TRANSPOSED : AS_STORED;
}

cl_int ct_clblast_enqueue(cleat_context *context, const ct_blas_call *call, cl_event *event) {
    const ct_blas_matrix *a = &call->matrices[CT_BLAS_LEFT], *b = &call->matrices[CT_BLAS_RIGHT];
    const ct_blas_matrix *c = &call->matrices[CT_BLAS_RESULT];
    return context->clblast.routines->gemm(
        ROW_MAJOR, form_of(a), form_of(b), (size_t)call->rows, (size_t)call->columns,
        (size_t)call->depth, 1, a->buffer, (size_t)a->offset, (size_t)a->stride, b->buffer,
        (size_t)b->offset, (size_t)b->stride, 0, c->buffer, (size_t)c->offset, (size_t)c->stride,
        &context->queue.handle, event, call->workspace);
}

// All its GEMM kernels are one program, which the smallest product compiles. So no run compiles,
// and a device that it does not suit is known while another candidate can still be chosen.
static cleat_status warm_up(cleat_context *context) {
    ct_blas_call call = {.rows = 1, .columns = 1, .depth = 1};
    cl_mem buffer;
    CT_TRY(ct_buffer_create(context, CT_BLAS_MATRICES * sizeof(float), &buffer));
    for (int i = 0; i < CT_BLAS_MATRICES; i++)
        call.matrices[i] = (ct_blas_matrix){buffer, i, 1, false};
    cl_int code = ct_clblast_enqueue(context, &call, NULL);
    ct_buffer_destroy(context, buffer);
    return code ? CT_FAIL(CLEAT_ERROR_UNSUPPORTED, "its first product gave the error %d", (int)code)
                : CLEAT_OK;
}

// A failure is remembered, since CLBlast prints most of its own.
static cleat_status start(cleat_context *context) {
    ct_clblast *clblast = &context->clblast;
    if (!clblast->routines && !clblast->problem) {
        cleat_status status = find_routines(context);
        if (status == CLEAT_OK)
            status = warm_up(context);
        if (status == CLEAT_OK)
            return CLEAT_OK;
        clblast->problem = ct_format(&context->arena, "%s", cleat_last_error());
        if (!clblast->problem)
            clblast->problem = "memory ran out";
        ct_log(CLEAT_LOG_INFO, "CLBlast is not used: %s", clblast->problem);
    }
    return clblast->problem
               ? CT_FAIL(CLEAT_ERROR_UNSUPPORTED, "CLBlast is not used: %s", clblast->problem)
               : CLEAT_OK;
}

cleat_status ct_clblast_prepare(cleat_context *context, ct_blas_call *call) {
    // CLBlast copies each matrix that does not start its buffer, so this is the worst case.
    enum { SOME_OFFSET = 1 };
    CT_TRY(start(context));
    const ct_blas_matrix *a = &call->matrices[CT_BLAS_LEFT], *b = &call->matrices[CT_BLAS_RIGHT];
    int code = context->clblast.routines->measure_workspace(
        ROW_MAJOR, form_of(a), form_of(b), (size_t)call->rows, (size_t)call->columns,
        (size_t)call->depth, SOME_OFFSET, (size_t)a->stride, SOME_OFFSET, (size_t)b->stride,
        SOME_OFFSET, (size_t)call->matrices[CT_BLAS_RESULT].stride, &context->queue.handle,
        &call->workspace_bytes);
    // Its kernels count elements in an int.
    uint64_t limit = CT_MIN(context->max_buffer_size, (uint64_t)INT32_MAX * sizeof(float));
    if (code != 0 || call->workspace_bytes > limit)
        return CT_FAIL(CLEAT_ERROR_UNSUPPORTED, "CLBlast's workspace does not fit one buffer");
    return CLEAT_OK;
}
