#include "system.h"

#include "report.h"

#include <direct.h>
#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <windows.h>

// It needs windows.h first.
#include <shellapi.h>

enum { PATH_SIZE = 4096 };

static bool widen(const char *text, wchar_t wide[PATH_SIZE]) {
    if (MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, PATH_SIZE))
        return true;
    errno = ENAMETOOLONG;
    return false;
}

// The result is from tool_allocate.
static char *narrow(const wchar_t *wide) {
    int size = WideCharToMultiByte(CP_UTF8, 0, wide, -1, NULL, 0, NULL, NULL);
    char *text = tool_allocate((size_t)size, 1);
    WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, size, NULL, NULL);
    return text;
}

static UINT earlier_code_page;

static void restore_code_page(void) {
    fflush(NULL);
    SetConsoleOutputCP(earlier_code_page);
}

char **tool_use_utf8(char **argv) {
    earlier_code_page = GetConsoleOutputCP();
    if (earlier_code_page && SetConsoleOutputCP(CP_UTF8))
        atexit(restore_code_page);
    int count = 0;
    wchar_t **wide = CommandLineToArgvW(GetCommandLineW(), &count);
    if (!wide)
        return argv;
    char **arguments = tool_allocate((size_t)count + 1, sizeof *arguments);
    for (int i = 0; i < count; i++)
        arguments[i] = narrow(wide[i]);
    LocalFree(wide);
    return arguments;
}

double tool_milliseconds(void) {
    LARGE_INTEGER ticks, ticks_per_second;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&ticks_per_second);
    return (double)ticks.QuadPart * 1e3 / (double)ticks_per_second.QuadPart;
}

void tool_read_variable(const char *name, tool_text *value) {
    wchar_t wide_name[PATH_SIZE];
    const wchar_t *found = widen(name, wide_name) ? _wgetenv(wide_name) : NULL;
    if (!found)
        return;
    char *text = narrow(found);
    tool_append(value, "%s", text);
    free(text);
}

void tool_default_variable(const char *name, const char *value) {
    if (!getenv(name))
        _putenv_s(name, value);
}

unsigned long tool_process_id(void) {
    return GetCurrentProcessId();
}

FILE *tool_fopen(const char *path, const char *mode) {
    wchar_t wide_path[PATH_SIZE], wide_mode[PATH_SIZE];
    return widen(path, wide_path) && widen(mode, wide_mode) ? _wfopen(wide_path, wide_mode) : NULL;
}

bool tool_mkdir(const char *path) {
    wchar_t wide[PATH_SIZE];
    return widen(path, wide) && _wmkdir(wide) == 0;
}

bool tool_rename(const char *from, const char *to) {
    wchar_t wide_from[PATH_SIZE], wide_to[PATH_SIZE];
    if (!widen(from, wide_from) || !widen(to, wide_to))
        return false;
    if (MoveFileExW(wide_from, wide_to, MOVEFILE_REPLACE_EXISTING))
        return true;
    errno = EACCES;
    return false;
}

void tool_remove(const char *path) {
    wchar_t wide[PATH_SIZE];
    if (widen(path, wide))
        _wremove(wide);
}

bool tool_is_folder(const char *path) {
    wchar_t wide[PATH_SIZE];
    DWORD attributes = widen(path, wide) ? GetFileAttributesW(wide) : INVALID_FILE_ATTRIBUTES;
    return attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_DIRECTORY);
}

int64_t tool_file_size(const char *path) {
    wchar_t wide[PATH_SIZE];
    struct _stat64 status;
    bool found = widen(path, wide) && _wstat64(wide, &status) == 0;
    return found && (status.st_mode & _S_IFMT) == _S_IFREG ? status.st_size : -1;
}

// Renaming cannot replace a device here.
bool tool_resolve_file(const char *path, tool_text *resolved) {
    tool_append(resolved, "%s", path);
    return true;
}

bool tool_stderr_is_terminal(void) {
    DWORD mode;
    return GetConsoleMode(GetStdHandle(STD_ERROR_HANDLE), &mode);
}

static bool identify(const char *path, BY_HANDLE_FILE_INFORMATION *identity) {
    wchar_t wide[PATH_SIZE];
    if (!widen(path, wide))
        return false;
    HANDLE file = CreateFileW(wide, 0, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL,
                              OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, NULL);
    if (file == INVALID_HANDLE_VALUE)
        return false;
    bool known = GetFileInformationByHandle(file, identity);
    CloseHandle(file);
    return known;
}

bool tool_same_file(const char *a, const char *b) {
    BY_HANDLE_FILE_INFORMATION first, second;
    return identify(a, &first) && identify(b, &second) &&
           first.dwVolumeSerialNumber == second.dwVolumeSerialNumber &&
           first.nFileIndexHigh == second.nFileIndexHigh &&
           first.nFileIndexLow == second.nFileIndexLow;
}

bool tool_list_files(const char *folder, void (*found)(const char *name, void *user), void *user) {
    tool_text pattern = {0};
    tool_append(&pattern, "%s/*", folder);
    wchar_t wide[PATH_SIZE];
    bool widened = widen(pattern.bytes, wide);
    tool_text_free(&pattern);
    if (!widened)
        return false;
    WIN32_FIND_DATAW entry;
    HANDLE listing = FindFirstFileW(wide, &entry);
    if (listing == INVALID_HANDLE_VALUE) {
        errno = EACCES;
        return GetLastError() == ERROR_FILE_NOT_FOUND; // The root of an empty drive.
    }
    do {
        char *name = narrow(entry.cFileName);
        if (!(entry.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY))
            found(name, user);
        free(name);
    } while (FindNextFileW(listing, &entry));
    bool complete = GetLastError() == ERROR_NO_MORE_FILES;
    FindClose(listing);
    errno = EIO;
    return complete;
}

bool tool_start_streaming(void) {
    DWORD mode;
    _setmode(_fileno(stdin), _O_BINARY);
    return !GetConsoleMode(GetStdHandle(STD_INPUT_HANDLE), &mode);
}

// Peeking fails on a file and on a closed pipe, and neither makes a read wait.
bool tool_stdin_is_ready(void) {
    DWORD arrived = 0;
    if (!PeekNamedPipe(GetStdHandle(STD_INPUT_HANDLE), NULL, 0, NULL, &arrived, NULL) || arrived)
        return true;
    Sleep(1);
    return false;
}

long tool_read_stdin(void *bytes, size_t most) {
    enum { LARGEST_READ = 1 << 24 };
    return _read(_fileno(stdin), bytes, most < LARGEST_READ ? (unsigned)most : LARGEST_READ);
}
