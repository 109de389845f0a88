#include "files.h"

#include <errno.h>
#include <string.h>

static tool_status fail_reading(const char *path, const char *reason) {
    return tool_fail(TOOL_BAD_INPUT, "cannot read %s: %s", path, reason);
}

tool_status file_open(file_reader *file, const char *path) {
    *file = (file_reader){.path = path, .size = tool_file_size(path)};
    if (tool_is_folder(path))
        return fail_reading(path, "it is a folder: name one file");
    file->stream = tool_fopen(path, "rb");
    return file->stream ? TOOL_OK : fail_reading(path, strerror(errno));
}

void file_close(file_reader *file) {
    if (file->stream)
        fclose(file->stream);
    tool_text_free(&file->contents);
    file->stream = NULL;
}

tool_status file_read_to(file_reader *file, size_t size) {
    char block[1 << 16];
    if (file->size >= 0) // If memory is short, that shows before the time goes on reading.
        tool_text_reserve(&file->contents, (uint64_t)file->size < size ? (size_t)file->size : size);
    while (file->contents.length < size && !feof(file->stream)) {
        size_t missing = size - file->contents.length;
        size_t count =
            fread(block, 1, missing < sizeof block ? missing : sizeof block, file->stream);
        if (ferror(file->stream))
            return fail_reading(file->path, strerror(errno));
        tool_append_bytes(&file->contents, block, count);
    }
    return TOOL_OK;
}

tool_status file_read_all(file_reader *file, size_t limit, const char *kind) {
    if (file->size <= (int64_t)limit)
        TOOL_TRY(file_read_to(file, limit + 1));
    if (file->size > (int64_t)limit || file->contents.length > limit)
        return tool_fail(TOOL_BAD_INPUT, "%s is too large for %s: the limit is %s", file->path,
                         kind, tool_bytes_text(limit).text);
    return TOOL_OK;
}

bool file_starts_with(const file_reader *file, const char *magic) {
    return strncmp(tool_text_string(&file->contents), magic, strlen(magic)) == 0;
}

uint32_t file_number(const void *bytes, int count, bool big_endian) {
    uint32_t number = 0;
    for (int i = 0; i < count; i++)
        number = number << 8 | ((const unsigned char *)bytes)[big_endian ? i : count - 1 - i];
    return number;
}

// Frees the name and keeps errno.
static void discard(tool_text *path) {
    int cause = errno;
    tool_remove(tool_text_string(path));
    tool_text_free(path);
    errno = cause;
}

bool file_prepare_folder(const char *path) {
    tool_text name = {0};
    int cause = 0;
    // A part that cannot be made may be a drive or a share, so only the last step decides.
    for (const char *rest = path; *rest;) {
        size_t length = 1 + strcspn(rest + 1, TOOL_SEPARATORS);
        tool_append_bytes(&name, rest, length);
        rest += length;
        if (!tool_is_folder(name.bytes) && !tool_mkdir(name.bytes) && !cause)
            cause = errno == EEXIST ? ENOTDIR : errno;
    }
    tool_append(&name, "/cleat-%lu.tmp", tool_process_id());
    FILE *probe = tool_fopen(name.bytes, "wb");
    bool writable = probe && fclose(probe) == 0;
    if (cause)
        errno = cause;
    discard(&name);
    return writable;
}

static bool write_parts(const char *path, const tool_text *header, const void *data, size_t size) {
    FILE *stream = tool_fopen(path, "wb");
    if (!stream)
        return false;
    bool written = fwrite(tool_text_string(header), 1, header->length, stream) == header->length &&
                   fwrite(data, 1, size, stream) == size;
    return fclose(stream) == 0 && written;
}

bool file_write(const char *path, const tool_text *header, const void *data, size_t size) {
    tool_text target = {0}, temporary = {0};
    if (!tool_resolve_file(path, &target))
        return write_parts(path, header, data, size);
    tool_append(&temporary, "%s.%lu.tmp", tool_text_string(&target), tool_process_id());
    bool written = write_parts(temporary.bytes, header, data, size) &&
                   tool_rename(temporary.bytes, tool_text_string(&target));
    tool_text_free(&target);
    discard(&temporary);
    return written;
}
