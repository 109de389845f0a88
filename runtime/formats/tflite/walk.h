// Takes a network's operators into a graph, one by one and in order. The survey and the real
// lowering both go this way, so the two cannot disagree. Statuses are as for ct_tflite_lowering.
#ifndef CT_FORMATS_TFLITE_WALK_H
#define CT_FORMATS_TFLITE_WALK_H

#include "formats/tflite/operators.h"
#include "formats/tflite/shape_arithmetic.h"

typedef struct ct_tflite_tensor_state {
    bool supplied;     // By the caller, or by an operator that the walk has passed.
    const char *maker; // That operator's name, once it has been dealt with.
    bool still_packed; // The value is the constant behind the tensor, perhaps of another type.
    cleat_value value; // Constants, variables and stand-ins get theirs when they are first read.
    cleat_value state; // Of a variable that the plan keeps: what it holds when a run begins.
} ct_tflite_tensor_state;

typedef struct ct_tflite_walk {
    const ct_tflite_network *network;
    cleat_graph *graph;
    bool on_trial;    // The graph will never run, so long tables need not be filled.
    ct_arena scratch; // The caller frees it, whatever the walk's fate.
    ct_tflite_tensor_state *states;
    ct_tflite_known_values known;
    ct_tflite_allowance allowance;
} ct_tflite_walk;

cleat_status ct_tflite_begin_walk(ct_tflite_walk *walk, const ct_tflite_network *network,
                                  cleat_graph *graph);

// Claims a tensor for an input or a result. Until it has a value, reading it adds a stand-in.
cleat_status ct_tflite_supply(ct_tflite_walk *walk, int index);
// Makes a tensor the graph's next input. `shape` is NULL for the declared one.
cleat_status ct_tflite_add_input(ct_tflite_walk *walk, int index, const cleat_shape *shape);
// The tensor's present value, in its declared type.
cleat_status ct_tflite_find_value(ct_tflite_walk *walk, int index, cleat_value *value);

// Supplies the operator's results, and leaves them without values.
cleat_status ct_tflite_supply_results(ct_tflite_walk *walk, const ct_tflite_operator *op);
// Gives them their values. The operator has met no obstacle.
cleat_status ct_tflite_lower_operator(ct_tflite_walk *walk, const ct_tflite_operator *op);
// Names the operator in the message of a failure.
cleat_status ct_tflite_blame_operator(const ct_tflite_walk *walk, int index, cleat_status status);

#endif
