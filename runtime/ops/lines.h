// Operators that run along the lines of one axis.
#ifndef CT_OPS_LINES_H
#define CT_OPS_LINES_H

#include "ops/operator.h"

// A descriptor that gives this running sum.
cleat_cumsum_desc ct_describe_cumsum(const ct_operation *operation);

#endif
