// Fitting a picture to a model's input.
#ifndef CLI_RESAMPLE_H
#define CLI_RESAMPLE_H

#include "picture.h"

typedef struct resample_target {
    int width, height;
    int channels;    // 3 for RGB, 4 for RGB and 0, or 1 for brightness.
    float low, high; // The values of black and white.
    bool letterbox;  // Keep the proportions, centred on mid-grey, rather than stretch.
} resample_target;

// The shares of red, green and blue in brightness, by ITU-R BT.601.
extern const float resample_luma[3];

// The part of the target that a picture of that size covers.
cleat_area resample_area(const resample_target *target, int width, int height);

// Interpolates bilinearly between pixel centres, and fills `values` [height, width, channels].
void resample(const picture *image, const resample_target *target, float *values);

#endif
