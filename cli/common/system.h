// What the tools need of the operating system, from system_posix.c or system_windows.c.
#ifndef TOOL_SYSTEM_H
#define TOOL_SYSTEM_H

#include "text.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

// The characters that separate the parts of a path.
#ifdef _WIN32
#define TOOL_SEPARATORS "/\\"
#else
#define TOOL_SEPARATORS "/"
#endif

// Makes the console's output UTF-8, and returns main's arguments in UTF-8, ending with NULL.
char **tool_use_utf8(char **argv);

// Milliseconds on a clock that never goes back.
double tool_milliseconds(void);

unsigned long tool_process_id(void);

// Appends the variable's value in UTF-8, or nothing if it is not set.
void tool_read_variable(const char *name, tool_text *value);

// Sets a variable of this process, unless it has a value. No other thread may be running.
void tool_default_variable(const char *name, const char *value);

bool tool_stderr_is_terminal(void);

// As their namesakes in C and POSIX, for UTF-8 paths. Failures set errno. A rename replaces its
// target.
FILE *tool_fopen(const char *path, const char *mode);
bool tool_mkdir(const char *path);
bool tool_rename(const char *from, const char *to);
void tool_remove(const char *path);
bool tool_is_folder(const char *path);
// -1 for anything but an ordinary file.
int64_t tool_file_size(const char *path);
// Appends the path of the file that `path` leads to, through any links. False for a pipe or a
// device, which must be written to and not replaced.
bool tool_resolve_file(const char *path, tool_text *resolved);
// Whether both exist and are one file or folder, by whatever names.
bool tool_same_file(const char *a, const char *b);
// Calls `found` with the name of each file in a folder, in no order. Folders, pipes and devices are
// left out.
bool tool_list_files(const char *folder, void (*found)(const char *name, void *user), void *user);

// Makes stdin binary, and a write to a closed stdout an error in place of a signal. False if stdin
// is a terminal.
bool tool_start_streaming(void);
// Waits about a millisecond at most, and says whether tool_read_stdin would return at once.
bool tool_stdin_is_ready(void);
// Waits for at least one byte, and reads what has arrived. Gives 0 at the end, and -1 on failure.
long tool_read_stdin(void *bytes, size_t most);

#endif
