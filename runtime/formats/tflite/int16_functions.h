// TFLite approximates functions of int16 tensors, often several steps from the real result. Cleat
// follows it by looking each element up in a table of all 65536 results.
#ifndef CT_FORMATS_TFLITE_INT16_FUNCTIONS_H
#define CT_FORMATS_TFLITE_INT16_FUNCTIONS_H

#include "formats/tflite/operators.h"

// Whether the step is such a function. Its rule's own function then gives the same shape.
bool ct_tflite_is_int16_function(int code, const ct_tflite_step *step);
// Takes the place of that function.
cleat_status ct_tflite_int16_function(int code, const ct_tflite_step *step);

#endif
