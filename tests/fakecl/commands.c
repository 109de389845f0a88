// What goes into a queue, and the ways to wait for it.
#include "internal.h"

#include <time.h>

// Takes note of a command that the real library answered with `status`, and returns that.
static cl_int enqueued(cl_int status, cl_command_queue queue, cl_bool blocking, cl_event *event) {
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

// ---- Launches ----

static cl_int check_group(cl_kernel kernel, cl_uint dimensions, const size_t *global,
                          const size_t *local) {
    size_t items = 1;
    for (cl_uint i = 0; local && i < dimensions; i++) {
        if (local[i] > device_item_limit(note_on(kernel)->device, i))
            return CL_INVALID_WORK_ITEM_SIZE;
        if (local[i] == 0 || global[i] % local[i] != 0)
            return CL_INVALID_WORK_GROUP_SIZE;
        items *= local[i];
    }
    return items > kernel_group_limit(kernel) ? CL_INVALID_WORK_GROUP_SIZE : CL_SUCCESS;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint work_dim,
                              const size_t *offset, const size_t *global, const size_t *local,
                              cl_uint num_events, const cl_event *wait_list, cl_event *event) {
    BEGIN();
    if (work_dim < 1 || work_dim > 3)
        return CL_INVALID_WORK_DIMENSION;
    cl_int status = check_group(kernel, work_dim, global, local);
    if (status != CL_SUCCESS) {
        add_to_counter("refused launches", 1);
        return status;
    }
    cl_int event_status = (cl_int)number_setting("FAKECL_EVENT_STATUS");
    size_t fast_group = (size_t)number_setting("FAKECL_FAST_GROUP");
    if (note_on(kernel)->slow || (fast_group && local && *local != fast_group))
        nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
    bool recorded = note_on(kernel)->serial;
    if (recorded)
        record_launch(kernel, offset, global, local);
    if (event_status == 0 && !setting("FAKECL_WRONG_RESULTS") && !note_on(kernel)->wrong &&
        !recorded)
        status = real.api.clEnqueueNDRangeKernel(queue, kernel, work_dim, offset, global, local,
                                                 num_events, wait_list, event);
    else if (event)
        status = real.api.clEnqueueMarker(queue, event);
    if (status != CL_SUCCESS)
        return status;

    note *about = note_on(queue);
    about->launches++;
    raise_counter("deepest queue", about->launches - about->awaited);
    if (event)
        adopt(*event, (note){.queue = about, .launches = about->launches, .status = event_status});
    return CL_SUCCESS;
}

// ---- Transfers ----

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                           size_t size, void *ptr, cl_uint num_events, const cl_event *wait_list,
                           cl_event *event) {
    BEGIN();
    return enqueued(real.api.clEnqueueReadBuffer(queue, buffer, blocking, offset, size, ptr,
                                                 num_events, wait_list, event),
                    queue, blocking, event);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                            size_t size, const void *ptr, cl_uint num_events,
                            const cl_event *wait_list, cl_event *event) {
    BEGIN();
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
    cl_int status = real.api.clEnqueueWriteBufferRect(
        queue, buffer, blocking, buffer_origin, host_origin, region, buffer_row_pitch,
        buffer_slice_pitch, host_row_pitch, host_slice_pitch, ptr, num_events, wait_list, event);
    return enqueued(status, queue, CL_FALSE, event);
}

void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                         cl_map_flags flags, size_t offset, size_t size, cl_uint num_events,
                         const cl_event *wait_list, cl_event *event, cl_int *errcode_ret) {
    BEGIN_CREATE(errcode_ret);
    cl_int status;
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
    return real.api.clFlush(queue);
}

cl_int clFinish(cl_command_queue queue) {
    BEGIN();
    return enqueued(real.api.clFinish(queue), queue, CL_TRUE, NULL);
}

cl_int clWaitForEvents(cl_uint num_events, const cl_event *event_list) {
    BEGIN();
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
