// Whole files. Failures are CLEAT_ERROR_FILE, with the path and the system's reason.
#ifndef CT_BASE_FILE_H
#define CT_BASE_FILE_H

#include "base/arena.h"

#include <stdio.h>

// Reads a file of at most `limit` bytes into the arena, with a zero byte after its end. The size
// of a longer one is still given.
cleat_status ct_read_file(ct_arena *arena, const char *path, size_t limit, void **data,
                          size_t *size);

// The same, but of a longer file it reads the first `limit` bytes.
cleat_status ct_read_start(ct_arena *arena, const char *path, size_t limit, void **data,
                           size_t *size);

// Writes a file, and the folders that lead to it. Other threads and processes see the old file or
// the whole new one.
cleat_status ct_write_file(const char *path, const void *data, size_t size);

// The same, with contents from `fill`, which may leave its failures to write for ferror. With
// `lasting`, they are on the disk before they replace the old file, so a power cut cannot lose
// both.
typedef cleat_status ct_file_filler(FILE *file, void *user);
cleat_status ct_write_file_with(const char *path, ct_file_filler *fill, void *user, bool lasting);

#endif
