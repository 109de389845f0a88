#include "cl/buffer.h"

#include "base/numbers.h"
#include "base/system.h"

#include <stdio.h>
#include <string.h>

// Kernels read and write float4 through aligned pointers.
enum { BUFFER_ALIGNMENT = 16 };

cleat_status ct_buffer_check_size(uint64_t bytes, uint64_t limit, const char *what) {
    if (bytes <= limit)
        return CLEAT_OK;
    return CT_FAIL(CLEAT_ERROR_DEVICE_MEMORY,
                   "%s needs %llu bytes, but one buffer on this device holds at most %llu: use a "
                   "smaller batch or input",
                   what, (unsigned long long)bytes, (unsigned long long)limit);
}

// Under the lock, because a garbage collector may destroy handles on any thread.
static int64_t count_bytes(cleat_context *context, int64_t more) {
    ct_global_lock();
    int64_t bytes = context->buffer_bytes += more;
    ct_global_unlock();
    return bytes;
}

cleat_status ct_check_on(cleat_context *context, cl_int code, const char *action) {
    cleat_status status = ct_check(code, action);
    const cleat_device_info *device = &context->device.info;
    if (status != CLEAT_ERROR_DEVICE_MEMORY)
        return status;
    ct_set_error("%s. The context's buffers need %lld bytes", cleat_last_error(),
                 (long long)count_bytes(context, 0));
    if (device->global_memory)
        ct_set_error("%s, and %s has %llu for all programs", cleat_last_error(), device->name,
                     (unsigned long long)device->global_memory);
    return status;
}

// All bits set is a NaN in every floating-point type.
static cleat_status poison(cleat_context *context, cl_mem buffer, size_t bytes) {
    ct_arena scratch = {0};
    void *pattern = ct_allocate(&scratch, bytes, 1);
    if (!pattern)
        return CT_NO_MEMORY();
    memset(pattern, 0xff, bytes);
    // A blocking write may return before it lands, and so be overtaken by an upload.
    cleat_status status = ct_queue_wait_after(
        context, ct_buffer_write(context, &(ct_region){buffer, 0, bytes, 1, bytes}, pattern, true));
    ct_arena_free(&scratch);
    return status;
}

static cleat_status create(cleat_context *context, cl_mem_flags flags, size_t bytes,
                           cl_mem *buffer) {
    bytes = CT_MAX(bytes, BUFFER_ALIGNMENT); // OpenCL has no empty buffers.
    cl_int code = CL_SUCCESS;
    *buffer = context->api.CreateBuffer(context->handle, flags, bytes, NULL, &code);
    char action[64];
    snprintf(action, sizeof action, "allocate %zu bytes on the device", bytes);
    count_bytes(context, (int64_t)bytes);
    cleat_status status = ct_check_on(
        context, code == CL_OUT_OF_RESOURCES ? CL_MEM_OBJECT_ALLOCATION_FAILURE : code, action);
    if (!*buffer)
        count_bytes(context, -(int64_t)bytes);
    if (status == CLEAT_OK && context->poison_memory)
        status = poison(context, *buffer, bytes);
    if (status != CLEAT_OK) {
        ct_buffer_destroy(context, *buffer);
        *buffer = NULL;
    }
    return status;
}

cleat_status ct_buffer_create(cleat_context *context, size_t bytes, cl_mem *buffer) {
    return create(context, CL_MEM_READ_WRITE, bytes, buffer);
}

cleat_status ct_buffer_create_mappable(cleat_context *context, size_t bytes, cl_mem *buffer) {
    return create(context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes, buffer);
}

cleat_status ct_buffer_borrow(cleat_context *context, cl_mem buffer, size_t bytes,
                              bool *read_only) {
    const ct_api *api = &context->api;
    cl_mem_flags flags = 0;
    cl_mem_object_type type = 0;
    cl_context owner = NULL;
    size_t size = 0;
    void *host = NULL;
    if (api->GetMemObjectInfo(buffer, CL_MEM_TYPE, sizeof type, &type, NULL) ||
        api->GetMemObjectInfo(buffer, CL_MEM_CONTEXT, sizeof(cl_context), &owner, NULL) ||
        api->GetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof size, &size, NULL) ||
        api->GetMemObjectInfo(buffer, CL_MEM_HOST_PTR, sizeof host, &host, NULL) ||
        api->GetMemObjectInfo(buffer, CL_MEM_FLAGS, sizeof flags, &flags, NULL) ||
        type != CL_MEM_OBJECT_BUFFER)
        return CT_INVALID("the cl_mem is not a valid buffer");
    if (owner != context->handle)
        return CT_INVALID("the cl_mem belongs to another cl_context: create it in "
                          "cleat_context_opencl_context(), or let Cleat borrow its context");
    if (flags & CL_MEM_WRITE_ONLY)
        return CT_INVALID("the cl_mem is CL_MEM_WRITE_ONLY, but kernels read back what they write: "
                          "create it CL_MEM_READ_WRITE");
    *read_only = flags & CL_MEM_READ_ONLY;
    if (size < bytes)
        return CT_INVALID("the cl_mem has %zu bytes, but the tensor needs %zu", size, bytes);
    if ((uintptr_t)host % BUFFER_ALIGNMENT != 0)
        return CT_INVALID("the cl_mem uses host memory that is not aligned to %d bytes: align it",
                          BUFFER_ALIGNMENT);
    CT_TRY(ct_check(api->RetainMemObject(buffer), "retain the buffer"));
    count_bytes(context, (int64_t)size);
    return CLEAT_OK;
}

