// From a TFLite network to a graph, through the table in operators.c.
#ifndef CT_FORMATS_TFLITE_LOWERING_H
#define CT_FORMATS_TFLITE_LOWERING_H

#include "formats/tally.h"
#include "formats/tflite/network.h"

#include <cleat/graph.h>

// Lowers the network on trial, and adds a line to `unsupported` for each obstacle. A network that
// contradicts itself gives CLEAT_ERROR_FILE. `outputs` describes each output as it is declared, and
// those that state no shape get the inferred one.
cleat_status ct_tflite_survey(const ct_tflite_network *network, ct_arena *arena,
                              ct_tally *unsupported, cleat_tensor_desc *outputs);

// Adds a network that has passed the survey to `graph`, which borrows its constants.
// `input_shapes` is NULL for the declared shapes.
cleat_status ct_tflite_lower(const ct_tflite_network *network, const cleat_shape *input_shapes,
                             cleat_graph *graph);

#endif
