// Programs and kernels.
#include "internal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char *join_source(cl_uint count, const char **strings, const size_t *lengths) {
    char *source;
    size_t size;
    FILE *stream = open_memstream(&source, &size);
    if (!stream)
        give_up("out of memory", "for a program's source");
    for (cl_uint i = 0; i < count; i++)
        fwrite(strings[i], 1, lengths && lengths[i] ? lengths[i] : strlen(strings[i]), stream);
    fclose(stream);
    return source;
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *errcode_ret) {
    BEGIN_CREATE(errcode_ret);
    cl_device_id device = note_on(context)->device;
    char *source = join_source(count, strings, lengths);
    const char *parts[] = {built_ins_of(device), source};
    cl_program program = real.api.clCreateProgramWithSource(context, 2, parts, NULL, errcode_ret);
    if (program)
        return adopt(program, (note){.device = device, .source = source});
    free(source);
    return NULL;
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint num_devices,
                                     const cl_device_id *device_list, const size_t *lengths,
                                     const unsigned char **binaries, cl_int *binary_status,
                                     cl_int *errcode_ret) {
    BEGIN_CREATE(errcode_ret);
    if (num_devices != 1 || device_list[0] != note_on(context)->device)
        return refuse(CL_INVALID_DEVICE, errcode_ret);
    return adopt(real.api.clCreateProgramWithBinary(context, 1, &real.device, lengths, binaries,
                                                    binary_status, errcode_ret),
                 (note){.device = device_list[0]});
}

static bool must_fail(const char *source, const char *options) {
    const char *text = setting("FAKECL_BUILD_FAILS");
    return text && (strcmp(text, "*") == 0 || (source && strstr(source, text)) ||
                    (options && strstr(options, text)));
}

static bool is_singled_out(const char *variable, const char *options) {
    return setting(variable) && options && strstr(options, setting(variable));
}

cl_int clBuildProgram(cl_program program, cl_uint num_devices, const cl_device_id *device_list,
                      const char *options, void(CL_CALLBACK *notify)(cl_program, void *),
                      void *user_data) {
    BEGIN();
    note *about = note_on(program);
    if (num_devices > 0 && device_list[0] != about->device)
        return CL_INVALID_DEVICE;
    about->build_failed = must_fail(about->source, options);
    about->wrong = is_singled_out("FAKECL_WRONG_KERNELS", options);
    about->slow = is_singled_out("FAKECL_SLOW_KERNELS", options);
    if (about->build_failed)
        return CL_BUILD_PROGRAM_FAILURE;
    if (setting("FAKECL_RECORD")) {
        free(about->options);
        about->options = strdup(options ? options : "");
        return about->options ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
    }
    return real.api.clBuildProgram(program, 1, &real.device, options, notify, user_data);
}

cl_int clGetProgramInfo(cl_program program, cl_program_info name, size_t size, void *value,
                        size_t *size_ret) {
    BEGIN();
    if (name == CL_PROGRAM_DEVICES)
        return answer(&note_on(program)->device, sizeof(void *), size, value, size_ret);
    if (note_on(program)->options)
        return CL_INVALID_PROGRAM_EXECUTABLE;
    return real.api.clGetProgramInfo(program, name, size, value, size_ret);
}

cl_int clGetProgramBuildInfo(cl_program program, cl_device_id device, cl_program_build_info name,
                             size_t size, void *value, size_t *size_ret) {
    BEGIN();
    const note *about = note_on(program);
    if (device != about->device)
        return CL_INVALID_DEVICE;
    if (about->build_failed && name == CL_PROGRAM_BUILD_LOG)
        return answer(FAKECL_BUILD_LOG, sizeof FAKECL_BUILD_LOG, size, value, size_ret);
    return real.api.clGetProgramBuildInfo(program, real.device, name, size, value, size_ret);
}

cl_kernel clCreateKernel(cl_program program, const char *kernel_name, cl_int *errcode_ret) {
    BEGIN_CREATE(errcode_ret);
    if (note_on(program)->options) {
        if (errcode_ret)
            *errcode_ret = CL_SUCCESS;
        return record_kernel(program, kernel_name);
    }
    return adopt(real.api.clCreateKernel(program, kernel_name, errcode_ret),
                 (note){.device = note_on(program)->device,
                        .wrong = note_on(program)->wrong,
                        .slow = note_on(program)->slow});
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    BEGIN();
    if (!note_on(kernel)->serial)
        return real.api.clSetKernelArg(kernel, index, size, value);
    record_argument(kernel, index, size, value);
    return CL_SUCCESS;
}

size_t kernel_group_limit(cl_kernel kernel) {
    size_t limit = note_on(kernel)->serial ? SIZE_MAX : 1;
    if (!note_on(kernel)->serial)
        real.api.clGetKernelWorkGroupInfo(kernel, real.device, CL_KERNEL_WORK_GROUP_SIZE,
                                          sizeof limit, &limit, NULL);
    size_t of_device = device_group_limit(note_on(kernel)->device);
    size_t imposed = (size_t)number_setting("FAKECL_KERNEL_GROUP_SIZE");
    if (of_device < limit)
        limit = of_device;
    return imposed > 0 && imposed < limit ? imposed : limit;
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                cl_kernel_work_group_info name, size_t size, void *value,
                                size_t *size_ret) {
    BEGIN();
    if (device && device != note_on(kernel)->device)
        return CL_INVALID_DEVICE;
    if (name == CL_KERNEL_WORK_GROUP_SIZE)
        return answer(&(size_t){kernel_group_limit(kernel)}, sizeof(size_t), size, value, size_ret);
    if (note_on(kernel)->serial)
        return CL_INVALID_VALUE;
    return real.api.clGetKernelWorkGroupInfo(kernel, real.device, name, size, value, size_ret);
}
