// The segments of a JPEG file, for what the decoder does not read or does not check.
#ifndef CLI_JPEG_H
#define CLI_JPEG_H

#include <stdbool.h>
#include <stddef.h>

typedef struct jpeg_segment {
    int marker;
    const unsigned char *contents;
    size_t size; // Cut to what the file holds.
} jpeg_segment;

// Finds the next segment from byte `*at`, which starts as 0. False at the picture's end, and then
// `*at` is `size` if nothing marks that end.
bool jpeg_next_segment(const unsigned char *file, size_t size, size_t *at, jpeg_segment *segment);

// Why the decoder must not see the file, or NULL. stb_image 2.27 trusts a file's Huffman tables,
// and writes past its arrays. It also goes over the whole picture for each scan, however empty.
const char *jpeg_fault(const unsigned char *file, size_t size);

#endif
