#include "system.h"

#include "report.h"

#include <direct.h>
#include <errno.h>
#include <stdlib.h>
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
    for (int i = 0; i < count; i++) {
        int size = WideCharToMultiByte(CP_UTF8, 0, wide[i], -1, NULL, 0, NULL, NULL);
        arguments[i] = tool_allocate((size_t)size, 1);
        WideCharToMultiByte(CP_UTF8, 0, wide[i], -1, arguments[i], size, NULL, NULL);
    }
    LocalFree(wide);
    return arguments;
}

double tool_milliseconds(void) {
    LARGE_INTEGER ticks, ticks_per_second;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&ticks_per_second);
    return (double)ticks.QuadPart * 1e3 / (double)ticks_per_second.QuadPart;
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

bool tool_stderr_is_terminal(void) {
    DWORD mode;
    return GetConsoleMode(GetStdHandle(STD_ERROR_HANDLE), &mode);
}
