// What the generators of operator cases share.
//
// A generator takes the kind of case from its index, so that no seed can leave a kind out, and
// sizes, layouts and options from the network's random numbers.
#ifndef TESTS_OPS_CASES_H
#define TESTS_OPS_CASES_H

#include "base/numbers.h"
#include "ops/operators.h"

// Between `low` and `high`, both included.
int case_int(network *net, int low, int high);
bool case_one_in(network *net, int chances);
// As random_size, and small in a tiny network.
int case_size(network *net, int limit);
// Likewise, but in a tiny network still enough for the widest vector.
int case_channels(network *net, int limit);
// A shape of a few thousand elements at most, whose last axis may be long.
cleat_shape case_shape(network *net, int rank);
// Makes one dimension 0.
void case_empty(network *net, cleat_shape *shape);

// Decides between the primitive and a graph of one node. Call it before making operands.
void case_begin(network *net);
// A run-time operand in any layout.
cleat_value case_input(network *net, cleat_shape shape);
// A constant or a run-time operand.
operand_kind case_kind(network *net);
// Parameters that suit any activation.
cleat_activation_params case_activation_params(network *net);
// One of the activations that are a clamp, which cost no program of their own.
cleat_activation case_clamping(network *net);
// Adds the node, and makes it the output: in any layout, if the case is a graph.
void case_end(network *net, const test_operator *op, const void *desc, operand_list operands);

#endif
