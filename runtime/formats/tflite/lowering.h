// From a TFLite network to a graph, through the tables of operators.h.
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

typedef struct ct_tflite_verdict {
    cleat_status status; // As for ct_tflite_lowering.
    const char *reason;  // NULL for an operator that can be lowered.
} ct_tflite_verdict;

// Lowers the network on trial, and gives each operator a verdict. The results of one that cannot be
// lowered count as known only at run time, and theirs are the only declared shapes that matter. It
// fails for lack of memory, or for an input that is listed twice or has data.
cleat_status ct_tflite_judge(const ct_tflite_network *network, ct_arena *arena,
                             ct_tflite_verdict *verdicts);

// Adds a network that has passed the survey to `graph`, which borrows its constants.
// `input_shapes` is NULL for the declared shapes. Complex inputs and outputs get their last axis
// of 2.
cleat_status ct_tflite_lower(const ct_tflite_network *network, const cleat_shape *input_shapes,
                             cleat_graph *graph);

#endif
