// What loading a peer needs of the operating system, from platform_posix.c or platform_windows.c.
#ifndef BENCH_PLATFORM_H
#define BENCH_PLATFORM_H

typedef void any_function(void);

// The names under which CLBlast may be found here, until NULL.
extern const char *const clblast_library_names[];

// Opens a shared library for good. Both give NULL on failure.
void *library_open(const char *name);
any_function *library_function(void *library, const char *name);

// Sends standard output to standard error, until stdout_restore is given the result.
int stdout_divert(void);
void stdout_restore(int saved);

#endif
