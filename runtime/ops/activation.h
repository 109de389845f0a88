// Activation functions, alone or at the end of another operator.
#ifndef CT_OPS_ACTIVATION_H
#define CT_OPS_ACTIVATION_H

#include "ops/operator.h"

ct_activation ct_no_activation(void);

cleat_status ct_read_activation(cleat_activation kind, const cleat_activation_params *given,
                                ct_activation *activation);

// Identity, ReLU and ReLU6 count as clamps.
static inline bool ct_is_clamp(const ct_activation *activation) {
    return activation->kind <= CLEAT_CLAMP;
}

// Whether it takes an exponential or the like, rather than a comparison or two.
static inline bool ct_is_curved(const ct_activation *activation) {
    return activation->kind > CLEAT_LEAKY_RELU;
}

// Its name in kernels/activation.h.
const char *ct_activation_function(const ct_activation *activation);
// ACTIVATION in kernels/activation.h.
void ct_define_activation(ct_step *step, const ct_activation *activation);

#endif
