// The OpenCL library, opened at run time. Only calls from OpenCL 1.1 are listed.
#ifndef CT_CL_API_H
#define CT_CL_API_H

#include "base/arena.h"

#include <CL/cl.h>

// clang-format off
#define CT_OPENCL_CALLS(CALL) \
    CALL(cl_int, GetPlatformIDs, (cl_uint, cl_platform_id *, cl_uint *)) \
    CALL(cl_int, GetPlatformInfo, (cl_platform_id, cl_platform_info, size_t, void *, size_t *)) \
    CALL(cl_int, GetDeviceIDs, (cl_platform_id, cl_device_type, cl_uint, cl_device_id *, \
                                cl_uint *)) \
    CALL(cl_int, GetDeviceInfo, (cl_device_id, cl_device_info, size_t, void *, size_t *)) \
    CALL(cl_context, CreateContext, (const cl_context_properties *, cl_uint, \
        const cl_device_id *, void (CL_CALLBACK *)(const char *, const void *, size_t, void *), \
        void *, cl_int *)) \
    CALL(cl_int, RetainContext, (cl_context)) \
    CALL(cl_int, ReleaseContext, (cl_context)) \
    CALL(cl_int, GetContextInfo, (cl_context, cl_context_info, size_t, void *, size_t *)) \
    CALL(cl_command_queue, CreateCommandQueue, (cl_context, cl_device_id, \
                                                cl_command_queue_properties, cl_int *)) \
    CALL(cl_int, RetainCommandQueue, (cl_command_queue)) \
    CALL(cl_int, ReleaseCommandQueue, (cl_command_queue)) \
    CALL(cl_int, GetCommandQueueInfo, (cl_command_queue, cl_command_queue_info, size_t, void *, \
                                       size_t *)) \
    CALL(cl_mem, CreateBuffer, (cl_context, cl_mem_flags, size_t, void *, cl_int *)) \
    CALL(cl_int, RetainMemObject, (cl_mem)) \
    CALL(cl_int, ReleaseMemObject, (cl_mem)) \
    CALL(cl_int, GetMemObjectInfo, (cl_mem, cl_mem_info, size_t, void *, size_t *)) \
    CALL(cl_program, CreateProgramWithSource, (cl_context, cl_uint, const char **, \
                                               const size_t *, cl_int *)) \
    CALL(cl_program, CreateProgramWithBinary, (cl_context, cl_uint, const cl_device_id *, \
        const size_t *, const unsigned char **, cl_int *, cl_int *)) \
    CALL(cl_int, BuildProgram, (cl_program, cl_uint, const cl_device_id *, const char *, \
                                void (CL_CALLBACK *)(cl_program, void *), void *)) \
    CALL(cl_int, GetProgramInfo, (cl_program, cl_program_info, size_t, void *, size_t *)) \
    CALL(cl_int, GetProgramBuildInfo, (cl_program, cl_device_id, cl_program_build_info, size_t, \
                                       void *, size_t *)) \
    CALL(cl_int, ReleaseProgram, (cl_program)) \
    CALL(cl_kernel, CreateKernel, (cl_program, const char *, cl_int *)) \
    CALL(cl_int, ReleaseKernel, (cl_kernel)) \
    CALL(cl_int, SetKernelArg, (cl_kernel, cl_uint, size_t, const void *)) \
    CALL(cl_int, GetKernelWorkGroupInfo, (cl_kernel, cl_device_id, cl_kernel_work_group_info, \
                                          size_t, void *, size_t *)) \
    CALL(cl_int, EnqueueNDRangeKernel, (cl_command_queue, cl_kernel, cl_uint, const size_t *, \
        const size_t *, const size_t *, cl_uint, const cl_event *, cl_event *)) \
    CALL(cl_int, EnqueueReadBuffer, (cl_command_queue, cl_mem, cl_bool, size_t, size_t, void *, \
                                     cl_uint, const cl_event *, cl_event *)) \
    CALL(cl_int, EnqueueWriteBuffer, (cl_command_queue, cl_mem, cl_bool, size_t, size_t, \
                                      const void *, cl_uint, const cl_event *, cl_event *)) \
    CALL(cl_int, EnqueueReadBufferRect, (cl_command_queue, cl_mem, cl_bool, const size_t *, \
        const size_t *, const size_t *, size_t, size_t, size_t, size_t, void *, cl_uint, \
        const cl_event *, cl_event *)) \
    CALL(cl_int, EnqueueWriteBufferRect, (cl_command_queue, cl_mem, cl_bool, const size_t *, \
        const size_t *, const size_t *, size_t, size_t, size_t, size_t, const void *, cl_uint, \
        const cl_event *, cl_event *)) \
    CALL(void *, EnqueueMapBuffer, (cl_command_queue, cl_mem, cl_bool, cl_map_flags, size_t, \
                                    size_t, cl_uint, const cl_event *, cl_event *, cl_int *)) \
    CALL(cl_int, EnqueueUnmapMemObject, (cl_command_queue, cl_mem, void *, cl_uint, \
                                         const cl_event *, cl_event *)) \
    CALL(cl_int, WaitForEvents, (cl_uint, const cl_event *)) \
    CALL(cl_int, GetEventInfo, (cl_event, cl_event_info, size_t, void *, size_t *)) \
    CALL(cl_int, ReleaseEvent, (cl_event)) \
    CALL(cl_int, Flush, (cl_command_queue)) \
    CALL(cl_int, Finish, (cl_command_queue))
// clang-format on

typedef struct ct_api {
// NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are parts of a declaration.
#define CT_DECLARE_CALL(result, name, parameters) result(CL_API_CALL *name) parameters;
    CT_OPENCL_CALLS(CT_DECLARE_CALL)
#undef CT_DECLARE_CALL
    const char *library;
} ct_api;

// Opens the library that CLEAT_OPENCL_LIBRARY names, or else one that is already in the process, or
// the first usual one that has a platform, or the first that opens at all. If none does, gives
// CLEAT_ERROR_NO_DEVICE.
cleat_status ct_api_open(ct_arena *arena, ct_api *api);
// The last two of those, with each usual name after each of `folders`, until NULL.
cleat_status ct_api_search(ct_arena *arena, const char *const *folders, ct_api *api);

// The name of an OpenCL error, as "CL_OUT_OF_RESOURCES".
const char *ct_opencl_error_name(cl_int code);

// Turns the result of an OpenCL call into a status and a message. `action` completes "cannot ...".
cleat_status ct_check(cl_int code, const char *action);

#endif
