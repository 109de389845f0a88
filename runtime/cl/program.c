#include "cl/program.h"

#include "base/numbers.h"
#include "base/system.h"
#include "base/text.h"
#include "cl/cache.h"
#include "cl/context.h"

#include <string.h>

// Some compilers print their warnings straight to stderr.
#define STANDARD_OPTIONS "-w "

uint64_t ct_source_hash(const ct_source *source) {
    uint64_t hash = CT_HASH_START;
    for (const char *const *piece = source->pieces; *piece; piece++)
        hash = ct_hash(hash, *piece, strlen(*piece));
    return hash;
}

// Drivers are best tested with a single string.
static const char *join_pieces(ct_arena *arena, const ct_source *source) {
    size_t size = 1;
    for (const char *const *piece = source->pieces; *piece; piece++)
        size += strlen(*piece);
    char *text = ct_allocate(arena, size, 1);
    for (const char *const *piece = source->pieces; text && *piece; piece++)
        ct_append(text, size, "%s", *piece);
    return text;
}

static cl_kernel create_handle(const cleat_context *context, const ct_program *program,
                               cl_int *code) {
    char name[64];
    snprintf(name, sizeof name, "%s_kernel", program->source->name);
    return context->api.CreateKernel(program->handle, name, code);
}

static void release_handle(const cleat_context *context, ct_program *program) {
    if (program->handle)
        context->api.ReleaseProgram(program->handle);
    program->handle = NULL;
}

// A program counts as built once it has yielded its kernel: some drivers link only then.
static cl_int build(const cleat_context *context, const ct_program *program, const char *options) {
    cl_int code =
        context->api.BuildProgram(program->handle, 1, &context->device.id, options, NULL, NULL);
    cl_kernel kernel = code == CL_SUCCESS ? create_handle(context, program, &code) : NULL;
    if (kernel)
        context->api.ReleaseKernel(kernel);
    return code;
}

static ct_cached subject_of(const ct_program *program) {
    return (ct_cached){program->source->name, "bin", program->source_hash, program->options};
}

static bool load_binary(const cleat_context *context, ct_arena *scratch, ct_program *program,
                        const char *options) {
    size_t size;
    ct_cached subject = subject_of(program);
    const unsigned char *binary = ct_cache_load(context, scratch, &subject, &size);
    if (!binary)
        return false;
    cl_int verdict = CL_SUCCESS, code = CL_SUCCESS;
    program->handle = context->api.CreateProgramWithBinary(context->handle, 1, &context->device.id,
                                                           &size, &binary, &verdict, &code);
    if (code == CL_SUCCESS && verdict == CL_SUCCESS && build(context, program, options) == 0)
        return true;
    ct_log(CLEAT_LOG_INFO, "the driver rejected the cached binary of %s.cl", program->source->name);
    release_handle(context, program);
    return false;
}

// A program made from source covers every device of a borrowed context, but is built for one.
static void store_binary(cleat_context *context, ct_arena *scratch, const ct_program *program) {
    cl_device_id devices[CT_MOST_DEVICES] = {0};
    size_t sizes[CT_MOST_DEVICES] = {0}, devices_size = 0;
    unsigned char *binaries[CT_MOST_DEVICES] = {0};
    const ct_api *api = &context->api;
    if (!*context->cache_dir ||
        api->GetProgramInfo(program->handle, CL_PROGRAM_DEVICES, sizeof devices, devices,
                            &devices_size) != CL_SUCCESS)
        return;
    size_t count = CT_MIN(devices_size / sizeof(cl_device_id), CT_MOST_DEVICES);
    if (api->GetProgramInfo(program->handle, CL_PROGRAM_BINARY_SIZES, count * sizeof *sizes, sizes,
                            NULL) != CL_SUCCESS)
        return;
    for (size_t i = 0; i < count; i++) {
        binaries[i] = ct_allocate(scratch, sizes[i], 1);
        if (!binaries[i])
            return;
    }
    if (api->GetProgramInfo(program->handle, CL_PROGRAM_BINARIES, count * sizeof *binaries,
                            binaries, NULL) != CL_SUCCESS)
        return;
    ct_cached subject = subject_of(program);
    for (size_t i = 0; i < count; i++)
        if (devices[i] == context->device.id && sizes[i] > 0)
            ct_cache_store(context, scratch, &subject, binaries[i], sizes[i]);
}

static const char *build_log(const cleat_context *context, ct_arena *scratch, cl_program program) {
    const ct_api *api = &context->api;
    cl_device_id device = context->device.id;
    size_t size = 0;
    if (api->GetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size) != 0)
        size = 0;
    char *log = size > 1 ? ct_allocate(scratch, size + 1, 1) : NULL;
    if (!log || api->GetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log, NULL))
        return "(empty)";
    return log;
}

