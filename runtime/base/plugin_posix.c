#include "base/plugin.h"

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
