// Deciding, on a noisy clock, whether one plan of a single layer is faster than another.
#ifndef CT_TUNE_DUEL_H
#define CT_TUNE_DUEL_H

#include "graph/plan.h"

// The least of a few times of a plan that has run, or the one time of a slow one.
cleat_status ct_time_briefly(cleat_plan *plan, double *seconds);

// It is asked between rounds. A duel that it ends has no winner.
typedef struct ct_referee {
    bool (*may_go_on)(void *user);
    void *user;
} ct_referee;

typedef struct ct_verdict {
    double ratio; // The challenger's time over the incumbent's, however few the rounds.
    bool wins;    // It is faster beyond the noise.
} ct_verdict;

// Both plans have run.
cleat_status ct_duel(cleat_plan *incumbent, cleat_plan *challenger, const ct_referee *referee,
                     ct_verdict *verdict);

#endif
