// A whole picture, through Cleat's checks and stb's decoders.
#include "picture.h"
#include "support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    file_reader file;
    picture image = {0};
    EXPECT(file_open(&file, fuzz_save(NULL, data, size)) == TOOL_OK);
    EXPECT(file_read_to(&file, size) == TOOL_OK);
    if (picture_recognise(&file) && picture_read(&file, &image) == TOOL_OK)
        for (int corner = 0; corner < 4; corner++)
            EXPECT(picture_sample(&image, corner % 2 * (image.width - 1),
                                  corner / 2 * (image.height - 1), 2) <= 1);
    picture_free(&image);
    file_close(&file);
    return 0;
}
