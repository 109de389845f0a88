#include "canvas.h"

#include "font.h"
#include "paths.h"

#include <errno.h>
#include <math.h>
#include <stb_image_write.h>
#include <stdlib.h>
#include <string.h>

enum { CHANNELS = 3, JPEG_QUALITY = 90, LONGEST_JPEG_SIDE = 65535 };
// In strokes of the pen.
enum {
    ADVANCE = FONT_WIDTH + 1,
    MARGIN = 2,
    LEAST_WIDTH = 96,
    LEAST_HEIGHT = 24,
    USUAL_SIDE = 240
};

static int smaller(int a, int b) {
    return a < b ? a : b;
}

static int larger(int a, int b) {
    return a > b ? a : b;
}

static int brightness(const uint8_t rgb[CHANNELS]) {
    return (3 * rgb[0] + 6 * rgb[1] + rgb[2]) / 10;
}

static uint8_t *pixel_at(const canvas *page, int x, int y) {
    return page->pixels + ((size_t)y * (size_t)page->width + (size_t)x) * CHANNELS;
}

static int choose_zoom(const picture *image) {
    enum { LONGEST_ZOOMED_SIDE = 4096 };
    int wanted = larger((LEAST_WIDTH - 1) / image->width, (LEAST_HEIGHT - 1) / image->height) + 1;
    return larger(1, smaller(wanted, LONGEST_ZOOMED_SIDE / larger(image->width, image->height)));
}

canvas canvas_create(const picture *image) {
    int zoom = choose_zoom(image);
    canvas page = {.width = image->width * zoom, .height = image->height * zoom, .zoom = zoom};
    int pen = (int)lround(sqrt((double)page.width * page.height) / USUAL_SIDE);
    page.pen =
        larger(1, smaller(pen, smaller(page.width / LEAST_WIDTH, page.height / LEAST_HEIGHT)));
    page.pixels = tool_allocate((size_t)page.width * (size_t)page.height, CHANNELS);
    uint8_t *next = page.pixels;
    for (int y = 0; y < page.height; y++)
        for (int x = 0; x < page.width; x++)
            for (int channel = 0; channel < CHANNELS; channel++)
                *next++ =
                    (uint8_t)lrintf(picture_sample(image, x / zoom, y / zoom, channel) * UINT8_MAX);
    return page;
}

void canvas_free(canvas *page) {
    free(page->pixels);
    page->pixels = NULL;
}

void canvas_fill(canvas *page, cleat_area area, colour paint) {
    int right = smaller(area.x + area.width, page->width);
    int bottom = smaller(area.y + area.height, page->height);
    for (int y = larger(area.y, 0); y < bottom; y++)
        for (int x = larger(area.x, 0); x < right; x++)
            memcpy(pixel_at(page, x, y), paint.rgb, CHANNELS);
}

void canvas_tint(canvas *page, int x, int y, colour paint) {
    uint8_t *pixel = pixel_at(page, x, y);
    int grey = brightness(pixel);
    for (int channel = 0; channel < CHANNELS; channel++)
        pixel[channel] = (uint8_t)((grey + paint.rgb[channel]) / 2);
}

cleat_area canvas_tag_size(const canvas *page, const char *text) {
    return (cleat_area){.width = ((int)strlen(text) * ADVANCE - 1 + 2 * MARGIN) * page->pen,
                        .height = (MARGIN + FONT_HEIGHT + 1) * page->pen};
}

int canvas_tag_capacity(const canvas *page) {
    return (page->width / page->pen + 1 - 2 * MARGIN) / ADVANCE;
}

void canvas_tag(canvas *page, cleat_area area, const char *text, colour ground) {
    canvas_fill(page, area, ground);
    colour ink = brightness(ground.rgb) < 120 ? (colour){{255, 255, 255}} : (colour){{0, 0, 0}};
    int pen = page->pen;
    for (int i = 0; text[i]; i++)
        for (int y = 0; y < FONT_HEIGHT; y++)
            for (int x = 0; x < FONT_WIDTH; x++)
                if (font_has_ink(text[i], x, y))
                    canvas_fill(page,
                                (cleat_area){area.x + (MARGIN + i * ADVANCE + x) * pen,
                                             area.y + (MARGIN + y) * pen, pen, pen},
                                ink);
}

static void collect(void *contents, void *bytes, int count) {
    tool_append_bytes(contents, bytes, (size_t)count);
}

tool_status canvas_save(const canvas *page, const char *path) {
    bool jpeg = path_has_extension(path, "jpg jpeg");
    if (jpeg && larger(page->width, page->height) > LONGEST_JPEG_SIDE)
        return tool_fail(TOOL_BAD_INPUT,
                         "cannot write %s: %d x %d is too large for JPEG, so draw a PNG", path,
                         page->width, page->height);
    tool_text contents = {0};
    bool encoded = jpeg ? stbi_write_jpg_to_func(collect, &contents, page->width, page->height,
                                                 CHANNELS, page->pixels, JPEG_QUALITY)
                        : stbi_write_png_to_func(collect, &contents, page->width, page->height,
                                                 CHANNELS, page->pixels, 0);
    tool_status status = TOOL_OK;
    if (!encoded || !file_write(path, &contents, "", 0))
        status =
            tool_fail(TOOL_FAILED, "cannot write %s: %s", path, strerror(encoded ? errno : ENOMEM));
    tool_text_free(&contents);
    return status;
}
