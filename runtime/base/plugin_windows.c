#include "base/plugin.h"

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

struct ct_mutex {
    SRWLOCK handle;
};

ct_mutex *ct_mutex_create(ct_arena *arena) {
    ct_mutex *mutex = CT_NEW(arena, ct_mutex, 1);
    if (mutex)
        InitializeSRWLock(&mutex->handle);
    return mutex;
}

void ct_mutex_destroy(ct_mutex *mutex) {
    (void)mutex; // These locks hold no resource.
}

void ct_mutex_lock(ct_mutex *mutex) {
    AcquireSRWLockExclusive(&mutex->handle);
}

void ct_mutex_unlock(ct_mutex *mutex) {
    ReleaseSRWLockExclusive(&mutex->handle);
}

// Visual C++'s `free` returns memory to the process's heap. MinGW's `malloc` may use another.
void *ct_allocate_for_host(size_t size) {
    return HeapAlloc(GetProcessHeap(), 0, size);
}

// Each library names the libraries that its symbols come from, so there is nothing to do.
void ct_shield_drivers(bool in_advance) {
    (void)in_advance;
}
