// Winograd's transform of three taps, as ct_transform_filter makes it, and its transpose.
#ifndef WINOGRAD_TAPS_H
#define WINOGRAD_TAPS_H

#include "winograd.h"

// One over the product of a point's distances to the others.
#if SIZE == 2
#define POINT 1.0f
#define ZERO_FACTOR -1.0f
#define NEAR_FACTOR 0.5f
#else
#define POINT NEAR
#define ZERO_FACTOR (1.0f / (NEAR * NEAR * FAR * FAR))
#define NEAR_FACTOR (0.5f / (NEAR * NEAR * (NEAR * NEAR - FAR * FAR)))
#define FAR_FACTOR (0.5f / (FAR * FAR * (FAR * FAR - NEAR * NEAR)))
#endif

// From three values that lie `step` apart to SPAN.
HELPER void spread_taps(const floatv *g, int step, floatv *to) {
    floatv even = NEAR_FACTOR * g[0] + NEAR_FACTOR * POINT * POINT * g[2 * step];
    to[0] = ZERO_FACTOR * g[0];
    to[1] = even + NEAR_FACTOR * POINT * g[step];
    to[2] = even - NEAR_FACTOR * POINT * g[step];
#if SIZE == 4
    even = FAR_FACTOR * g[0] + FAR_FACTOR * FAR * FAR * g[2 * step];
    to[3] = even + FAR_FACTOR * FAR * g[step];
    to[4] = even - FAR_FACTOR * FAR * g[step];
#endif
    to[SPAN - 1] = g[2 * step];
}

// From SPAN values that lie `step` apart to three.
HELPER void gather_taps(const floatv *m, int step, floatv *to) {
    floatv even = NEAR_FACTOR * (m[step] + m[2 * step]);
    to[0] = ZERO_FACTOR * m[0] + even;
    to[1] = NEAR_FACTOR * POINT * (m[step] - m[2 * step]);
    to[2] = POINT * POINT * even + m[(SPAN - 1) * step];
#if SIZE == 4
    even = FAR_FACTOR * (m[3 * step] + m[4 * step]);
    to[0] += even;
    to[1] += FAR_FACTOR * FAR * (m[3 * step] - m[4 * step]);
    to[2] += FAR * FAR * even;
#endif
}

#endif
