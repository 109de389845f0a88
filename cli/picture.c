#include "picture.h"

#include "exif.h"
#include "jpeg.h"
#include "stb_limit.h"

#include <limits.h>
#include <stb_image.h>
#include <stdlib.h>
#include <string.h>

enum { CHANNELS = 3, MAX_FILE_SIZE = 256 << 20 };

typedef struct picture_format {
    const char *name;
    const char *magic;
    int (*orientation)(const unsigned char *file, size_t size);
    const char *(*fault)(const unsigned char *file, size_t size);
    double (*least_bits)(const unsigned char *file); // For each pixel, given a sound header.
} picture_format;

// One bit, which deflate can shrink 1032 times.
static double png_least_bits(const unsigned char *file) {
    (void)file;
    return 1.0 / 1032;
}

// One bit for a block of 8 x 8.
static double jpeg_least_bits(const unsigned char *file) {
    (void)file;
    return 1.0 / 64;
}

static double bmp_least_bits(const unsigned char *file) {
    enum { HEADER_SIZE_AT = 14, OLDEST_HEADER_SIZE = 12 };
    bool oldest = file_number(file + HEADER_SIZE_AT, 4, false) == OLDEST_HEADER_SIZE;
    return file_number(file + (oldest ? 24 : 28), 2, false);
}

static const picture_format formats[] = {
    {"PNG", "\x89PNG", exif_png_orientation, NULL, png_least_bits},
    {"JPEG", "\xFF\xD8\xFF", exif_jpeg_orientation, jpeg_fault, jpeg_least_bits},
    {"BMP", "BM", NULL, NULL, bmp_least_bits},
};

static const picture_format *find_format(const file_reader *file) {
    for (int i = 0; i < TOOL_COUNT(formats); i++)
        if (file_starts_with(file, formats[i].magic))
            return &formats[i];
    return NULL;
}

bool picture_recognise(const file_reader *file) {
    return find_format(file) != NULL;
}

// stb takes zeros for the bytes that a file lacks, and may then return half a picture as if it
// were whole. Feeding it through callbacks shows when it asked for them.
typedef struct feed {
    const char *next;
    size_t left;
    bool starved;
} feed;

static void feed_skip(void *user, int count) {
    feed *source = user;
    size_t skipped = (size_t)count < source->left ? (size_t)count : source->left;
    source->next += skipped;
    source->left -= skipped;
}

static int feed_read(void *user, char *data, int size) {
    feed *source = user;
    int count = (size_t)size < source->left ? size : (int)source->left;
    source->starved |= size > 0 && count == 0;
    memcpy(data, source->next, (size_t)count);
    feed_skip(source, count);
    return count;
}

static int feed_ended(void *user) {
    return ((const feed *)user)->left == 0;
}

// Orientations 5 to 8 store the picture's columns as rows.
static void turn_upright(picture *image, int orientation) {
    bool columns_reversed =
        orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8;
    bool rows_reversed =
        orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
    int columns = image->width;
    int rows = image->height;
    ptrdiff_t column_step = columns_reversed ? -1 : 1;
    ptrdiff_t row_step = rows_reversed ? -columns : columns;
    image->top_left =
        (columns_reversed ? columns - 1 : 0) + (rows_reversed ? rows - 1 : 0) * columns;
    bool transposed = orientation >= 5;
    image->width = transposed ? rows : columns;
    image->height = transposed ? columns : rows;
    image->right = transposed ? row_step : column_step;
    image->down = transposed ? column_step : row_step;
}

static tool_status fail_decoding(const file_reader *file, const char *reason) {
    return tool_fail(TOOL_BAD_INPUT,
                     "%s is a %s file that cannot be decoded (%s): copy it again, or save it as "
                     "a PNG in another program",
                     file->path, find_format(file)->name, reason && *reason ? reason : "damaged");
}

// Refuses what the decoder would spend much time or memory on, only to fail.
static tool_status check_header(const file_reader *file, const picture_format *format) {
    enum { SHORTEST_FILE = 30, LARGEST_PIXEL = 8, PADDING = 8 };
    const unsigned char *bytes = (const unsigned char *)file->contents.bytes;
    size_t size = file->contents.length;
    const char *fault = format->fault ? format->fault(bytes, size) : NULL;
    if (fault || size < SHORTEST_FILE)
        return fail_decoding(file, fault ? fault : "it is cut short");
    int width = 0, height = 0, stored_channels = 0;
    if (!stbi_info_from_memory(bytes, (int)size, &width, &height, &stored_channels))
        return fail_decoding(file, "its header is damaged or of a rare kind");
    // A BMP file that starts with the top row has a negative height.
    long long rows = llabs(height), pixels = rows * width;
    if (pixels < 1)
        return fail_decoding(file, "it has no pixels");
    if (pixels > PICTURE_MAX_MEGAPIXELS * 1000000LL)
        return tool_fail(TOOL_BAD_INPUT,
                         "%s is %d x %lld pixels, and the limit is %d megapixels: scale it down",
                         file->path, width, rows, PICTURE_MAX_MEGAPIXELS);
    if ((double)pixels * format->least_bits(bytes) > (double)size * CHAR_BIT)
        return fail_decoding(file, "it is cut short");
    uint64_t raw_size = (uint64_t)(pixels * LARGEST_PIXEL + rows * PADDING);
    stb_buffers =
        (stb_growth){.limit = 2 * (size + raw_size) + (1 << 20)}; // They grow by doubling.
    return TOOL_OK;
}

tool_status picture_read(file_reader *file, picture *image) {
    static const stbi_io_callbacks callbacks = {feed_read, feed_skip, feed_ended};
    *image = (picture){0};
    TOOL_TRY(file_read_all(file, MAX_FILE_SIZE, "a picture"));
    const picture_format *format = find_format(file);
    TOOL_TRY(check_header(file, format));

    const unsigned char *bytes = (const unsigned char *)file->contents.bytes;
    int size = (int)file->contents.length, stored_channels = 0;
    feed source = {.next = file->contents.bytes, .left = file->contents.length};
    image->sixteen_bit = stbi_is_16_bit_from_memory(bytes, size);
    if (image->sixteen_bit)
        image->samples = stbi_load_16_from_callbacks(&callbacks, &source, &image->width,
                                                     &image->height, &stored_channels, CHANNELS);
    else
        image->samples = stbi_load_from_callbacks(&callbacks, &source, &image->width,
                                                  &image->height, &stored_channels, CHANNELS);
    if (source.starved)
        return fail_decoding(file, "it is cut short");
    if (stb_buffers.refused)
        return fail_decoding(file, "it holds far more data than its pixels take");
    if (!image->samples)
        return fail_decoding(file, stbi_failure_reason());
    turn_upright(image, format->orientation ? format->orientation(bytes, (size_t)size) : 1);
    return TOOL_OK;
}

void picture_free(picture *image) {
    stbi_image_free(image->samples);
    image->samples = NULL;
}

float picture_sample(const picture *image, int x, int y, int channel) {
    ptrdiff_t index = (image->top_left + x * image->right + y * image->down) * CHANNELS + channel;
    if (image->sixteen_bit)
        return (float)((const uint16_t *)image->samples)[index] / UINT16_MAX;
    return (float)((const uint8_t *)image->samples)[index] / UINT8_MAX;
}
