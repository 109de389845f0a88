#include "base/plugin.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

struct ct_mutex {
    pthread_mutex_t handle;
};

ct_mutex *ct_mutex_create(ct_arena *arena) {
    ct_mutex *mutex = CT_NEW(arena, ct_mutex, 1);
    return mutex && pthread_mutex_init(&mutex->handle, NULL) == 0 ? mutex : NULL;
}

void ct_mutex_destroy(ct_mutex *mutex) {
    if (mutex)
        pthread_mutex_destroy(&mutex->handle);
}

void ct_mutex_lock(ct_mutex *mutex) {
    pthread_mutex_lock(&mutex->handle);
}

void ct_mutex_unlock(ct_mutex *mutex) {
    pthread_mutex_unlock(&mutex->handle);
}

void *ct_allocate_for_host(size_t size) {
    return malloc(size);
}

void ct_shield_drivers(bool in_advance) {
    static const char *const drivers[] = {"libpocl.so.2", "libRusticlOpenCL.so.1",
                                          "libMesaOpenCL.so.1", NULL};
    void *process = dlopen(NULL, RTLD_LAZY);
    // Any LLVM has llvm::raw_ostream::flush_nonempty().
    bool has_llvm = process && dlsym(process, "_ZN4llvm11raw_ostream14flush_nonemptyEv");
    int mode = RTLD_NOW | RTLD_LOCAL;
#ifdef RTLD_DEEPBIND
    // This also gets round a program's own `malloc`, so it is kept to where it is needed.
    if (has_llvm)
        mode |= RTLD_DEEPBIND;
#endif
    for (int i = 0; (has_llvm || in_advance) && drivers[i]; i++)
        dlopen(drivers[i], mode);
}
