// A copy of a picture to draw on.
#ifndef CLI_CANVAS_H
#define CLI_CANVAS_H

#include "picture.h"

typedef struct colour {
    uint8_t rgb[3];
} colour;

typedef struct canvas {
    int width, height;
    int zoom; // Above 1 for a picture so small that it was enlarged to hold a word.
    int pen;  // The width of a stroke, which grows with the picture.
    uint8_t *pixels;
} canvas;

canvas canvas_create(const picture *image);
void canvas_free(canvas *page);

// These two draw whatever part of the area is on the canvas.
void canvas_fill(canvas *page, cleat_area area, colour paint);
// A tag is ASCII text on a coloured ground, with its top left corner at the area's.
void canvas_tag(canvas *page, cleat_area area, const char *text, colour ground);
cleat_area canvas_tag_size(const canvas *page, const char *text);
// The most characters in a tag that fits across the canvas.
int canvas_tag_capacity(const canvas *page);
// Mixes `paint` with one pixel's brightness, so that its hue is the same over any picture.
void canvas_tint(canvas *page, int x, int y, colour paint);

// A JPEG file if the name says so, and otherwise PNG.
tool_status canvas_save(const canvas *page, const char *path);

#endif
