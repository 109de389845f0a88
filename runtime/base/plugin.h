// What code that runs inside another library needs of the operating system, from plugin_posix.c or
// plugin_windows.c.
#ifndef CT_BASE_PLUGIN_H
#define CT_BASE_PLUGIN_H

#include "base/arena.h"

// It is not recursive.
typedef struct ct_mutex ct_mutex;

// NULL when memory runs out. Destroy it before the arena.
ct_mutex *ct_mutex_create(ct_arena *arena);
void ct_mutex_destroy(ct_mutex *mutex);
void ct_mutex_lock(ct_mutex *mutex);
void ct_mutex_unlock(ct_mutex *mutex);

// Memory that the other library will pass to its own `free`. NULL when memory runs out.
void *ct_allocate_for_host(size_t size);

// TensorFlow gives the whole process its own LLVM, and a driver that binds to that crashes. In such
// a process, this opens the drivers that use a shared LLVM so that they keep to theirs. With
// `in_advance`, it also guards against a TensorFlow that is loaded later, at some cost in time. It
// must come before the OpenCL loader opens the drivers.
void ct_shield_drivers(bool in_advance);

#endif
