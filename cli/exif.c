#include "exif.h"

#include "files.h"

#include <string.h>

enum { UPRIGHT = 1, LAST_ORIENTATION = 8 };

// EXIF data is a TIFF file: a byte order, 42, and the offset of a counted list of 12-byte entries.
static int tiff_orientation(const unsigned char *tiff, size_t size) {
    enum { HEADER_SIZE = 8, ENTRY_SIZE = 12, VALUE_AT = 8, ORIENTATION_TAG = 0x112 };
    if (size < HEADER_SIZE)
        return UPRIGHT;
    bool big_endian = tiff[0] == 'M';
    size_t at = file_number(tiff + 4, 4, big_endian);
    if (at > size - 2)
        return UPRIGHT;
    uint32_t entries = file_number(tiff + at, 2, big_endian);
    for (at += 2; entries > 0 && size - at >= ENTRY_SIZE; entries--, at += ENTRY_SIZE) {
        uint32_t value = file_number(tiff + at + VALUE_AT, 2, big_endian);
        if (file_number(tiff + at, 2, big_endian) == ORIENTATION_TAG)
            return value >= UPRIGHT && value <= LAST_ORIENTATION ? (int)value : UPRIGHT;
    }
    return UPRIGHT;
}

// A segment is 0xFF, a marker, a length that counts itself, and the contents.
int exif_jpeg_orientation(const unsigned char *file, size_t size) {
    enum { FILL = 0xFF, APP1 = 0xE1, START_OF_SCAN = 0xDA };
    static const char label[6] = "Exif";
    size_t at = 2;
    while (at + 4 <= size && file[at] == FILL && file[at + 1] != START_OF_SCAN) {
        if (file[at + 1] == FILL) {
            at++;
            continue;
        }
        size_t length = file_number(file + at + 2, 2, true);
        if (length > size - at - 2)
            break;
        if (file[at + 1] == APP1 && length >= 2 + sizeof label &&
            memcmp(file + at + 4, label, sizeof label) == 0)
            return tiff_orientation(file + at + 4 + sizeof label, length - 2 - sizeof label);
        at += 2 + length;
    }
    return UPRIGHT;
}

// A chunk is a length, a name, the contents and a checksum.
int exif_png_orientation(const unsigned char *file, size_t size) {
    enum { SIGNATURE_SIZE = 8, FRAME_SIZE = 12 };
    size_t at = SIGNATURE_SIZE;
    while (at + FRAME_SIZE <= size) {
        size_t length = file_number(file + at, 4, true);
        if (length > size - at - FRAME_SIZE)
            break;
        if (memcmp(file + at + 4, "eXIf", 4) == 0)
            return tiff_orientation(file + at + 8, length);
        at += FRAME_SIZE + length;
    }
    return UPRIGHT;
}
