#include "jpeg.h"

#include "common/files.h"

enum {
    FIRST_MARKER = 0xC0,
    HUFFMAN_TABLES = 0xC4,
    FIRST_RESTART = 0xD0,
    START_OF_IMAGE = 0xD8,
    END_OF_IMAGE = 0xD9,
    START_OF_SCAN = 0xDA,
    FILL = 0xFF,
};

// A segment is 0xFF, a marker, a length that counts itself, and the contents. The coded pixels
// between segments hold no such marker.
bool jpeg_next_segment(const unsigned char *file, size_t size, size_t *at, jpeg_segment *segment) {
    for (size_t next = *at; next + 2 <= size; next++) {
        int marker = file[next + 1];
        bool bare = marker >= FIRST_RESTART && marker <= START_OF_IMAGE;
        if (file[next] != FILL || marker < FIRST_MARKER || marker == FILL || bare)
            continue;
        *at = next;
        if (marker == END_OF_IMAGE)
            return false;
        if (next + 4 > size)
            break;
        size_t length = file_number(file + next + 2, 2, true);
        size_t claimed = length > 2 ? length - 2 : 0;
        *at += 4;
        *segment = (jpeg_segment){marker, file + *at, claimed < size - *at ? claimed : size - *at};
        *at += segment->size;
        return true;
    }
    *at = size;
    return false;
}

// A table is its number, how many codes there are of each length, and a byte for each code.
static bool holds_sound_tables(const jpeg_segment *segment) {
    enum { LENGTHS = 16, MAX_CODES = 256 };
    size_t at = 0;
    while (at + LENGTHS < segment->size) {
        size_t codes = 0;
        for (int length = 1; length <= LENGTHS; length++)
            codes += segment->contents[at + length];
        if (codes > MAX_CODES)
            return false;
        at += 1 + LENGTHS + codes;
    }
    return at == segment->size;
}

const char *jpeg_fault(const unsigned char *file, size_t size) {
    enum { MAX_SCANS = 100 }; // Encoders write about ten.
    jpeg_segment segment;
    size_t at = 0, scans = 0;
    while (jpeg_next_segment(file, size, &at, &segment)) {
        if (segment.marker == HUFFMAN_TABLES && !holds_sound_tables(&segment))
            return "its tables are damaged or cut short";
        scans += segment.marker == START_OF_SCAN;
    }
    if (at == size)
        return "it is cut short";
    return scans == 0 ? "it has no pixels" : scans > MAX_SCANS ? "it has too many scans" : NULL;
}
