#include "platform.h"

#include <io.h>
#include <stdio.h>
#include <windows.h>

const char *const clblast_library_names[] = {"clblast.dll", "libclblast.dll", NULL};
const char opencl_library_name[] = "OpenCL.dll";

void *library_open(const char *name) {
    return LoadLibraryA(name);
}

any_function *library_function(void *library, const char *name) {
    return (any_function *)GetProcAddress(library, name);
}

int stdout_divert(void) {
    fflush(stdout);
    int saved = _dup(_fileno(stdout));
    if (saved >= 0)
        _dup2(_fileno(stderr), _fileno(stdout));
    return saved;
}

void stdout_restore(int saved) {
    fflush(NULL);
    if (saved >= 0) {
        _dup2(saved, _fileno(stdout));
        _close(saved);
    }
}