static cleat_status compile(cleat_context *context, ct_arena *scratch, ct_program *program,
                            const char *options) {
    double start = ct_seconds();
    const char *text = join_pieces(scratch, program->source);
    if (!text)
        return CT_NO_MEMORY();
    cl_int code = CL_SUCCESS;
    program->handle = context->api.CreateProgramWithSource(context->handle, 1, &text, NULL, &code);
    CT_TRY(ct_check(code, "create a program"));
    code = build(context, program, options);
    if (code == CL_SUCCESS) {
        store_binary(context, scratch, program);
        ct_log(CLEAT_LOG_INFO, "compiled %s.cl in %d ms", program->source->name,
               (int)((ct_seconds() - start) * 1e3));
        return CLEAT_OK;
    }
    if (code == CL_OUT_OF_HOST_MEMORY) {
        release_handle(context, program);
        return ct_check(code, "compile a kernel");
    }
    program->failure = ct_format(
        &context->arena,
        "the driver's compiler rejected the kernel %s.cl with %s (%d): update or reinstall the "
        "driver, and run `cleat doctor`.\nOptions: %s\nLog: %s",
        program->source->name, ct_opencl_error_name(code), (int)code, program->options,
        build_log(context, scratch, program->handle));
    release_handle(context, program);
    return program->failure ? CLEAT_OK : CT_NO_MEMORY();
}

// A rejected program is remembered too, so that each layer does not wait for the same failure.
static cleat_status add_program(cleat_context *context, const ct_source *source,
                                const char *options) {
    ct_log(CLEAT_LOG_DEBUG, "program %s.cl: %s", source->name, options);
    ct_arena scratch = {0};
    ct_program program = {.source = source,
                          .source_hash = ct_source_hash(source),
                          .options = ct_format(&context->arena, "%s", options)};
    const char *all_options = ct_format(&scratch, STANDARD_OPTIONS "%s", options);
    cleat_status status = program.options && all_options ? CLEAT_OK : CT_NO_MEMORY();
    if (status == CLEAT_OK && !load_binary(context, &scratch, &program, all_options))
        status = compile(context, &scratch, &program, all_options);
    ct_arena_free(&scratch);
    CT_TRY(status);

    ct_program *slot = CT_APPEND(&context->arena, &context->programs);
    if (!slot) {
        release_handle(context, &program);
        return CT_NO_MEMORY();
    }
    *slot = program;
    return CLEAT_OK;
}

static void query_limits(const cleat_context *context, ct_kernel *kernel) {
    const ct_api *api = &context->api;
    const ct_device *device = &context->device;
    size_t items = 0;
    cl_ulong bytes = 0;
    if (api->GetKernelWorkGroupInfo(kernel->handle, device->id, CL_KERNEL_WORK_GROUP_SIZE,
                                    sizeof items, &items, NULL) != CL_SUCCESS ||
        items == 0)
        items = 1;
    if (api->GetKernelWorkGroupInfo(kernel->handle, device->id, CL_KERNEL_LOCAL_MEM_SIZE,
                                    sizeof bytes, &bytes, NULL) != CL_SUCCESS)
        bytes = 0;
    kernel->max_group_size = (int)CT_MIN(items, (size_t)device->max_group_size);
    kernel->local_memory = bytes;
}

cleat_status ct_kernel_create(cleat_context *context, const ct_source *source, const char *options,
                              ct_kernel *kernel) {
    int index = 0;
    while (index < context->programs.count &&
           (context->programs.items[index].source != source ||
            strcmp(context->programs.items[index].options, options) != 0))
        index++;
    if (index == context->programs.count)
        CT_TRY(add_program(context, source, options));
    const ct_program *program = &context->programs.items[index];
    if (!program->handle)
        return CT_FAIL(CLEAT_ERROR_COMPILER, "%s", program->failure);

    cl_int code = CL_SUCCESS;
    kernel->handle = create_handle(context, program, &code);
    CT_TRY(ct_check(code, "create a kernel"));
    query_limits(context, kernel);
    kernel->program_hash = ct_hash(program->source_hash, options, strlen(options));
    return CLEAT_OK;
}

void ct_kernel_destroy(cleat_context *context, ct_kernel *kernel) {
    if (kernel->handle)
        context->api.ReleaseKernel(kernel->handle);
    kernel->handle = NULL;
}

cleat_status ct_kernel_set_argument(cleat_context *context, const ct_kernel *kernel, int index,
                                    size_t size, const void *value) {
    return ct_check(context->api.SetKernelArg(kernel->handle, (cl_uint)index, size, value),
                    "set a kernel's argument");
}

void ct_programs_release(cleat_context *context) {
    for (int i = 0; i < context->programs.count; i++)
        release_handle(context, &context->programs.items[i]);
}
