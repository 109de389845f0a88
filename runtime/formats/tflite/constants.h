// Constant tensors, as values in a graph.
#ifndef CT_FORMATS_TFLITE_CONSTANTS_H
#define CT_FORMATS_TFLITE_CONSTANTS_H

#include "formats/tflite/network.h"

#include <cleat/graph.h>

// The graph borrows a float32 constant, and gets a float32 copy of a float16 one. A tensor with no
// elements needs no data.
cleat_status ct_tflite_add_constant(cleat_graph *graph, const ct_tflite_tensor *tensor,
                                    cleat_value *value);

#endif