void ct_buffer_destroy(cleat_context *context, cl_mem buffer) {
    if (!buffer)
        return;
    size_t size = 0;
    context->api.GetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof size, &size, NULL);
    count_bytes(context, -(int64_t)size);
    context->api.ReleaseMemObject(buffer);
}

// A copy goes into `to` if there is one, else out of `from`.
typedef struct copying {
    cl_command_queue queue;
    const char *from;
    char *to;
    bool wait;
    cl_event *event; // For its last command, or NULL.
} copying;

// The rows from `first` on, which must lie next to each other.
static cl_int copy_rows(const ct_api *api, const ct_region *region, size_t first,
                        const copying *how) {
    size_t offset = region->offset + first * region->pitch, skipped = first * region->row_bytes;
    size_t bytes = (region->rows - first) * region->row_bytes;
    return how->to ? api->EnqueueReadBuffer(how->queue, region->buffer, how->wait, offset, bytes,
                                            how->to + skipped, 0, NULL, how->event)
                   : api->EnqueueWriteBuffer(how->queue, region->buffer, how->wait, offset, bytes,
                                             how->from + skipped, 0, NULL, how->event);
}

static cl_int copy(const ct_api *api, const ct_region *region, const copying *how) {
    size_t row_bytes = region->row_bytes, pitch = region->pitch, last = region->rows - 1;
    if (region->rows == 0 || row_bytes == 0)
        return CL_SUCCESS;
    if (last == 0 || pitch == row_bytes)
        return copy_rows(api, region, 0, how);
    // The last row goes by itself: the buffer may end with it, and some drivers want a whole pitch
    // after each row of a rectangle.
    const size_t origin[3] = {region->offset, 0, 0}, host_origin[3] = {0, 0, 0};
    const size_t extent[3] = {row_bytes, last, 1};
    cl_int code = how->to ? api->EnqueueReadBufferRect(how->queue, region->buffer, how->wait,
                                                       origin, host_origin, extent, pitch, 0,
                                                       row_bytes, 0, how->to, 0, NULL, NULL)
                          : api->EnqueueWriteBufferRect(how->queue, region->buffer, how->wait,
                                                        origin, host_origin, extent, pitch, 0,
                                                        row_bytes, 0, how->from, 0, NULL, NULL);
    return code == CL_SUCCESS ? copy_rows(api, region, last, how) : code;
}

cleat_status ct_buffer_write(cleat_context *context, const ct_region *region, const void *data,
                             bool wait) {
    copying how = {context->queue.handle, .from = data, .wait = wait};
    return ct_check_on(context, copy(&context->api, region, &how), "copy data to the device");
}

cleat_status ct_buffer_start_read(cleat_context *context, const ct_region *region, void *data,
                                  cl_event *event) {
    copying how = {context->queue.handle, .to = data, .event = event};
    return ct_check_on(context, copy(&context->api, region, &how), "copy data from the device");
}

cleat_status ct_buffer_start_upload(cleat_context *context, const ct_region *region,
                                    const void *data, cl_event *event) {
    copying how = {context->queue.uploads, .from = data, .event = event};
    return ct_check_on(context, copy(&context->api, region, &how), "copy data to the device");
}

cleat_status ct_buffer_start_map(cleat_context *context, cl_mem buffer, size_t bytes, bool writing,
                                 void **address) {
    cl_int code = CL_SUCCESS;
    void *mapped = context->api.EnqueueMapBuffer(context->queue.handle, buffer, CL_FALSE,
                                                 writing ? CL_MAP_WRITE : CL_MAP_READ, 0, bytes, 0,
                                                 NULL, NULL, &code);
    *address = code == CL_SUCCESS ? mapped : NULL;
    return ct_check_on(context, code, "map the device's memory");
}

cl_int ct_buffer_unmap(cleat_context *context, cl_mem buffer, void *address) {
    return context->api.EnqueueUnmapMemObject(context->queue.handle, buffer, address, 0, NULL,
                                              NULL);
}
