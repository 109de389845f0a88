#include "platform.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

const char *const clblast_library_names[] = {"libclblast.so.1", "libclblast.so", NULL};
const char opencl_library_name[] = "libOpenCL.so.1";

void *library_open(const char *name) {
    return dlopen(name, RTLD_NOW | RTLD_LOCAL);
}

any_function *library_function(void *library, const char *name) {
    void *address = dlsym(library, name);
    any_function *function;
    memcpy(&function, &address, sizeof function);
    return function;
}

int stdout_divert(void) {
    fflush(stdout);
    int saved = dup(STDOUT_FILENO);
    if (saved >= 0)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    return saved;
}

void stdout_restore(int saved) {
    fflush(stdout);
    if (saved >= 0) {
        dup2(saved, STDOUT_FILENO);
        close(saved);
    }
}
