#include "internal.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

real_opencl real;

#define SLOT(name)                                                                                 \
    { #name, &real.api.name }
static const struct {
    const char *name;
    void *slot;
} forwarded[] = {
    SLOT(clGetPlatformIDs),
    SLOT(clGetPlatformInfo),
    SLOT(clGetDeviceIDs),
    SLOT(clGetDeviceInfo),
    SLOT(clCreateContext),
    SLOT(clRetainContext),
    SLOT(clReleaseContext),
    SLOT(clGetContextInfo),
    SLOT(clCreateCommandQueue),
    SLOT(clRetainCommandQueue),
    SLOT(clReleaseCommandQueue),
    SLOT(clGetCommandQueueInfo),
    SLOT(clCreateBuffer),
    SLOT(clCreateSubBuffer),
    SLOT(clRetainMemObject),
    SLOT(clReleaseMemObject),
    SLOT(clGetMemObjectInfo),
    SLOT(clCreateProgramWithSource),
    SLOT(clCreateProgramWithBinary),
    SLOT(clRetainProgram),
    SLOT(clReleaseProgram),
    SLOT(clBuildProgram),
    SLOT(clGetProgramInfo),
    SLOT(clGetProgramBuildInfo),
    SLOT(clCreateKernel),
    SLOT(clRetainKernel),
    SLOT(clReleaseKernel),
    SLOT(clSetKernelArg),
    SLOT(clGetKernelWorkGroupInfo),
    SLOT(clWaitForEvents),
    SLOT(clGetEventInfo),
    SLOT(clRetainEvent),
    SLOT(clReleaseEvent),
    SLOT(clFlush),
    SLOT(clFinish),
    SLOT(clEnqueueReadBuffer),
    SLOT(clEnqueueWriteBuffer),
    SLOT(clEnqueueReadBufferRect),
    SLOT(clEnqueueWriteBufferRect),
    SLOT(clEnqueueMapBuffer),
    SLOT(clEnqueueUnmapMemObject),
    SLOT(clEnqueueNDRangeKernel),
    SLOT(clEnqueueMarker),
    SLOT(clEnqueueMarkerWithWaitList),
    SLOT(clEnqueueFillBuffer),
};

_Noreturn void give_up(const char *why, const char *detail) {
    fprintf(stderr, "fakecl: %s: %s\n", why, detail);
    abort();
}

static bool find_real_device(cl_device_type type) {
    enum { MOST = 16 };
    cl_platform_id platforms[MOST];
    cl_uint count = 0;
    real.api.clGetPlatformIDs(MOST, platforms, &count);
    for (cl_uint i = 0; i < count && i < MOST; i++) {
        real.platform = platforms[i];
        if (real.api.clGetDeviceIDs(real.platform, type, 1, &real.device, NULL) == CL_SUCCESS)
            return true;
    }
    return false;
}

static void open_real_library(void) {
    void *library = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        give_up("cannot open the real library", dlerror());
    for (size_t i = 0; i < COUNT(forwarded); i++) {
        void *address = dlsym(library, forwarded[i].name);
        if (!address)
            give_up("the real library lacks a function", forwarded[i].name);
        memcpy(forwarded[i].slot, &address, sizeof address);
    }
    if (!find_real_device(CL_DEVICE_TYPE_CPU) && !find_real_device(CL_DEVICE_TYPE_ALL))
        give_up("the real library has no device", "install PoCL");
}

const char *setting(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

long long number_setting(const char *name) {
    const char *value = setting(name);
    return value ? strtoll(value, NULL, 10) : 0;
}

// What FAKECL_FAIL has for this, the `call`th call that goes by `name`.
static cl_int injected_error(const char *name, long call) {
    char key[64];
    int length = snprintf(key, sizeof key, "%s=", name);
    const char *rules = setting("FAKECL_FAIL");
    const char *rule = rules ? strstr(rules, key) : NULL;
    if (!rule)
        return CL_SUCCESS;
    char *end;
    cl_int code = (cl_int)strtol(rule + length, &end, 10);
    long first = *end == '@' ? strtol(end + 1, &end, 10) : 0;
    return !first || call == first || (*end == '+' && call > first) ? code : CL_SUCCESS;
}

cl_int begin_call(const char *name) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_real_library);
    cl_int for_any = injected_error("*", add_to_counter("*", 1));
    cl_int for_this = injected_error(name, add_to_counter(name, 1));
    return for_this ? for_this : for_any;
}

void *refuse(cl_int code, cl_int *error) {
    if (error)
        *error = code;
    return NULL;
}

cl_int answer(const void *data, size_t data_size, size_t size, void *value, size_t *size_ret) {
    if (value && size < data_size)
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, data, data_size);
    if (size_ret)
        *size_ret = data_size;
    return CL_SUCCESS;
}
