// The text that names a layer in a tuning file. Files outlive releases, so what it says of an
// existing operator must not change.
#ifndef CT_GRAPH_SIGNATURE_H
#define CT_GRAPH_SIGNATURE_H

#include "graph/graph.h"

typedef struct ct_signature {
    char text[512];
} ct_signature;

// It holds the operator, the operands' types and shapes, and the options that bear on speed.
ct_signature ct_signature_of(const cleat_graph *graph, const ct_node *node);

#endif
