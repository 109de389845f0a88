// What loading a peer needs of the operating system, from platform_posix.c or platform_windows.c.
#ifndef BENCH_PLATFORM_H
#define BENCH_PLATFORM_H

#include <stddef.h>

typedef void any_function(void);

// OpenCL's clGetCommandQueueInfo.
#ifdef _WIN32
#define OPENCL_CALL __stdcall
#else
#define OPENCL_CALL
#endif
typedef int OPENCL_CALL queue_query(void *queue, unsigned what, size_t size, void *value,
                                    size_t *used);

// The names under which CLBlast may be found here, until NULL.
extern const char *const clblast_library_names[];
// The OpenCL loader that CLBlast links to.
extern const char opencl_library_name[];

// Opens a shared library for good. Both give NULL on failure.
void *library_open(const char *name);
any_function *library_function(void *library, const char *name);

// Sends standard output to standard error, until stdout_restore is given the result.
int stdout_divert(void);
void stdout_restore(int saved);

#endif
