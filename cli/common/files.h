// Reading files a part at a time, and writing them whole or not at all.
#ifndef CLI_FILES_H
#define CLI_FILES_H

#include "tool.h"

// A file of which the start has been read. Memory grows with the bytes that are really there, so a
// header's claims cost nothing, and a pipe works as well as a file.
typedef struct file_reader {
    const char *path;
    FILE *stream;
    tool_text contents;
    int64_t size; // Of the whole file, or -1 for a pipe.
} file_reader;

// Close the reader even if this fails.
tool_status file_open(file_reader *file, const char *path);
void file_close(file_reader *file);

// Reads on until `contents` holds `size` bytes or the file ends.
tool_status file_read_to(file_reader *file, size_t size);
// Reads the rest, and refuses a file of more than `limit` bytes as too large for `kind`.
tool_status file_read_all(file_reader *file, size_t limit, const char *kind);
// Whether what has been read starts with `magic`.
bool file_starts_with(const file_reader *file, const char *magic);

// The unsigned number in `count` bytes, up to four.
uint32_t file_number(const void *bytes, int count, bool big_endian);

// Creates the folder and its parents, and tries writing in it. On failure errno says why.
bool file_prepare_folder(const char *path);
// Writes `header` and then `size` bytes of `data`. On failure errno says why, and a file that was
// at `path` is as it was.
bool file_write(const char *path, const tool_text *header, const void *data, size_t size);

#endif
