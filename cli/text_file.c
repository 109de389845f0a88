#include "text_file.h"

#include "common/files.h"

#include <string.h>

enum { MAX_FILE_SIZE = 16 << 20, REPLACEMENT = 0xFFFD };

#define UTF8_MARK "\xEF\xBB\xBF"

static void append_character(tool_text *text, uint32_t code) {
    static const unsigned char leads[] = {0, 0xC0, 0xE0, 0xF0};
    int followers = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    unsigned char bytes[4];
    for (int i = followers; i > 0; i--, code >>= 6)
        bytes[i] = (unsigned char)(0x80 | (code & 0x3F));
    bytes[0] = (unsigned char)(leads[followers] | code);
    tool_append_bytes(text, bytes, (size_t)followers + 1);
}

static void decode_utf16(const tool_text *stored, bool big_endian, tool_text *text) {
    for (size_t at = 2; at + 2 <= stored->length; at += 2) {
        uint32_t code = file_number(stored->bytes + at, 2, big_endian);
        uint32_t next =
            at + 4 <= stored->length ? file_number(stored->bytes + at + 2, 2, big_endian) : 0;
        if ((code & 0xFC00) == 0xD800 && (next & 0xFC00) == 0xDC00) {
            code = 0x10000 + ((code & 0x3FF) << 10 | (next & 0x3FF));
            at += 2;
        } else if ((code & 0xF800) == 0xD800) {
            code = REPLACEMENT;
        }
        append_character(text, code);
    }
}

static void decode_windows_1252(const tool_text *stored, tool_text *text) {
    // Bytes 0x80 to 0x9F. The others are their own code points.
    static const uint16_t special[32] = {
        0x20AC, 0xFFFD, 0x201A, 0x0192, 0x201E, 0x2026, 0x2020, 0x2021, 0x02C6, 0x2030, 0x0160,
        0x2039, 0x0152, 0xFFFD, 0x017D, 0xFFFD, 0xFFFD, 0x2018, 0x2019, 0x201C, 0x201D, 0x2022,
        0x2013, 0x2014, 0x02DC, 0x2122, 0x0161, 0x203A, 0x0153, 0xFFFD, 0x017E, 0x0178};
    for (size_t at = 0; at < stored->length; at++) {
        unsigned char byte = (unsigned char)stored->bytes[at];
        append_character(text, byte >= 0x80 && byte < 0xA0 ? special[byte - 0x80] : byte);
    }
}

static bool is_utf8(const char *string) {
    for (int length = 1; *string; string += length) {
        length = tool_utf8_length(string);
        if (!length)
            return false;
    }
    return true;
}

// "\r\r\n" is what a second conversion to Windows line ends leaves.
static void unify_line_ends(tool_text *text) {
    char *kept = text->bytes;
    for (const char *next = text->bytes; *next;) {
        size_t returns = strspn(next, "\r");
        if (returns && next[returns] != '\n') {
            memset(kept, '\n', returns);
            kept += returns;
        }
        next += returns;
        if (!returns)
            *kept++ = *next++;
    }
    *kept = '\0';
    text->length = (size_t)(kept - text->bytes);
}

static tool_status decode(file_reader *file, const char *kind, tool_text *text) {
    TOOL_TRY(file_read_all(file, MAX_FILE_SIZE, kind));
    const tool_text *stored = &file->contents;
    size_t mark_size = file_starts_with(file, UTF8_MARK) ? strlen(UTF8_MARK) : 0;
    bool big_endian = file_starts_with(file, "\xFE\xFF");
    bool guessed = false;
    tool_append_bytes(text, "", 0);
    if (big_endian || file_starts_with(file, "\xFF\xFE")) {
        decode_utf16(stored, big_endian, text);
    } else if (mark_size || is_utf8(stored->bytes)) {
        tool_append_bytes(text, stored->bytes + mark_size, stored->length - mark_size);
    } else {
        decode_windows_1252(stored, text);
        guessed = true;
    }
    if (strlen(text->bytes) < text->length)
        return tool_fail(TOOL_BAD_INPUT, "%s is not text: %s must be a text file in UTF-8",
                         file->path, kind);
    if (guessed)
        tool_note("warning: %s is not UTF-8, so it is read as Windows-1252", file->path);
    unify_line_ends(text);
    return TOOL_OK;
}

tool_status text_file_read(const char *path, const char *kind, tool_text *text) {
    file_reader file;
    tool_status status = file_open(&file, path);
    if (status == TOOL_OK)
        status = decode(&file, kind, text);
    file_close(&file);
    return status;
}
