// What Cleat needs of the operating system, from system_posix.c or system_windows.c.
#ifndef CT_BASE_SYSTEM_H
#define CT_BASE_SYSTEM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#ifdef _MSC_VER
#define CT_THREAD_LOCAL __declspec(thread)
#else
#define CT_THREAD_LOCAL _Thread_local
#endif

enum { CT_PATH_SIZE = 4096 };

// One lock for the little state that contexts share. It is not recursive.
void ct_global_lock(void);
void ct_global_unlock(void);

// Copies a variable's value, cut to fit. False if it is unset or empty.
bool ct_environment(const char *name, char *value, size_t size);

// Seconds on a clock that never goes back.
double ct_seconds(void);

unsigned long ct_process_id(void);

// The names under which an OpenCL library, and CLBlast, may be found here, likeliest first, until
// NULL.
extern const char *const ct_opencl_library_names[];
extern const char *const ct_clblast_library_names[];
// What may stand before the former: "" for the system's own search, then the vendors' folders.
extern const char *const ct_opencl_library_folders[];

// Opens a shared library for good, since many drivers crash when unloaded. On failure, returns NULL
// and says why in `reason`. A NULL name stands for what the program has loaded already.
void *ct_library_open(const char *name, char *reason, size_t size);
void *ct_library_symbol(void *library, const char *name);

// The folder for the user's caches. False if there is none.
bool ct_user_cache_dir(char *path, size_t size);

// As their namesakes in C and POSIX, for UTF-8 paths. A rename replaces its target.
FILE *ct_fopen(const char *path, const char *mode);
bool ct_mkdir(const char *path);
bool ct_rename(const char *from, const char *to);
void ct_remove(const char *path);
// Whether it leads to a pipe or a device, which a rename would replace.
bool ct_is_special_file(const char *path);
// Waits until what was written to the file is on its disk.
bool ct_sync_file(FILE *file);

#endif
