// Kernels and their arguments.
#include "internal.h"

#include <stdlib.h>
#include <string.h>

cl_kernel clCreateKernel(cl_program program, const char *kernel_name, cl_int *errcode_ret) {
    BEGIN_CREATE(errcode_ret);
    const note *about = note_on(program);
    if (!about->options || about->status != CL_SUCCESS)
        return refuse(CL_INVALID_PROGRAM_EXECUTABLE, errcode_ret);
    cl_int status = CL_SUCCESS;
    cl_kernel kernel =
        about->built ? real.api.clCreateKernel(about->built, kernel_name, &status) : malloc(1);
    if (!kernel)
        return refuse(status ? status : CL_OUT_OF_HOST_MEMORY, errcode_ret);
    note first = {.device = about->device,
                  .name = format_text("%s", kernel_name),
                  .options = format_text("%s", about->options),
                  .arguments = calloc(MOST_ARGUMENTS, sizeof *first.arguments)};
    if (!first.arguments)
        give_up("out of memory", "for a kernel");
    if (about->outline)
        read_needs(about->outline, &first);
    adopt(kernel, first);
    if (!about->built)
        record_kernel(kernel, about->source);
    if (errcode_ret)
        *errcode_ret = CL_SUCCESS;
    return kernel;
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    BEGIN();
    note *about = note_on(kernel);
    if (index >= MOST_ARGUMENTS)
        return CL_INVALID_ARG_INDEX;
    argument given = {.size = size, .space = about->arguments[index].space};
    if (value && size == sizeof(cl_mem))
        memcpy(&given.buffer, value, size);
    if (!is_buffer(given.buffer))
        given.buffer = NULL;
    if (about->serial)
        record_argument(kernel, index, &given, value);
    else
        TRY(real.api.clSetKernelArg(kernel, index, size, value));
    about->arguments[index] = given;
    return CL_SUCCESS;
}

cl_ulong kernel_local_bytes(const note *kernel) {
    cl_ulong bytes = kernel->local_bytes;
    for (int i = 0; i < MOST_ARGUMENTS; i++)
        bytes += kernel->arguments[i].space == IN_LOCAL ? kernel->arguments[i].size : 0;
    return bytes;
}

size_t kernel_group_limit(cl_kernel kernel) {
    size_t limit = note_on(kernel)->serial ? SIZE_MAX : 1;
    if (!note_on(kernel)->serial)
        real.api.clGetKernelWorkGroupInfo(kernel, real.device, CL_KERNEL_WORK_GROUP_SIZE,
                                          sizeof limit, &limit, NULL);
    cl_ulong of_device = device_number(note_on(kernel)->device, CL_DEVICE_MAX_WORK_GROUP_SIZE);
    size_t imposed = (size_t)number_setting("FAKECL_KERNEL_GROUP_SIZE");
    if (of_device < limit)
        limit = (size_t)of_device;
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
    if (name == CL_KERNEL_LOCAL_MEM_SIZE && is_strict(note_on(kernel)->device))
        return answer(&(cl_ulong){kernel_local_bytes(note_on(kernel))}, sizeof(cl_ulong), size,
                      value, size_ret);
    if (note_on(kernel)->serial)
        return CL_INVALID_VALUE;
    return real.api.clGetKernelWorkGroupInfo(kernel, real.device, name, size, value, size_ret);
}
