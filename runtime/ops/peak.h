// An operator that does nothing but multiply-adds, to measure how many the device can do.
#ifndef CT_OPS_PEAK_H
#define CT_OPS_PEAK_H

#include "ops/operator.h"

// Its one input only gives the output's length, a multiple of `vector`.
typedef struct ct_peak_desc {
    size_t struct_size;
    const char *name;
    int vector, rounds;
} ct_peak_desc;

extern const ct_operator ct_peak_op;

#endif
