// Transfers, and the ways to wait for a queue.
#include "internal.h"

#include <string.h>

cl_int enqueued(cl_int status, cl_command_queue queue, cl_bool blocking, cl_event *event) {
    if (status != CL_SUCCESS)
        return status;
    note *about = note_on(queue);
    if (blocking)
        about->awaited = about->launches;
    if (event)
        adopt(*event, (note){.queue = about, .launches = about->launches});
    return status;
}

static void saw_complete(cl_event event) {
    const note *about = note_on(event);
    if (about->queue && about->queue->awaited < about->launches)
        about->queue->awaited = about->launches;
}

// The first wait after the watchdog has struck tells of it.
static cl_int take_reset(note *queue) {
    cl_int status = queue->status;
    if (!setting("FAKECL_RESET_IS_FATAL"))
        queue->status = CL_SUCCESS;
    return status;
}

// ---- Transfers ----

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                           size_t size, void *ptr, cl_uint num_events, const cl_event *wait_list,
                           cl_event *event) {
    BEGIN();
    TRY(use_buffer(buffer));
    return enqueued(real.api.clEnqueueReadBuffer(queue, buffer, blocking, offset, size, ptr,
                                                 num_events, wait_list, event),
                    queue, blocking, event);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                            size_t size, const void *ptr, cl_uint num_events,
                            const cl_event *wait_list, cl_event *event) {
    BEGIN();
    TRY(use_buffer(buffer));
    // A blocking write may return once it has copied the data, so it waits for no launch.
    return enqueued(real.api.clEnqueueWriteBuffer(queue, buffer, blocking, offset, size, ptr,
                                                  num_events, wait_list, event),
                    queue, CL_FALSE, event);
}

cl_int clEnqueueReadBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                               const size_t *buffer_origin, const size_t *host_origin,
                               const size_t *region, size_t buffer_row_pitch,
                               size_t buffer_slice_pitch, size_t host_row_pitch,
                               size_t host_slice_pitch, void *ptr, cl_uint num_events,
                               const cl_event *wait_list, cl_event *event) {
    BEGIN();
    TRY(use_buffer(buffer));
    cl_int status = real.api.clEnqueueReadBufferRect(
        queue, buffer, blocking, buffer_origin, host_origin, region, buffer_row_pitch,
        buffer_slice_pitch, host_row_pitch, host_slice_pitch, ptr, num_events, wait_list, event);
    return enqueued(status, queue, blocking, event);
}

cl_int clEnqueueWriteBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                const size_t *buffer_origin, const size_t *host_origin,
                                const size_t *region, size_t buffer_row_pitch,
                                size_t buffer_slice_pitch, size_t host_row_pitch,
                                size_t host_slice_pitch, const void *ptr, cl_uint num_events,
                                const cl_event *wait_list, cl_event *event) {
    BEGIN();
    TRY(use_buffer(buffer));
    cl_int status = real.api.clEnqueueWriteBufferRect(
        queue, buffer, blocking, buffer_origin, host_origin, region, buffer_row_pitch,
        buffer_slice_pitch, host_row_pitch, host_slice_pitch, ptr, num_events, wait_list, event);
    return enqueued(status, queue, CL_FALSE, event);
}

void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                         cl_map_flags flags, size_t offset, size_t size, cl_uint num_events,
                         const cl_event *wait_list, cl_event *event, cl_int *errcode_ret) {
    BEGIN_CREATE(errcode_ret);
    cl_int status = use_buffer(buffer);
    if (status == CL_SUCCESS && flags & CL_MAP_WRITE_INVALIDATE_REGION)
        status = require_version(note_on(queue)->device, 12, CL_INVALID_VALUE,
                                 "CL_MAP_WRITE_INVALIDATE_REGION");
    if (status != CL_SUCCESS)
        return refuse(status, errcode_ret);
    void *address = real.api.clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, size,
                                                num_events, wait_list, event, &status);
    if (enqueued(status, queue, blocking, event) == CL_SUCCESS)
        add_to_counter("mappings", 1);
    if (errcode_ret)
        *errcode_ret = status;
    return address;
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem memobj, void *mapped_ptr,
                               cl_uint num_events, const cl_event *wait_list, cl_event *event) {
    BEGIN();
    cl_int status =
        real.api.clEnqueueUnmapMemObject(queue, memobj, mapped_ptr, num_events, wait_list, event);
    if (status == CL_SUCCESS)
        add_to_counter("mappings", -1);
    return enqueued(status, queue, CL_FALSE, event);
}

// ---- Waiting ----

cl_int clFlush(cl_command_queue queue) {
    BEGIN();
    const note *about = note_on(queue);
    long limit = (long)number_setting("FAKECL_QUEUE_LIMIT");
    if (limit && about->launches - about->awaited > limit)
        return CL_OUT_OF_HOST_MEMORY;
    return real.api.clFlush(queue);
}

// A device whose waits always fail is lost, and does no more work. After one passing failure the
// work goes on.
static bool is_lost(cl_int injected) {
    const char *rules = setting("FAKECL_FAIL");
    return injected != CL_SUCCESS && (!strchr(rules, '@') || strchr(rules, '+'));
}

cl_int clFinish(cl_command_queue queue) {
    cl_int injected = begin_call(__func__);
    if (is_lost(injected))
        real.api.clFinish(queue);
    TRY(injected);
    if (note_on(queue)->profiling && setting("FAKECL_PROFILING_HANGS"))
        return break_rule(CL_OUT_OF_RESOURCES, "profiling", "clFinish would never return");
    TRY(enqueued(real.api.clFinish(queue), queue, CL_TRUE, NULL));
    return take_reset(note_on(queue));
}

cl_int clWaitForEvents(cl_uint num_events, const cl_event *event_list) {
    cl_int injected = begin_call(__func__);
    if (is_lost(injected))
        real.api.clWaitForEvents(num_events, event_list);
    TRY(injected);
    cl_int status = real.api.clWaitForEvents(num_events, event_list);
    for (cl_uint i = 0; status == CL_SUCCESS && i < num_events; i++)
        saw_complete(event_list[i]);
    return status;
}

cl_int clGetEventInfo(cl_event event, cl_event_info name, size_t size, void *value,
                      size_t *size_ret) {
    BEGIN();
    const note *about = note_on(event);
    if (name == CL_EVENT_COMMAND_EXECUTION_STATUS && about->status != 0)
        return answer(&about->status, sizeof about->status, size, value, size_ret);
    return real.api.clGetEventInfo(event, name, size, value, size_ret);
}
