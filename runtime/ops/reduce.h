// The reduction kernel as other operators use it.
#ifndef CT_OPS_REDUCE_H
#define CT_OPS_REDUCE_H

#include "ops/operator.h"

// These take the problem of a ct_reduce_op. The first offers tiles whose work-items share each sum.
void ct_propose_shared_reduction(const ct_schedule *schedule, const ct_problem *problem,
                                 ct_candidates *list);
void ct_emit_reduction(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile);

#endif
