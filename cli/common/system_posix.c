#include "system.h"

#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

char **tool_use_utf8(char **argv) {
    return argv;
}

double tool_milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

unsigned long tool_process_id(void) {
    return (unsigned long)getpid();
}

FILE *tool_fopen(const char *path, const char *mode) {
    return fopen(path, mode);
}

bool tool_mkdir(const char *path) {
    return mkdir(path, 0777) == 0;
}

bool tool_rename(const char *from, const char *to) {
    return rename(from, to) == 0;
}

void tool_remove(const char *path) {
    remove(path);
}

bool tool_is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool tool_stderr_is_terminal(void) {
    return isatty(STDERR_FILENO);
}
