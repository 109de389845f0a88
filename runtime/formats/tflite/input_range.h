// The values that a model's inputs expect for a picture's black and white.
#ifndef CT_FORMATS_TFLITE_INPUT_RANGE_H
#define CT_FORMATS_TFLITE_INPUT_RANGE_H

#include "formats/tflite/reader.h"

#include <cleat/model.h>

// Fills in one range for each input. For a quantised input they are the real values that its
// integers stand for. Metadata that cannot be used is passed over with a warning in the log.
void ct_tflite_input_ranges(const ct_tflite_file *file, cleat_input_range *ranges);

#endif
