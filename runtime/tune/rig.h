// One layer by itself on the device, with random inputs, for checking and timing ways to run it.
#ifndef CT_TUNE_RIG_H
#define CT_TUNE_RIG_H

#include "graph/plan.h"

typedef struct ct_rig {
    ct_arena arena;
    cleat_context *context;
    ct_target target;
    cleat_graph *graph;
    cleat_tensor **tensors; // The inputs, then the output.
    int input_count;
    cleat_plan *incumbent; // The best so far. At first it is the default.
    void *elements;        // Room for the output.
    float *expected, *actual;
} ct_rig;

// Runs the default once, for the result that all others must match. A layer whose result on such
// inputs would prove nothing gives CLEAT_ERROR_RANGE. The rig must be destroyed whatever the
// status.
cleat_status ct_rig_create(cleat_context *context, const cleat_graph *graph, const ct_node *node,
                           ct_rig *rig);
void ct_rig_destroy(ct_rig *rig);

// All that are worth a trial, the usual candidates first.
cleat_status ct_rig_list_candidates(const ct_rig *rig, ct_arena *arena, ct_candidates *list);

// The rig takes the plan as its incumbent.
void ct_rig_crown(ct_rig *rig, cleat_plan *plan);

// Leaves the plan NULL if the device cannot use that choice.
cleat_status ct_rig_compile(ct_rig *rig, const ct_choice *choice, cleat_plan **plan);
// Runs a plan once, and compares its result with the default's.
cleat_status ct_rig_check(ct_rig *rig, cleat_plan *plan, bool *right);

#endif
