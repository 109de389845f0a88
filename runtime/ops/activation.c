#include "ops/activation.h"

#include "base/numbers.h"

#include <math.h>

static const struct {
    const char *name;
    const char *function; // In kernels/activation.h.
} activations[] = {
    [CLEAT_IDENTITY] = {"identity", "clamped"},
    [CLEAT_RELU] = {"relu", "clamped"},
    [CLEAT_RELU6] = {"relu6", "clamped"},
    [CLEAT_CLAMP] = {"clamp", "clamped"},
    [CLEAT_LEAKY_RELU] = {"leaky_relu", "leaky_relu"},
    [CLEAT_ELU] = {"elu", "elu"},
    [CLEAT_SIGMOID] = {"sigmoid", "sigmoid"},
    [CLEAT_TANH] = {"tanh", "hyperbolic_tangent"},
    [CLEAT_SILU] = {"silu", "silu"},
    [CLEAT_HARD_SWISH] = {"hard_swish", "hard_swish"},
    [CLEAT_GELU] = {"gelu", "gelu"},
    [CLEAT_GELU_TANH] = {"gelu_tanh", "gelu_tanh"},
    [CLEAT_MISH] = {"mish", "mish"},
    [CLEAT_SOFTPLUS] = {"softplus", "softplus"},
};

const char *cleat_activation_name(cleat_activation activation) {
    return (unsigned)activation < CT_COUNT(activations) ? activations[activation].name : NULL;
}

ct_activation ct_no_activation(void) {
    return (ct_activation){CLEAT_IDENTITY, {-INFINITY, INFINITY}};
}

cleat_status ct_read_activation(cleat_activation kind, const cleat_activation_params *given,
                                ct_activation *activation) {
    if (!cleat_activation_name(kind))
        return CT_INVALID("%d is not a cleat_activation", (int)kind);
    switch (kind) {
    case CLEAT_RELU:
    case CLEAT_RELU6:
        *activation = (ct_activation){kind, {0, kind == CLEAT_RELU6 ? 6 : INFINITY}};
        break;
    case CLEAT_CLAMP:
        if (!(given->min <= given->max))
            return CT_INVALID("the clamp's min is %g, which is not at most its max, %g", given->min,
                              given->max);
        *activation = (ct_activation){kind, {given->min, given->max}};
        break;
    case CLEAT_LEAKY_RELU:
        *activation = (ct_activation){kind, {given->slope}};
        break;
    case CLEAT_ELU:
        *activation = (ct_activation){kind, {given->alpha != 0 ? given->alpha : 1}};
        break;
    default:
        *activation = ct_no_activation();
        activation->kind = kind;
    }
    return CLEAT_OK;
}

const char *ct_activation_function(const ct_activation *activation) {
    return activations[activation->kind].function;
}

void ct_define_activation(ct_step *step, const ct_activation *activation) {
    ct_define_word(step, "ACTIVATION", ct_activation_function(activation));
    ct_define(step, "CURVED", ct_is_curved(activation));
}
