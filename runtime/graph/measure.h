// Timing a layer with the host's clock.
#ifndef CT_GRAPH_MEASURE_H
#define CT_GRAPH_MEASURE_H

#include "graph/plan.h"

// The mean of `repeats` runs, on the tensors of the plan's last run.
cleat_status ct_time_layer(cleat_plan *plan, const ct_layer *layer, int repeats, double *seconds);
// The runs of that length that hide the wait at the end of a sample.
int ct_repeats_for(double seconds);
void ct_sort_samples(double *samples, int count);

#endif
