// The host's side of kernels/rescale.h: arithmetic between 8-bit tensors that rounds as TFLite
// does.
#ifndef CT_OPS_RESCALE_H
#define CT_OPS_RESCALE_H

#include "ops/operator.h"

// The real number multiplier / 2^31 / 2^shift.
typedef struct ct_rescaling {
    int32_t multiplier, shift;
} ct_rescaling;

// `factor` is finite and not negative. From 1 on, the shift is negative.
ct_rescaling ct_rescaling_of(double factor);

bool ct_is_quantised_byte(const ct_view *view);

// The least and greatest elements of a quantised type that a clamp lets through.
void ct_clamp_levels(const ct_activation *clamp, ct_type type, int levels[2]);

// The numbers for a sum, difference or product of 8-bit tensors.
typedef struct ct_byte_arithmetic {
    int32_t rescalings[3][4]; // Of the result and the two operands, as the kernels take them.
    int levels[2];            // The least and greatest result.
} ct_byte_arithmetic;

// `types` are the result's and the operands'. False if the operation is left to floats.
bool ct_find_byte_arithmetic(cleat_binary_op op, const ct_activation *activation,
                             const ct_type types[3], ct_byte_arithmetic *arithmetic);

#endif
