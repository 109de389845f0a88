#include "exif.h"

#include "common/files.h"
#include "jpeg.h"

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

int exif_jpeg_orientation(const unsigned char *file, size_t size) {
    enum { APP1 = 0xE1 };
    static const char label[6] = "Exif";
    jpeg_segment segment;
    for (size_t at = 0; jpeg_next_segment(file, size, &at, &segment);)
        if (segment.marker == APP1 && segment.size >= sizeof label &&
            memcmp(segment.contents, label, sizeof label) == 0)
            return tiff_orientation(segment.contents + sizeof label, segment.size - sizeof label);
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
