// Programs. The handle stands for the source; each build makes a real program of its own, since
// what the real compiler is given depends on the options.
#include "internal.h"

#include <stdlib.h>
#include <string.h>

// A binary is this, and then the source. So a program that comes from the caller's cache meets the
// same rules and faults as a new one, while the real binaries are kept by what they were made from.
#define BINARY_MARK "// A binary of the imitation driver\n"

bool is_singled_out(const char *variable, const note *about) {
    const char *part = setting(variable);
    return part && (strcmp(part, "*") == 0 || (about->name && strstr(about->name, part)) ||
                    (about->source && strstr(about->source, part)) ||
                    (about->options && strstr(about->options, part)));
}

static cl_program create(cl_context context, char *source, cl_int *error) {
    cl_program program =
        real.api.clCreateProgramWithSource(context, 1, (const char *[]){source}, NULL, error);
    if (!program)
        free(source);
    return adopt(program,
                 (note){.device = note_on(context)->device, .context = context, .source = source});
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *errcode_ret) {
    BEGIN_CREATE(errcode_ret);
    text source;
    open_text(&source);
    for (cl_uint i = 0; i < count; i++)
        fwrite(strings[i], 1, lengths && lengths[i] ? lengths[i] : strlen(strings[i]), source.file);
    return create(context, close_text(&source), errcode_ret);
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint num_devices,
                                     const cl_device_id *device_list, const size_t *lengths,
                                     const unsigned char **binaries, cl_int *binary_status,
                                     cl_int *errcode_ret) {
    BEGIN_CREATE(errcode_ret);
    if (num_devices != 1 || device_list[0] != note_on(context)->device)
        return refuse(CL_INVALID_DEVICE, errcode_ret);
    size_t mark = strlen(BINARY_MARK);
    bool ours = *lengths > mark && memcmp(*binaries, BINARY_MARK, mark) == 0;
    if (binary_status)
        *binary_status = ours ? CL_SUCCESS : CL_INVALID_BINARY;
    if (!ours)
        return refuse(CL_INVALID_BINARY, errcode_ret);
    return create(context, format_text("%.*s", (int)(*lengths - mark), *binaries + mark),
                  errcode_ret);
}

static cl_int build(note *program) {
    if (is_singled_out("FAKECL_BUILD_FAILS", program)) {
        program->log = format_text("%s", FAKECL_BUILD_LOG);
        return CL_BUILD_PROGRAM_FAILURE;
    }
    real_input input = real_input_of(program);
    cl_int status = is_strict(program->device) ? compile_strictly(program, input) : CL_SUCCESS;
    if (status == CL_SUCCESS && !setting("FAKECL_RECORD"))
        status = build_for_real(program, input);
    free(input.source);
    free(input.options);
    return status;
}

void forget_build(note *program) {
    if (program->built)
        real.api.clReleaseProgram(program->built);
    free(program->options);
    free(program->log);
    free(program->outline);
    program->built = NULL;
    program->options = program->log = program->outline = NULL;
}

cl_int clBuildProgram(cl_program program, cl_uint num_devices, const cl_device_id *device_list,
                      const char *options, void(CL_CALLBACK *notify)(cl_program, void *),
                      void *user_data) {
    BEGIN();
    note *about = note_on(program);
    if (num_devices > 0 && device_list[0] != about->device)
        return CL_INVALID_DEVICE;
    forget_build(about);
    about->options = format_text("%s", options ? options : "");
    about->status = build(about);
    if (notify)
        notify(program, user_data);
    return about->status;
}

cl_int clGetProgramInfo(cl_program program, cl_program_info name, size_t size, void *value,
                        size_t *size_ret) {
    BEGIN();
    const note *about = note_on(program);
    size_t mark = strlen(BINARY_MARK), length = strlen(about->source);
    if (name == CL_PROGRAM_DEVICES)
        return answer(&about->device, sizeof(void *), size, value, size_ret);
    if (name != CL_PROGRAM_BINARY_SIZES && name != CL_PROGRAM_BINARIES)
        return real.api.clGetProgramInfo(program, name, size, value, size_ret);
    if (!about->built)
        return CL_INVALID_PROGRAM_EXECUTABLE;
    if (name == CL_PROGRAM_BINARY_SIZES)
        return answer(&(size_t){mark + length}, sizeof(size_t), size, value, size_ret);
    unsigned char *binary = value ? *(unsigned char **)value : NULL;
    if (binary) {
        // NOLINTNEXTLINE(bugprone-not-null-terminated-result): a binary is no string.
        memcpy(binary, BINARY_MARK, mark);
        memcpy(binary + mark, about->source, length);
    }
    return answer(&binary, sizeof binary, size, value, size_ret);
}

cl_int clGetProgramBuildInfo(cl_program program, cl_device_id device, cl_program_build_info name,
                             size_t size, void *value, size_t *size_ret) {
    BEGIN();
    const note *about = note_on(program);
    if (device != about->device)
        return CL_INVALID_DEVICE;
    if (about->log && name == CL_PROGRAM_BUILD_LOG)
        return answer(about->log, strlen(about->log) + 1, size, value, size_ret);
    return real.api.clGetProgramBuildInfo(about->built ? about->built : program, real.device, name,
                                          size, value, size_ret);
}
