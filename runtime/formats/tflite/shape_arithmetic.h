// Converters compute one tensor's shape from another's with ordinary operators. These become nodes
// like any others. Where a later operator needs their result to build the graph, it is worked out
// here, and the nodes go unused.
#ifndef CT_FORMATS_TFLITE_SHAPE_ARITHMETIC_H
#define CT_FORMATS_TFLITE_SHAPE_ARITHMETIC_H

#include "formats/tflite/operators.h"

// What has been worked out of one graph so far. It starts zeroed.
typedef struct ct_tflite_known_values {
    CT_LIST(const double *) elements; // By value, and NULL where they are not known.
    int nodes_seen;
} ct_tflite_known_values;

// Replaces `tensor` with a constant that holds the value's elements. The tensor is float32, int32
// or int64. Statuses are as for ct_tflite_lowering.
cleat_status ct_tflite_work_out(ct_tflite_known_values *known, ct_arena *arena,
                                const cleat_graph *graph, cleat_value value,
                                const ct_tflite_tensor **tensor);

#endif
