#include "base/system.h"

#include "base/text.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static pthread_mutex_t global_mutex = PTHREAD_MUTEX_INITIALIZER;

void ct_global_lock(void) {
    pthread_mutex_lock(&global_mutex);
}

void ct_global_unlock(void) {
    pthread_mutex_unlock(&global_mutex);
}

bool ct_environment(const char *name, char *value, size_t size) {
    const char *found = getenv(name);
    snprintf(value, size, "%s", found ? found : "");
    return value[0] != '\0';
}

double ct_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

unsigned long ct_process_id(void) {
    return (unsigned long)getpid();
}

// Boards often have no loader, and keep OpenCL in the GPU vendor's library.
const char *const ct_opencl_library_names[] = {
#ifdef __APPLE__
    "/System/Library/Frameworks/OpenCL.framework/OpenCL",
#endif
    "libOpenCL.so.1",
    "libOpenCL.so",
    "libGLES_mali.so",
    "libmali.so",
    "libmali.so.1",
    "libMali.so",
    "libPVROCL.so",
    NULL,
};

#if UINTPTR_MAX > UINT32_MAX
#define LIB "lib64"
#define MULTIARCH "aarch64-linux-gnu"
#else
#define LIB "lib"
#define MULTIARCH "arm-linux-gnueabihf"
#endif

const char *const ct_opencl_library_folders[] = {
    "",
    // Tizen.
    "/hal/" LIB "/driver/",
    "/hal/" LIB "/",
    "/usr/" LIB "/driver/",
    // Android's layout.
    "/vendor/" LIB "/",
    "/vendor/" LIB "/egl/",
    "/system/vendor/" LIB "/",
    "/system/vendor/" LIB "/egl/",
    // Debian and Ubuntu.
    "/usr/lib/" MULTIARCH "/mali/",
    "/usr/lib/" MULTIARCH "/mali-egl/",
    NULL,
};

const char *const ct_clblast_library_names[] = {
#ifdef __APPLE__
    "libclblast.dylib",
#endif
    "libclblast.so.1",
    "libclblast.so",
    NULL,
};

void *ct_library_open(const char *name, char *reason, size_t size) {
    void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        snprintf(reason, size, "%s", dlerror());
    return library;
}

void *ct_library_symbol(void *library, const char *name) {
    return dlsym(library, name);
}

bool ct_user_cache_dir(char *path, size_t size) {
    if (ct_environment("XDG_CACHE_HOME", path, size))
        return true;
    if (!ct_environment("HOME", path, size))
        return false;
    ct_append(path, size, "/.cache");
    return true;
}

FILE *ct_fopen(const char *path, const char *mode) {
    return fopen(path, mode);
}

bool ct_mkdir(const char *path) {
    return mkdir(path, 0777) == 0;
}

bool ct_rename(const char *from, const char *to) {
    return rename(from, to) == 0;
}

void ct_remove(const char *path) {
    unlink(path);
}

bool ct_is_special_file(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

// Some file systems cannot be asked to.
bool ct_sync_file(FILE *file) {
    return fflush(file) == 0 && (fsync(fileno(file)) == 0 || errno == EINVAL);
}
