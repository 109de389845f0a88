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

// Whether the network's typing asks for anything but float32.
bool case_is_typed(const network *net);
// Decides between the primitive and a graph. Call it before making operands.
void case_begin(network *net);
// A run-time operand in any layout.
cleat_value case_input(network *net, cleat_shape shape);
// A constant or a run-time operand.
operand_kind case_kind(network *net);
// As network_weights, for the second operand. `channel_axis` is that of the output's channels.
cleat_value case_weights(network *net, cleat_shape shape, int terms, int channel_axis,
                         operand_kind kind);
cleat_value case_bias(network *net, int channels);
// The axis as it is, or counted from the end.
int case_axis(network *net, int axis, int rank);
// Parameters that suit any activation.
cleat_activation_params case_activation_params(network *net);
// One of the activations that are a clamp, which cost no program of their own.
cleat_activation case_clamping(network *net);
// Adds the node, and makes it the output: in any layout, if the case is a graph. A conversion
// comes between, if the typing asks for one.
void case_end(network *net, const test_operator *op, const void *desc, operand_list operands);

#endif
