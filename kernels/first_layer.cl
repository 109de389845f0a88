// Convolution of an image with up to four channels, as in a network's first layer.
//
// A cell is TILE_W neighbouring pixels of TILE_VECTORS float4 of output channels. x runs along the
// channels, y is the tile and z the line of the output. The weights are packed as
// [panel][tap][channel][PANEL_WIDTH].
//
// A row of the window is taken in STRIDE_X passes, each over the taps that lie a stride apart. From
// one such tap to the next, the tile's input pixels move along by DILATION_X places. So an input
// pixel is loaded once, and only TILE_W of them are held at a time.
//   TILE_W, TILE_VECTORS, PANEL_WIDTH
//   CHANNELS, PIXEL_STRIDE, WINDOW_WIDTH, STRIDE_X, DILATION_X
//   CLEAR_START, CLEAR_END  the places in a tile's span that are inside the image for every tile,
//                           and so need no check
#define EPILOGUE_ROWS TILE_W
#include "epilogue.h"
#include "grid.h"
#include "window.h"

#define TILE_N (TILE_VECTORS * VEC)
#define TAP_SIZE (CHANNELS * PANEL_WIDTH)
#define CHANNEL(pixel, c) (c == 0 ? pixel.x : c == 1 ? pixel.y : c == 2 ? pixel.z : pixel.w)

typedef floatv tile[TILE_VECTORS][TILE_W];

// Mali loads a pixel with one instruction, if it is asked for as a vector.
#define IS_HALF_half 1
#if CHANNELS == 1
#define READ_PIXEL(from) (float4)((float)READ(one, input)(from), 0, 0, 0)
#elif CHANNELS == 4
#define READ_PIXEL(from) convert_float4(READ(vector, input)(from))
#else
#if BY_TYPE(IS_HALF_, input)
#define READ_CHANNELS(from) JOIN(vload_half, CHANNELS)(0, (const global half *)(from))
#else
#define READ_CHANNELS(from) JOIN(convert_float, CHANNELS)(JOIN(vload, CHANNELS)(0, from))
#endif
#define WIDEN_2(channels) (float4)(channels, 0, 0)
#define WIDEN_3(channels) (float4)(channels, 0)
#define READ_PIXEL(from) JOIN(WIDEN_, CHANNELS)(READ_CHANNELS(from))
#endif

// The pixels under one row of a tile's windows.
typedef struct span {
    const global ELEMENT(input) * first, *zeros;
    float2 mapping;
    int x, image_width;
} span;

// With branches round the loads, compilers put all the arithmetic after the last, and spill.
HELPER float4 load_pixel(const span *s, int place) {
    const global ELEMENT(input) *from = s->first + place * PIXEL_STRIDE;
    if (place < CLEAR_START || place >= CLEAR_END)
        from = (uint)(s->x + place) < (uint)s->image_width ? from : s->zeros;
    return BY_FORM(MEANING_, input)(READ_PIXEL(from), s->mapping);
}

HELPER void add_tap(tile sums, const float4 *pixels, const global ELEMENT(weights) * from,
                    float2 weights_mapping) {
#pragma unroll
    for (int c = 0; c < CHANNELS; c++) {
#pragma unroll
        for (int j = 0; j < TILE_VECTORS; j++) {
            floatv weights = LOAD_PACKED(weights, from + (c * PANEL_WIDTH + j * VEC));
#pragma unroll
            for (int i = 0; i < TILE_W; i++)
                sums[j][i] += CHANNEL(pixels[i], c) * weights;
        }
    }
}

HELPER void add_row(tile sums, const span *s, const global ELEMENT(weights) * from,
                    float2 weights_mapping) {
    float4 pixels[TILE_W];
    int pass = 0, tap = 0;
#pragma unroll
    for (int turn = 0; turn < WINDOW_WIDTH; turn++) {
#pragma unroll
        for (int i = 0; i < TILE_W; i++)
            pixels[i] = tap != pass && i + DILATION_X < TILE_W
                            ? pixels[i + DILATION_X]
                            : load_pixel(s, i * STRIDE_X + tap * DILATION_X);
        add_tap(sums, pixels, from + tap * TAP_SIZE, weights_mapping);
        tap = tap + STRIDE_X < WINDOW_WIDTH ? tap + STRIDE_X : ++pass;
    }
}

kernel void first_layer_kernel(GRID_PARAMETERS, FLAT_SOURCE(input), FLAT_SOURCE(weights),
                               EPILOGUE_PARAMETERS, WINDOW_PARAMETERS, FLAT_SOURCE(zeros),
                               int columns) {
    ENTER_GRID;
    DECLARE_EPILOGUE(e);
    DECLARE_WINDOW(w);
    FOR_CELLS (line, z) {
        pixel at;
        find_line(&at, &w, line);
        FOR_CELLS (place, y) {
            // The last tile steps back to end with the line, which leaves fewer places to check.
            at.x = max(min(place * TILE_W, w.output_width - TILE_W), 0);
            int left = at.x * STRIDE_X - w.pad_left;
            FOR_CELLS (cell, x) {
                uint column = cell * TILE_N;
                const global ELEMENT(weights) *from =
                    DATA(weights) + (column / PANEL_WIDTH * w.height * (WINDOW_WIDTH * TAP_SIZE) +
                                     column % PANEL_WIDTH);
                tile sums;
#pragma unroll
                for (int i = 0; i < TILE_W * TILE_VECTORS; i++)
                    sums[i / TILE_W][i % TILE_W] = 0.0f;
                for (int tap = 0; tap < w.height; tap++, from += WINDOW_WIDTH * TAP_SIZE) {
                    int y = at.y * w.stride_y - w.pad_top + tap * w.dilation_y;
                    if ((uint)y >= (uint)w.input_height)
                        continue;
                    int start = (at.image * w.input_height + y) * w.input_width + left;
                    span s = {DATA(input) + start * PIXEL_STRIDE, DATA(zeros), MAPPING(input), left,
                              w.input_width};
                    add_row(sums, &s, from, MAPPING(weights));
                }
#pragma unroll
                for (int j = 0; j < TILE_VECTORS; j++) {
                    int first = column + j * VEC;
                    if (j == 0 || first < columns)
                        store_results(&e, sums[j], line * w.output_width + at.x,
                                      w.output_width - at.x, first, columns - first);
                }
            }
        }
    }
}
