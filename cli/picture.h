// Decoding PNG, JPEG and BMP files.
#ifndef CLI_PICTURE_H
#define CLI_PICTURE_H

#include "common/files.h"

enum { PICTURE_MAX_MEGAPIXELS = 128 };

// An RGB picture, seen the right way up however it is stored.
typedef struct picture {
    int width, height;
    void *samples;
    bool sixteen_bit;
    ptrdiff_t top_left, right, down; // Where that pixel is stored, and the steps from it.
} picture;

bool picture_recognise(const file_reader *file);
// Grey and palette pictures become RGB, and alpha is dropped.
tool_status picture_read(file_reader *file, picture *image);
void picture_free(picture *image);

// One channel of a pixel, from 0 to 1.
float picture_sample(const picture *image, int x, int y, int channel);

#endif
