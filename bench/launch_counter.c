// A layer for the OpenCL loader (OPENCL_LAYERS) that counts kernel launches. The comparison reads
// it in a peer's process, to see that the peer has not quietly fallen back to its own CPU code.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

#include <stdatomic.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))

static const cl_icd_dispatch *driver;
static cl_icd_dispatch layer;
static atomic_int launches;
static _Atomic(cl_command_queue) last_queue;
static char last_device[256];

EXPORTED int counted_launches(void) {
    return launches;
}

// The name of the device that took the latest launch.
EXPORTED const char *counted_device(void) {
    return last_device;
}

static cl_int CL_API_CALL launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                 const size_t *offsets, const size_t *sizes, const size_t *groups,
                                 cl_uint event_count, const cl_event *events, cl_event *event) {
    cl_int code = driver->clEnqueueNDRangeKernel(queue, kernel, dimensions, offsets, sizes, groups,
                                                 event_count, events, event);
    launches += code == CL_SUCCESS;
    if (code == CL_SUCCESS && atomic_exchange(&last_queue, queue) != queue) {
        cl_device_id device = NULL;
        driver->clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, NULL);
        driver->clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof last_device, last_device, NULL);
    }
    return code;
}

EXPORTED cl_int CL_API_CALL clGetLayerInfo(cl_layer_info param_name, size_t param_value_size,
                                           void *param_value, size_t *param_value_size_ret) {
    const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    if (param_name != CL_LAYER_API_VERSION || (param_value && param_value_size < sizeof version))
        return CL_INVALID_VALUE;
    if (param_value)
        memcpy(param_value, &version, sizeof version);
    if (param_value_size_ret)
        *param_value_size_ret = sizeof version;
    return CL_SUCCESS;
}

// The loader fills the entries that a layer leaves empty.
EXPORTED cl_int CL_API_CALL clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                                        cl_uint *num_entries_ret,
                                        const cl_icd_dispatch **layer_dispatch_ret) {
    const cl_uint known = sizeof layer / sizeof layer.clGetPlatformIDs;
    driver = target_dispatch;
    layer.clEnqueueNDRangeKernel = launch;
    *num_entries_ret = num_entries < known ? num_entries : known;
    *layer_dispatch_ret = &layer;
    return CL_SUCCESS;
}
