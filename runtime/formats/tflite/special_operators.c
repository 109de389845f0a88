// The rules for recurrent, spectral and custom operators.
#include "formats/tflite/operators.h"

const ct_tflite_special_rule ct_tflite_special_rules[] = {
    {0},
};
