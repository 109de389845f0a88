// EXIF data, and the JPEG segments and PNG chunks round it.
#include "exif.h"
#include "jpeg.h"
#include "support.h"

static bool is_orientation(int number) {
    return number >= 1 && number <= 8;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    EXPECT(is_orientation(exif_jpeg_orientation(data, size)));
    EXPECT(is_orientation(exif_png_orientation(data, size)));
    jpeg_fault(data, size);
    return 0;
}
