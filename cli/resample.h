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

// Interpolates bilinearly between pixel centres, and fills `values` [height, width, channels].
void resample(const picture *image, const resample_target *target, float *values);

#endif
