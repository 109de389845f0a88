// What Cleat lacks for an operator or a tensor, as far as that shows without lowering it.
#ifndef CT_FORMATS_TFLITE_OBSTACLES_H
#define CT_FORMATS_TFLITE_OBSTACLES_H

#include "formats/tflite/network.h"

#define CT_TFLITE_MISPLACED_SCALES "a scale for each channel, other than of constant weights"

// Distinct phrases, such as "string tensors". It has room for far more than any operator meets.
typedef struct ct_tflite_obstacles {
    char phrases[16][128];
    int count;
} ct_tflite_obstacles;

void ct_tflite_operator_obstacles(const ct_tflite_network *network, const ct_tflite_operator *op,
                                  ct_tflite_obstacles *obstacles);
// For an input or output of the whole network.
void ct_tflite_boundary_obstacles(const ct_tflite_tensor *tensor, ct_tflite_obstacles *obstacles);

#endif
