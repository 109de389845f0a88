// Deciding, on a noisy clock, whether one plan of a single layer is faster than another.
#ifndef CT_TUNE_DUEL_H
#define CT_TUNE_DUEL_H

#include "graph/plan.h"

// The least of a few times of a plan that has run.
cleat_status ct_time_briefly(cleat_plan *plan, double *seconds);

// Both plans have run. `ratio` is the challenger's time over the incumbent's if it wins beyond the
// noise, and else 1.
cleat_status ct_duel(cleat_plan *incumbent, cleat_plan *challenger, double *ratio);

#endif
