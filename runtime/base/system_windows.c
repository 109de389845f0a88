#include "base/system.h"

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <errno.h>
#include <io.h>
#include <string.h>

typedef struct wide_text {
    wchar_t text[CT_PATH_SIZE];
} wide_text;

// Text that cannot be converted becomes "", which names nothing.
static const wchar_t *widen(const char *text, wide_text *wide) {
    if (!MultiByteToWideChar(CP_UTF8, 0, text, -1, wide->text, CT_PATH_SIZE))
        wide->text[0] = L'\0';
    return wide->text;
}

static SRWLOCK global_lock = SRWLOCK_INIT;

void ct_global_lock(void) {
    AcquireSRWLockExclusive(&global_lock);
}

void ct_global_unlock(void) {
    ReleaseSRWLockExclusive(&global_lock);
}

bool ct_environment(const char *name, char *value, size_t size) {
    wide_text wide_name, wide_value;
    char whole[3 * CT_PATH_SIZE] = "";
    DWORD length = GetEnvironmentVariableW(widen(name, &wide_name), wide_value.text, CT_PATH_SIZE);
    if (length > 0 && length < CT_PATH_SIZE)
        WideCharToMultiByte(CP_UTF8, 0, wide_value.text, -1, whole, sizeof whole, NULL, NULL);
    snprintf(value, size, "%s", whole);
    return value[0] != '\0';
}

double ct_seconds(void) {
    LARGE_INTEGER count, frequency;
    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&frequency);
    return (double)count.QuadPart / (double)frequency.QuadPart;
}

unsigned long ct_process_id(void) {
    return GetCurrentProcessId();
}

const char *const ct_opencl_library_names[] = {"OpenCL.dll", NULL};
const char *const ct_opencl_library_folders[] = {"", NULL};
const char *const ct_clblast_library_names[] = {"clblast.dll", "libclblast.dll", NULL};

void *ct_library_open(const char *name, char *reason, size_t size) {
    wide_text wide;
    HMODULE library = name ? LoadLibraryW(widen(name, &wide)) : GetModuleHandleW(NULL);
    if (!library) {
        DWORD code = GetLastError();
        if (code == ERROR_MOD_NOT_FOUND)
            snprintf(reason, size, "%s, or a library it needs, was not found", name);
        else
            snprintf(reason, size, "%s: Windows error %lu", name, code);
    }
    return library;
}

void *ct_library_symbol(void *library, const char *name) {
    FARPROC function = GetProcAddress(library, name);
    void *address;
    memcpy(&address, &function, sizeof address);
    return address;
}

bool ct_user_cache_dir(char *path, size_t size) {
    return ct_environment("LOCALAPPDATA", path, size);
}

FILE *ct_fopen(const char *path, const char *mode) {
    wide_text wide_path, wide_mode;
    return _wfopen(widen(path, &wide_path), widen(mode, &wide_mode));
}

bool ct_mkdir(const char *path) {
    wide_text wide;
    return CreateDirectoryW(widen(path, &wide), NULL);
}

bool ct_rename(const char *from, const char *to) {
    wide_text wide_from, wide_to;
    if (MoveFileExW(widen(from, &wide_from), widen(to, &wide_to), MOVEFILE_REPLACE_EXISTING))
        return true;
    errno = EACCES;
    return false;
}

void ct_remove(const char *path) {
    wide_text wide;
    DeleteFileW(widen(path, &wide));
}

// Windows itself refuses such a rename.
bool ct_is_special_file(const char *path) {
    (void)path;
    return false;
}

bool ct_sync_file(FILE *file) {
    return fflush(file) == 0 && _commit(_fileno(file)) == 0;
}
