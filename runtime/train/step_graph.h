// The graph of a whole step: the caller's, with penalties, gradients and the optimiser's updates.
#ifndef CT_TRAIN_STEP_GRAPH_H
#define CT_TRAIN_STEP_GRAPH_H

#include "graph/graph.h"
#include "train/optimiser.h"

typedef struct ct_trained {
    ct_update_desc update;
    cleat_value operands[CT_UPDATE_OPERANDS];
} ct_trained;

typedef struct ct_step_graph {
    cleat_graph *graph; // It must be destroyed even after a failure.
    bool trains;
    bool has_loss; // It is then the last state, which alone has no name.
    CT_LIST(ct_trained) weights;
} ct_step_graph;

// Copies the graph, and adds all but the updates. The gradients are its last outputs.
cleat_status ct_start_step_graph(const ct_optimiser *optimiser, const cleat_graph *graph,
                                 const cleat_step_desc *desc, ct_step_graph *step);

// Once the graph is rewritten, puts updates in place of those outputs, each as early as it can go.
cleat_status ct_add_updates(ct_step_graph *step);

#endif
