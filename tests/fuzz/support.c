#include "support.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PATH_SIZE = 4096 };

static char folder[PATH_SIZE];

void fuzz_fail(const char *file, int line, const char *condition) {
    fprintf(stderr, "%s:%d: expected %s\n", file, line, condition);
    abort();
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void remove_folder(void) {
    nftw(folder, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
}

const char *fuzz_folder(void) {
    if (!*folder) {
        const char *parent = getenv("TMPDIR");
        snprintf(folder, sizeof folder, "%s/cleat-fuzz-XXXXXX", parent ? parent : "/tmp");
        EXPECT(mkdtemp(folder));
        atexit(remove_folder);
    }
    return folder;
}

const char *fuzz_save(const char *path, const void *data, size_t size) {
    static char own_path[PATH_SIZE + sizeof "/input"];
    if (!path) {
        snprintf(own_path, sizeof own_path, "%s/input", fuzz_folder());
        path = own_path;
    }
    remove(path); // Some file systems flush a file that is overwritten.
    FILE *file = fopen(path, "wb");
    EXPECT(file && fwrite(data, 1, size, file) == size && fclose(file) == 0);
    return path;
}

uint8_t *fuzz_load(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    EXPECT(file && fseek(file, 0, SEEK_END) == 0);
    *size = (size_t)ftell(file);
    rewind(file);
    uint8_t *data = malloc(*size ? *size : 1);
    EXPECT(data && fread(data, 1, *size, file) == *size);
    fclose(file);
    return data;
}

unsigned fuzz_touch(const void *data, size_t size) {
    unsigned sum = 0;
    for (size_t i = 0; i < size; i++)
        sum += ((const volatile uint8_t *)data)[i];
    return sum;
}

void fuzz_touch_text(const char *text) {
    EXPECT(text);
    fuzz_touch(text, strlen(text) + 1);
}
