// For kernels in which a work-group runs rounds one after another, so that a launch cannot be split
// into ranges of work-items.
#ifndef CT_OPS_ROUNDS_H
#define CT_OPS_ROUNDS_H

#include "ops/target.h"

#include <math.h>

// How many of the `rounds` one launch may hold, if `lanes` work-items share each round's work.
static inline int ct_rounds_per_launch(const ct_target *target, int lanes, double work,
                                       int rounds) {
    double share = fmin((double)lanes / target->family.items_to_fill, 1) / target->compute_units;
    double most = target->max_launch_work > 0 ? target->max_launch_work * share / work : rounds;
    return (int)fmax(fmin(most, rounds), 1);
}

#endif
