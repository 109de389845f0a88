#include "system.h"

#include <dirent.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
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

void tool_read_variable(const char *name, tool_text *value) {
    const char *found = getenv(name);
    if (found)
        tool_append(value, "%s", found);
}

void tool_default_variable(const char *name, const char *value) {
    setenv(name, value, 0);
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

int64_t tool_file_size(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : -1;
}

bool tool_resolve_file(const char *path, tool_text *resolved) {
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
        return false;
    char *real = realpath(path, NULL);
    tool_append(resolved, "%s", real ? real : path);
    free(real);
    return true;
}

bool tool_stderr_is_terminal(void) {
    return isatty(STDERR_FILENO);
}

bool tool_same_file(const char *a, const char *b) {
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

bool tool_list_files(const char *folder, void (*found)(const char *name, void *user), void *user) {
    DIR *listing = opendir(folder);
    if (!listing)
        return false;
    const struct dirent *entry = NULL;
    for (errno = 0; (entry = readdir(listing)) != NULL; errno = 0) {
        tool_text path = {0};
        tool_append(&path, "%s/%s", folder, entry->d_name);
        struct stat status;
        if (stat(path.bytes, &status) != 0 || S_ISREG(status.st_mode))
            found(entry->d_name, user);
        tool_text_free(&path);
    }
    int cause = errno;
    closedir(listing);
    errno = cause;
    return cause == 0;
}

bool tool_start_streaming(void) {
    signal(SIGPIPE, SIG_IGN);
    return !isatty(STDIN_FILENO);
}

static int poll_stdin(int milliseconds) {
    return poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, milliseconds);
}

bool tool_stdin_is_ready(void) {
    return poll_stdin(1) > 0;
}

long tool_read_stdin(void *bytes, size_t most) {
    for (;;) {
        ssize_t count = read(STDIN_FILENO, bytes, most);
        if (count >= 0 || (errno != EINTR && errno != EAGAIN))
            return (long)count;
        poll_stdin(-1); // Whoever made the pipe may have left it non-blocking.
    }
}
