#include "base/file.h"

#include "base/numbers.h"
#include "base/system.h"

#include <errno.h>
#include <string.h>

static cleat_status cannot(const char *verb, const char *path) {
    return CT_FAIL(CLEAT_ERROR_FILE, "cannot %s %s: %s", verb, path, strerror(errno));
}

static cleat_status find_length(FILE *file, const char *path, size_t *size) {
    if (fseek(file, 0, SEEK_SET) != 0)
        return CT_FAIL(CLEAT_ERROR_FILE, "cannot read %s: it is a pipe; save it as a file", path);
    // A folder opens like a file, and claims any length, but cannot be read.
    bool empty = fgetc(file) == EOF;
    if (ferror(file))
        return cannot("read", path);
    long length = fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    if (length < 0 || fseek(file, 0, SEEK_SET) != 0)
        return cannot("read", path);
    if (length == 0 && !empty)
        return CT_FAIL(CLEAT_ERROR_FILE, "cannot read %s: it is a device, not a file", path);
    *size = (size_t)length;
    return CLEAT_OK;
}

static cleat_status read_open_file(ct_arena *arena, FILE *file, const char *path, size_t limit,
                                   bool whole, void **data, size_t *size) {
    CT_TRY(find_length(file, path, size));
    if (*size > limit && whole)
        return CT_FAIL(CLEAT_ERROR_FILE,
                       "%s has %zu bytes, but a file of this kind has at most %zu", path, *size,
                       limit);
    *size = CT_MIN(*size, limit);
    *data = ct_allocate(arena, *size + 1, 1);
    if (!*data)
        return CT_FAIL(CLEAT_ERROR_HOST_MEMORY, "out of memory for the %zu bytes of %s", *size,
                       path);
    if (fread(*data, 1, *size, file) != *size)
        return CT_FAIL(CLEAT_ERROR_FILE, "cannot read all %zu bytes of %s", *size, path);
    return CLEAT_OK;
}

static cleat_status read_path(ct_arena *arena, const char *path, size_t limit, bool whole,
                              void **data, size_t *size) {
    FILE *file = ct_fopen(path, "rb");
    if (!file)
        return cannot("open", path);
    cleat_status status = read_open_file(arena, file, path, limit, whole, data, size);
    fclose(file);
    return status;
}

cleat_status ct_read_file(ct_arena *arena, const char *path, size_t limit, void **data,
                          size_t *size) {
    return read_path(arena, path, limit, true, data, size);
}

cleat_status ct_read_start(ct_arena *arena, const char *path, size_t limit, void **data,
                           size_t *size) {
    return read_path(arena, path, limit, false, data, size);
}

// A folder that cannot be made shows when the file is opened.
static void make_parent_folders(char *path) {
    for (char *end = path + 1; *end; end++) {
        char separator = *end;
        if (separator == '/' || separator == '\\') {
            *end = '\0';
            ct_mkdir(path);
            *end = separator;
        }
    }
}

cleat_status ct_write_file_with(const char *path, ct_file_filler *fill, void *user, bool lasting) {
    if (ct_is_special_file(path))
        return CT_FAIL(CLEAT_ERROR_FILE, "cannot write %s: it is a pipe or a device, not a file",
                       path);
    // The address of a local variable tells this process's threads apart.
    char temporary[CT_PATH_SIZE];
    int length = snprintf(temporary, sizeof temporary, "%s.%lx-%llx.tmp", path, ct_process_id(),
                          (unsigned long long)(uintptr_t)&user);
    if (length < 0 || length >= CT_PATH_SIZE)
        return CT_FAIL(CLEAT_ERROR_FILE, "cannot write %s: the path is too long", path);
    make_parent_folders(temporary);
    FILE *file = ct_fopen(temporary, "wb");
    if (!file)
        return cannot("write", path);
    cleat_status status = fill(file, user);
    if (status == CLEAT_OK && (ferror(file) || (lasting && !ct_sync_file(file))))
        status = cannot("write", path);
    bool closed = fclose(file) == 0;
    if (status == CLEAT_OK && !(closed && ct_rename(temporary, path)))
        status = cannot("write", path);
    if (status != CLEAT_OK)
        ct_remove(temporary);
    return status;
}

typedef struct contents {
    const void *data;
    size_t size;
} contents;

static cleat_status copy_contents(FILE *file, void *user) {
    const contents *given = user;
    fwrite(given->data, 1, given->size, file);
    return CLEAT_OK;
}

cleat_status ct_write_file(const char *path, const void *data, size_t size) {
    return ct_write_file_with(path, copy_contents, &(contents){data, size}, false);
}
