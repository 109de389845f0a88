#include "picture.h"

#include "exif.h"
#include "jpeg.h"

#include <stb_image.h>
#include <stdlib.h>
#include <string.h>

enum { CHANNELS = 3, MAX_FILE_SIZE = 1 << 30 };

typedef struct picture_format {
    const char *name;
    const char *magic;
    int (*orientation)(const unsigned char *file, size_t size);
    bool (*safe_to_decode)(const unsigned char *file, size_t size);
} picture_format;

static const picture_format formats[] = {
    {"PNG", "\x89PNG", exif_png_orientation, NULL},
    {"JPEG", "\xFF\xD8\xFF", exif_jpeg_orientation, jpeg_tables_are_sound},
    {"BMP", "BM", NULL, NULL},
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

tool_status picture_read(file_reader *file, picture *image) {
    static const stbi_io_callbacks callbacks = {feed_read, feed_skip, feed_ended};
    *image = (picture){0};
    TOOL_TRY(file_read_all(file, MAX_FILE_SIZE, "a picture"));
    const unsigned char *bytes = (const unsigned char *)file->contents.bytes;
    int size = (int)file->contents.length;
    const picture_format *format = find_format(file);
    if (format->safe_to_decode && !format->safe_to_decode(bytes, (size_t)size))
        return fail_decoding(file, "its tables are damaged or cut short");
    int width = 0, height = 0, stored_channels = 0;
    if (!stbi_info_from_memory(bytes, size, &width, &height, &stored_channels))
        return fail_decoding(file, "its header is damaged or of a rare kind");
    // A BMP file that starts with the top row has a negative height.
    if (llabs((long long)width * height) > PICTURE_MAX_MEGAPIXELS * 1000000LL)
        return tool_fail(TOOL_BAD_INPUT,
                         "%s is %d x %lld pixels, and the limit is %d megapixels: scale it down",
                         file->path, width, llabs(height), PICTURE_MAX_MEGAPIXELS);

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
    if (!image->samples)
        return fail_decoding(file, stbi_failure_reason());
    if (image->width < 1 || image->height < 1)
        return fail_decoding(file, "it has no pixels");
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
