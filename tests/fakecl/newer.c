// Calls from after OpenCL 1.1. A loader exports them whatever is behind it, and an older driver
// then crashes. Here they break a rule instead.
#include "internal.h"

cl_int require_version(cl_device_id device, int version, cl_int code, const char *what) {
    int has = device_version(device, CL_DEVICE_VERSION);
    if (has >= version)
        return CL_SUCCESS;
    return break_rule(code, "API version", "%s needs OpenCL %d.%d, and the device has %d.%d", what,
                      version / 10, version % 10, has / 10, has % 10);
}

#define NEED(version, device) require_version(device, version, CL_INVALID_OPERATION, __func__)

cl_int clRetainDevice(cl_device_id device) {
    BEGIN();
    return NEED(12, device);
}

cl_int clReleaseDevice(cl_device_id device) {
    BEGIN();
    return NEED(12, device);
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void *pattern,
                           size_t pattern_size, size_t offset, size_t size, cl_uint num_events,
                           const cl_event *wait_list, cl_event *event) {
    BEGIN();
    TRY(NEED(12, note_on(queue)->device));
    TRY(use_buffer(buffer));
    return enqueued(real.api.clEnqueueFillBuffer(queue, buffer, pattern, pattern_size, offset, size,
                                                 num_events, wait_list, event),
                    queue, CL_FALSE, event);
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint num_events,
                                   const cl_event *wait_list, cl_event *event) {
    BEGIN();
    TRY(NEED(12, note_on(queue)->device));
    return enqueued(real.api.clEnqueueMarkerWithWaitList(queue, num_events, wait_list, event),
                    queue, CL_FALSE, event);
}

cl_command_queue clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                    const cl_queue_properties *properties,
                                                    cl_int *errcode_ret) {
    BEGIN_CREATE(errcode_ret);
    cl_int status = NEED(20, device);
    if (status != CL_SUCCESS)
        return refuse(status, errcode_ret);
    bool given = properties && properties[0] == CL_QUEUE_PROPERTIES;
    return create_queue(context, device, given ? properties[1] : 0, errcode_ret);
}
