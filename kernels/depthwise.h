// The sums of a depthwise convolution, channels last, with weights as [tap][output channel]. A tile
// is TILE_W neighbouring pixels of VEC channels, so each loaded input column serves up to
// WINDOW_WIDTH outputs.
//   TILE_W
//   WINDOW_HEIGHT, WINDOW_WIDTH, STRIDE_X, DILATION_X
//   MULTIPLIER  output channels for each input channel
#ifndef DEPTHWISE_H
#define DEPTHWISE_H

#include "window.h"

#define SPAN ((TILE_W - 1) * STRIDE_X + (WINDOW_WIDTH - 1) * DILATION_X + 1)

HELPER floatv load_input(const global ELEMENT(input) * pixel_start, int channel,
                         float2 input_mapping) {
#if MULTIPLIER == 1
    return LOAD_VECTOR(input, pixel_start + channel);
#else
    float lanes[VEC];
#pragma unroll
    for (int j = 0; j < VEC; j++)
        lanes[j] = LOAD_ONE(input, pixel_start + (uint)(channel + j) / MULTIPLIER);
    return GATHER(lanes);
#endif
}

// Adds one row of the window. Columns from `first` up to `end` of the span are inside the image.
HELPER void add_row(floatv *sums, const global ELEMENT(input) * input, float2 input_mapping,
                    int offset, int pixel_stride, int channel, const floatv *taps, int first,
                    int end) {
#pragma unroll
    for (int column = 0; column < SPAN; column++) {
        floatv value = 0.0f;
        if (column >= first && column < end)
            value = load_input(input + (int)((uint)offset + (uint)column * pixel_stride), channel,
                               input_mapping);
#pragma unroll
        for (int x = 0; x < WINDOW_WIDTH; x++) {
            int start = column - x * DILATION_X;
            if (start >= 0 && start % STRIDE_X == 0 && start / STRIDE_X < TILE_W)
                sums[start / STRIDE_X] += value * taps[x];
        }
    }
}

// `c` is the corner of the tile's first pixel.
HELPER void find_sums(floatv sums[TILE_W], const window *w, corner c, int channel,
                      const global ELEMENT(input) * input, float2 input_mapping, int pixel_stride,
                      const global ELEMENT(weights) * weights, float2 weights_mapping,
                      int tap_stride) {
    int first = -c.x, end = w->input_width - c.x;
#pragma unroll
    for (int i = 0; i < TILE_W; i++)
        sums[i] = 0.0f;
#if WINDOW_HEIGHT * SPAN <= 64
#pragma unroll
#endif
    for (int y = 0; y < WINDOW_HEIGHT; y++) {
        int down = y * w->dilation_y;
        if ((uint)(c.y + down) >= (uint)w->input_height)
            continue;
        int offset = tap_offset(w, c, down, 0, pixel_stride);
        floatv taps[WINDOW_WIDTH];
#pragma unroll
        for (int x = 0; x < WINDOW_WIDTH; x++)
            taps[x] =
                LOAD_VECTOR(weights, weights + ((y * WINDOW_WIDTH + x) * tap_stride + channel));
        // Work-items that run in step would pay for both paths.
        if (CPU && first <= 0 && end >= SPAN)
            add_row(sums, input, input_mapping, offset, pixel_stride, channel, taps, 0, SPAN);
        else
            add_row(sums, input, input_mapping, offset, pixel_stride, channel, taps, first, end);
    }
}

#define FIND_SUMS(sums, w, c, channel)                                                             \
    find_sums(sums, w, c, channel, DATA(input), MAPPING(input), STRIDE(input), DATA(weights),      \
              MAPPING(weights), STRIDE(weights))

#endif
