// Buffers, and the device's memory that they take.
#include "internal.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

// All devices draw on one pool. Counters are too narrow for it on a 32-bit host.
static cl_ulong committed;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void publish_total(void) {
    add_to_counter("memory", (long)committed - add_to_counter("memory", 0));
    raise_counter("most memory", (long)committed);
}

static cl_int commit(note *buffer) {
    if (buffer->committed || buffer->parent)
        return CL_SUCCESS;
    cl_ulong total = device_number(buffer->device, CL_DEVICE_GLOBAL_MEM_SIZE);
    cl_ulong available = number_setting("FAKECL_FREE_MEMORY");
    pthread_mutex_lock(&mutex);
    cl_ulong wanted = committed + buffer->buffer_size;
    buffer->committed = wanted <= total && (!available || wanted <= available);
    if (buffer->committed) {
        committed = wanted;
        publish_total();
    }
    pthread_mutex_unlock(&mutex);
    if (wanted > total)
        return break_rule(CL_MEM_OBJECT_ALLOCATION_FAILURE, "total memory",
                          "%llu bytes, where the device has %llu", (unsigned long long)wanted,
                          (unsigned long long)total);
    return buffer->committed ? CL_SUCCESS : CL_MEM_OBJECT_ALLOCATION_FAILURE;
}

cl_int use_buffer(cl_mem buffer) {
    note *about = note_on(buffer);
    if (!about->buffer_size)
        return CL_SUCCESS; // The real library made it, or will refuse it.
    return commit(about->parent ? note_on(about->parent) : about);
}

void forget_buffer(note *buffer) {
    pthread_mutex_lock(&mutex);
    committed -= buffer->committed ? buffer->buffer_size : 0;
    publish_total();
    pthread_mutex_unlock(&mutex);
    buffer->committed = false;
    buffer->buffer_size = 0;
}

static cl_mem create_filled(cl_context context, cl_mem_flags flags, size_t size, int byte,
                            cl_int *error) {
    void *filling = malloc(size);
    if (!filling)
        return refuse(CL_OUT_OF_HOST_MEMORY, error);
    memset(filling, byte, size);
    cl_mem buffer =
        real.api.clCreateBuffer(context, flags | CL_MEM_COPY_HOST_PTR, size, filling, error);
    free(filling);
    return buffer;
}

static cl_int check_request(cl_device_id device, cl_mem_flags flags, size_t size) {
    cl_ulong limit = device_number(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    if (size > limit)
        return break_rule(CL_INVALID_BUFFER_SIZE, "allocation size",
                          "%zu bytes, where one buffer holds %llu", size,
                          (unsigned long long)limit);
    if (flags & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS))
        return require_version(device, 12, CL_INVALID_VALUE, "a CL_MEM_HOST flag");
    return CL_SUCCESS;
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host_ptr,
                      cl_int *errcode_ret) {
    BEGIN_CREATE(errcode_ret);
    note about = {.device = note_on(context)->device, .buffer_size = size};
    cl_int status = check_request(about.device, flags, size);
    if (status == CL_SUCCESS && (host_ptr || !setting("FAKECL_LAZY_MEMORY")))
        status = commit(&about);
    if (status != CL_SUCCESS)
        return refuse(status, errcode_ret);
    bool dirty = is_strict(about.device) || setting("FAKECL_DIRTY_MEMORY");
    // No kernel writes the results of a recorded run, which would be whatever the heap held.
    bool recorded = setting("FAKECL_RECORD");
    cl_mem buffer = (dirty || recorded) && !host_ptr && size > 0
                        ? create_filled(context, flags, size, dirty ? 0xff : 0, errcode_ret)
                        : real.api.clCreateBuffer(context, flags, size, host_ptr, errcode_ret);
    if (!buffer)
        forget_buffer(&about);
    return adopt(buffer, about);
}

cl_mem clCreateSubBuffer(cl_mem buffer, cl_mem_flags flags,
                         cl_buffer_create_type buffer_create_type, const void *buffer_create_info,
                         cl_int *errcode_ret) {
    BEGIN_CREATE(errcode_ret);
    const cl_buffer_region *region = buffer_create_info;
    cl_device_id device = note_on(buffer)->device;
    size_t alignment = (size_t)device_number(device, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8;
    if (region->origin % alignment != 0)
        return refuse(break_rule(CL_MISALIGNED_SUB_BUFFER_OFFSET, "alignment",
                                 "a sub-buffer at %zu, which is no multiple of %zu", region->origin,
                                 alignment),
                      errcode_ret);
    return adopt(real.api.clCreateSubBuffer(buffer, flags, buffer_create_type, region, errcode_ret),
                 (note){.device = device, .buffer_size = region->size, .parent = buffer});
}

cl_int clGetMemObjectInfo(cl_mem memobj, cl_mem_info name, size_t size, void *value,
                          size_t *size_ret) {
    BEGIN();
    return real.api.clGetMemObjectInfo(memobj, name, size, value, size_ret);
}
