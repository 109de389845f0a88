// One of an interpreter's subgraphs as a network, and the smaller networks of its partitions.
#ifndef CT_DELEGATE_SUBGRAPH_H
#define CT_DELEGATE_SUBGRAPH_H

#include "base/arena.h"
#include "delegate/release.h"
#include "formats/tflite/network.h"

enum { CT_NOT_FOLDED = -1 };

typedef struct ct_subgraph {
    ct_arena arena;
    int references;
    // Tensors have TFLite's indices, and borrow its constants. There are no outputs.
    ct_tflite_network network;
    const int *nodes; // TFLite's index of each operator.
    int *operators;   // The inverse of that.
    // These two are by tensor, and ct_claim fills them in.
    int *folded_by; // The operator that makes it from constants alone, or CT_NOT_FOLDED.
    bool *wanted;   // It is an output of the subgraph.
} ct_subgraph;

cleat_status ct_subgraph_create(ct_abi_context *context, const ct_release *release,
                                ct_subgraph **subgraph);
// Drops a reference.
void ct_subgraph_release(ct_subgraph *subgraph);

// `marks` is by tensor.
void ct_mark_tensors(ct_tflite_ints tensors, bool *marks);

// Whether one of these tensors leaves open a size other than its batch. The placeholder there is 1,
// which few networks can take as a height or a width.
bool ct_has_open_size(const ct_tflite_network *network, ct_tflite_ints tensors);

typedef struct ct_excerpt {
    ct_tflite_network network;
    const int *origins; // Each operator's index in the subgraph.
} ct_excerpt;

// Gives a partition its own copy of the operators that fold the constants it reads, wherever TFLite
// has put them, so such constants never pass from one partition to the next. Each variable is both
// an input and an output.
cleat_status ct_subgraph_excerpt(const ct_subgraph *subgraph, const ct_abi_partition *partition,
                                 ct_arena *arena, ct_excerpt *excerpt);

#endif
