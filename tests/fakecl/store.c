// FAKECL_CACHE_DIR: the work of the real compiler and of clang, kept for every imitated device.
#include "internal.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Returns NULL if there is no store.
static char *path_of(const char *const *key) {
    const char *folder = setting("FAKECL_CACHE_DIR");
    if (!folder)
        return NULL;
    uint64_t hash = UINT64_C(14695981039346656037);
    for (; *key; key++)
        for (size_t i = 0, length = strlen(*key); i <= length; i++)
            hash = (hash ^ (unsigned char)(*key)[i]) * UINT64_C(1099511628211);
    mkdir(folder, 0777);
    return format_text("%s/%016llx", folder, (unsigned long long)hash);
}

char *store_load(const char *const *key, size_t *size) {
    char *path = path_of(key);
    FILE *file = path ? fopen(path, "rb") : NULL;
    free(path);
    if (!file)
        return NULL;
    char *data = read_to_end(file, size);
    fclose(file);
    return data;
}

void store_save(const char *const *key, const void *data, size_t size) {
    char *path = path_of(key);
    if (!path)
        return;
    char *draft = format_text("%s.XXXXXX", path);
    int file = mkstemp(draft);
    if (file >= 0) {
        bool whole = write(file, data, size) == (ssize_t)size;
        if (close(file) != 0 || !whole || rename(draft, path) != 0)
            remove(draft);
    }
    free(draft);
    free(path);
}

// ---- The real compiler ----

static cl_program load_program(const note *program, const char *options, const char *const *key) {
    size_t size;
    char *data = store_load(key, &size);
    const unsigned char *binary = (const unsigned char *)data;
    cl_program built = data ? real.api.clCreateProgramWithBinary(program->context, 1, &real.device,
                                                                 &size, &binary, NULL, NULL)
                            : NULL;
    free(data);
    if (!built || real.api.clBuildProgram(built, 1, &real.device, options, NULL, NULL) == 0)
        return built;
    real.api.clReleaseProgram(built);
    return NULL;
}

static void save_program(cl_program built, const char *const *key) {
    size_t size = 0;
    if (setting("FAKECL_CACHE_DIR"))
        real.api.clGetProgramInfo(built, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    void *binary = size ? malloc(size) : NULL;
    if (binary &&
        real.api.clGetProgramInfo(built, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL) == 0)
        store_save(key, binary, size);
    free(binary);
}

static char *log_of(cl_program failed) {
    size_t size = 0;
    real.api.clGetProgramBuildInfo(failed, real.device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = format_text("%*s", (int)size, "");
    real.api.clGetProgramBuildInfo(failed, real.device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    return log;
}

cl_int build_for_real(note *program, real_input input) {
    char device[256] = "", driver[256] = "";
    real.api.clGetDeviceInfo(real.device, CL_DEVICE_NAME, sizeof device, device, NULL);
    real.api.clGetDeviceInfo(real.device, CL_DRIVER_VERSION, sizeof driver, driver, NULL);
    const char *const key[] = {device, driver, input.options, input.source, NULL};
    program->built = load_program(program, input.options, key);
    if (program->built)
        return CL_SUCCESS;

    cl_int status;
    cl_program built = real.api.clCreateProgramWithSource(
        program->context, 1, (const char *[]){input.source}, NULL, &status);
    TRY(status);
    add_to_counter("real builds", 1);
    status = real.api.clBuildProgram(built, 1, &real.device, input.options, NULL, NULL);
    if (status == CL_SUCCESS) {
        save_program(built, key);
        program->built = built;
    } else {
        program->log = log_of(built);
        real.api.clReleaseProgram(built);
    }
    return status;
}
