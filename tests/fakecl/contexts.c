// Contexts and queues. A context has one device.
#include "internal.h"

cl_context clCreateContext(const cl_context_properties *properties, cl_uint num_devices,
                           const cl_device_id *devices,
                           void(CL_CALLBACK *notify)(const char *, const void *, size_t, void *),
                           void *user_data, cl_int *errcode_ret) {
    BEGIN_CREATE(errcode_ret);
    (void)properties; // They name an imitated platform.
    if (num_devices != 1)
        return refuse(CL_INVALID_VALUE, errcode_ret);
    cl_context_properties on_real[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)real.platform,
                                       0};
    return adopt(real.api.clCreateContext(on_real, 1, &real.device, notify, user_data, errcode_ret),
                 (note){.device = devices[0]});
}

cl_int clGetContextInfo(cl_context context, cl_context_info name, size_t size, void *value,
                        size_t *size_ret) {
    BEGIN();
    if (name == CL_CONTEXT_DEVICES)
        return answer(&note_on(context)->device, sizeof(void *), size, value, size_ret);
    return real.api.clGetContextInfo(context, name, size, value, size_ret);
}

cl_command_queue create_queue(cl_context context, cl_device_id device,
                              cl_command_queue_properties properties, cl_int *error) {
    if (device != note_on(context)->device)
        return refuse(CL_INVALID_DEVICE, error);
    bool profiling = properties & CL_QUEUE_PROFILING_ENABLE;
    return adopt(real.api.clCreateCommandQueue(context, real.device, properties, error),
                 (note){.device = device, .profiling = profiling});
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int *errcode_ret) {
    BEGIN_CREATE(errcode_ret);
    return create_queue(context, device, properties, errcode_ret);
}

cl_int clGetCommandQueueInfo(cl_command_queue queue, cl_command_queue_info name, size_t size,
                             void *value, size_t *size_ret) {
    BEGIN();
    if (name == CL_QUEUE_DEVICE)
        return answer(&note_on(queue)->device, sizeof(void *), size, value, size_ret);
    return real.api.clGetCommandQueueInfo(queue, name, size, value, size_ret);
}
