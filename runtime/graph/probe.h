// One candidate by itself on the device, with a miniature of a layer and random operands.
#ifndef CT_GRAPH_PROBE_H
#define CT_GRAPH_PROBE_H

#include "graph/plan.h"
#include "ops/miniature.h"

// A layer of a plan that is being made, with the steps that a candidate has just given it.
typedef struct ct_trial {
    const cleat_plan *plan;
    const ct_problem *problem;
    const ct_candidate *candidate;
    int first_step;
    ct_inner_lists *inner_lists; // As that candidate noted them.
} ct_trial;

typedef struct ct_probe {
    cleat_plan *plan; // NULL if even the miniature would be large.
    ct_miniature miniature;
    int count;     // Of `values`.
    float *values; // The output after a run, with the gaps between its rows and a guard after it.
} ct_probe;

// Writes down the steps of the trial's candidate, or of the generic one, and leaves the device
// alone. The probe must be destroyed whatever the status.
cleat_status ct_probe_create(const ct_trial *trial, ct_shrinking how, bool generic,
                             ct_probe *probe);
void ct_probe_destroy(ct_probe *probe);

cleat_status ct_probe_load(ct_probe *probe);

// In later draws no operand is negative, for an operator that takes the root of a lone number.
enum { CT_SIGNED_DRAWS = 3 };

// Probes of one trial get the same operands from the same `draw`. With `nudged`, floats among them
// are off by more than any right variant's rounding. What is not written has all its bits set.
cleat_status ct_probe_run(ct_probe *probe, int draw, bool nudged);

#endif
