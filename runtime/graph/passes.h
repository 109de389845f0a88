// Rewrites of a graph, which compiling applies to a copy of it.
#ifndef CT_GRAPH_PASSES_H
#define CT_GRAPH_PASSES_H

#include "graph/graph.h"

// Adds an input and an output for each state.
cleat_status ct_give_states_ports(cleat_graph *graph);

// Removes the nodes that no output depends on.
cleat_status ct_drop_unused(cleat_graph *graph);

// Replaces each node that reads only constants by its result, computed on the device. With a NULL
// context the results become constants without data, which is enough to plan memory.
cleat_status ct_fold_constants(cleat_context *context, cleat_graph *graph);

// Moves padding, per-channel arithmetic, residual adds, activations and conversions into their
// neighbours.
cleat_status ct_fuse(cleat_graph *graph);

// Joins depthwise and pointwise convolutions where the target gains by it.
cleat_status ct_fuse_separable(const ct_target *target, cleat_graph *graph);

// Makes float16 of the float32 weights and results that can bear it.
cleat_status ct_narrow_to_half(cleat_graph *graph);

// Joins neighbouring elementwise nodes. It follows the narrowing, whose rules look at each
// operator.
cleat_status ct_fuse_chains(cleat_graph *graph);

// Turns a function of an 8-bit convolution's result into a table in its epilogue.
cleat_status ct_fuse_lookups(cleat_context *context, cleat_graph *graph);

// Gives every output a node of its own that writes it, by copying those that are inputs, constants
// or other outputs, unless they are states that are never updated. No folding may follow.
cleat_status ct_separate_outputs(cleat_graph *graph);

#endif
