// The operands of a convolution or a matrix product, as TFLite's kernels understand them.
#ifndef CT_FORMATS_TFLITE_WEIGHTS_H
#define CT_FORMATS_TFLITE_WEIGHTS_H

#include "formats/tflite/operators.h"

// Places among a step's inputs.
typedef struct ct_tflite_roles {
    int data, weights, bias;
} ct_tflite_roles;

// Checks that the types go together, and replaces the weights and the bias among the step's inputs.
// The bias, if there is one, becomes a vector. `output_axis` is the weights' axis of output
// channels.
cleat_status ct_tflite_prepare_weights(const ct_tflite_step *step, ct_tflite_roles roles,
                                       int output_axis);

// Whether float32 data meets integer weights. TFLite then quantises the data as it runs.
bool ct_tflite_is_dynamic_range(const ct_tflite_step *step, ct_tflite_roles roles);
// Rounds a value as that does, with a grid for each index of the axes before `first_axis`.
cleat_status ct_tflite_round_to_grid(const ct_tflite_step *step, int first_axis, bool asymmetric,
                                     cleat_value *value);
// Beside float32, TFLite reads a constant's bytes as int8 around 0, whatever it declares.
cleat_status ct_tflite_as_symmetric(const ct_tflite_step *step, cleat_value *weights);

#endif
