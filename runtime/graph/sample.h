// Random operands, and when two results for them agree. The tuner and the check of variants share
// these.
#ifndef CT_GRAPH_SAMPLE_H
#define CT_GRAPH_SAMPLE_H

#include "base/type.h"

// Floats lie between -1 and 1, and quantised values within 64 steps of 0. Plain integers are 0 or
// 1, which most often serve as indices too.
void ct_draw_values(ct_type type, uint32_t *seed, int count, float *values);

// The bound on an element's error: `share` of the largest finite magnitude, or a step and a half.
double ct_tolerance_of(ct_type type, const float *expected, int count, double share);

bool ct_agrees(float actual, float expected, double tolerance);

#endif
