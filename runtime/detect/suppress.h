// Non-maximum suppression within each class, which yields one box at a time, best first. So a low
// threshold costs no sort, and no more comparisons than the boxes that are taken need.
#ifndef CT_DETECT_SUPPRESS_H
#define CT_DETECT_SUPPRESS_H

#include "detect/proposals.h"

enum { CT_CLASS_BINS = 256 };

typedef struct ct_suppression {
    ct_proposals *proposals; // Its list is a heap of those not yet seen.
    float most_overlap;
    float distance_power;                     // As in cleat_box_head.
    CT_LIST(ct_proposal) kept[CT_CLASS_BINS]; // By the remainder of their class.
} ct_suppression;

void ct_suppression_start(ct_suppression *suppression);
// `*best` is NULL when none is left, and otherwise lasts until the next call.
cleat_status ct_suppression_next(ct_suppression *suppression, const ct_proposal **best);

#endif
