// Constant tensors, as values in a graph.
#ifndef CT_FORMATS_TFLITE_CONSTANTS_H
#define CT_FORMATS_TFLITE_CONSTANTS_H

#include "base/arena.h"
#include "formats/tflite/allowance.h"
#include "formats/tflite/network.h"

#include <cleat/graph.h>

// The graph borrows the constant. It gets a float32 copy of one that is float16, or whose channels
// have different zero points. A tensor with no elements needs no data.
cleat_status ct_tflite_add_constant(cleat_graph *graph, ct_tflite_allowance *allowance,
                                    const ct_tflite_tensor *tensor, cleat_value *value);

// Makes an int4 tensor an int8 constant. `bytes` holds all its elements, two to a byte.
cleat_status ct_tflite_unpack_int4(ct_arena *arena, const void *bytes, ct_tflite_tensor *tensor);

// For float32, int32 and int64. An integer beyond 32 bits gives CLEAT_ERROR_UNSUPPORTED.
cleat_status ct_tflite_set_element(cleat_dtype dtype, void *data, int index, double number);

#endif
