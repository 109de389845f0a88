// The EXIF tag by which cameras say that a picture is stored turned or mirrored.
#ifndef CLI_EXIF_H
#define CLI_EXIF_H

#include <stddef.h>

// Each gives the file's orientation, from 1 to 8. It is 1, upright, if the tag is missing or
// damaged.
int exif_jpeg_orientation(const unsigned char *file, size_t size);
int exif_png_orientation(const unsigned char *file, size_t size);

#endif
