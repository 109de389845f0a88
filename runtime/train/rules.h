// How a gradient passes back through each operator. A rule adds nodes to the graph.
#ifndef CT_TRAIN_RULES_H
#define CT_TRAIN_RULES_H

#include "graph/graph.h"

typedef struct ct_backward {
    cleat_graph *graph;
    ct_node node;
    cleat_value gradient; // Of the node's result before its activation, in that shape.
    // One of each for every input. A rule fills in the wanted gradients, as float32 in the inputs'
    // shapes, and leaves CLEAT_NO_VALUE for zeros.
    const bool *wanted;
    cleat_value *gradients;
} ct_backward;

typedef cleat_status ct_rule(const ct_backward *b);

#endif
