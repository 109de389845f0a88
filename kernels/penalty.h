// A weight's penalty. `factors` holds l1 and l2.
#ifndef PENALTY_H
#define PENALTY_H

#include "tensor.h"

HELPER floatv penalty(floatv weight, float2 factors) {
    return factors.x * fabs(weight) + factors.y * weight * weight;
}

HELPER floatv penalty_slope(floatv weight, float2 factors) {
    floatv l1 = factors.x;
    return (weight > 0.0f ? l1 : weight < 0.0f ? -l1 : (floatv)(0.0f)) + 2.0f * factors.y * weight;
}

#endif
