#include "train/optimiser.h"

#include "base/descriptor.h"

#include <float.h>
#include <math.h>

static cleat_status check_range(const char *name, double value, double most) {
    if (value >= 0 && value <= most)
        return CLEAT_OK;
    return CT_INVALID("%s is %g, but must be %s", name, value,
                      most <= 1 ? "between 0 and 1" : "finite and at least 0");
}

cleat_status ct_check_learning_rate(double rate) {
    return check_range("the learning rate", rate, FLT_MAX);
}

static const char *misplaced_setting(const cleat_trainer_desc *desc) {
    bool adam = desc->optimiser == CLEAT_ADAM, sgd = desc->optimiser == CLEAT_SGD;
    if (!adam && (desc->amsgrad || desc->beta_1 || desc->beta_2))
        return "`amsgrad`, `beta_1` or `beta_2`";
    if ((adam || sgd) && (desc->centred || desc->rho))
        return "`centred` or `rho`";
    if (!sgd && desc->nesterov)
        return "`nesterov`";
    if (adam && desc->momentum != 0)
        return "`momentum`";
    return sgd && desc->epsilon ? "`epsilon`" : NULL;
}

static cleat_status check_clipping(const cleat_trainer_desc *desc) {
    if ((unsigned)desc->clipping > CLEAT_CLIP_GLOBAL_NORM)
        return CT_INVALID("%d is not a cleat_clipping", (int)desc->clipping);
    if (desc->clipping == CLEAT_CLIP_NOTHING && desc->clip != 0)
        return CT_INVALID("`clip` is %g, but nothing is clipped: set `clipping` too", desc->clip);
    if (desc->clipping != CLEAT_CLIP_NOTHING && !(desc->clip >= FLT_MIN && desc->clip <= FLT_MAX))
        return CT_INVALID("`clip` is %g, but must be finite and more than 0", desc->clip);
    return CLEAT_OK;
}

static cleat_status read_rates(const cleat_trainer_desc *desc, ct_optimiser *optimiser) {
    double rho = desc->rho ? *desc->rho : 0.9, epsilon = desc->epsilon ? *desc->epsilon : 1e-7;
    double beta_1 = desc->beta_1 ? *desc->beta_1 : 0.9;
    double beta_2 = desc->beta_2 ? *desc->beta_2 : 0.999;
    CT_TRY(check_range("`momentum`", desc->momentum, 1));
    CT_TRY(check_range("`rho`", rho, 1));
    CT_TRY(check_range("`beta_1`", beta_1, 1));
    CT_TRY(check_range("`beta_2`", beta_2, 1));
    CT_TRY(check_range("`epsilon`", epsilon, FLT_MAX));
    optimiser->betas[0] = (float)beta_1;
    optimiser->betas[1] = (float)beta_2;
    if (optimiser->betas[0] == 1 || optimiser->betas[1] == 1)
        return CT_INVALID("with a beta of 1, Adam's averages never move: make it less");
    bool adam = desc->optimiser == CLEAT_ADAM;
    float *rates = optimiser->update.rates;
    rates[0] = (float)(adam ? 1 - beta_1 : desc->momentum);
    rates[1] = (float)rho;
    rates[2] = (float)(1 - (adam ? beta_2 : rho));
    rates[3] = (float)epsilon;
    return CLEAT_OK;
}

cleat_status ct_read_optimiser(const cleat_trainer_desc *given, ct_optimiser *optimiser) {
    static const char *const names[] = {
        [CLEAT_SGD] = "SGD", [CLEAT_RMSPROP] = "RMSprop", [CLEAT_ADAM] = "Adam"};
    cleat_trainer_desc desc;
    CT_TRY(CT_READ_DESCRIPTOR(&desc, given));
    if ((unsigned)desc.optimiser > CLEAT_ADAM)
        return CT_INVALID("%d is not a cleat_optimiser", (int)desc.optimiser);
    if (misplaced_setting(&desc))
        return CT_INVALID("%s does not take %s: leave that out, or choose another optimiser",
                          names[desc.optimiser], misplaced_setting(&desc));
    CT_TRY(check_clipping(&desc));
    CT_TRY(check_range("`weight_decay`", desc.weight_decay, FLT_MAX));
    bool sgd = desc.optimiser == CLEAT_SGD;
    *optimiser =
        (ct_optimiser){.name = names[desc.optimiser],
                       .update = CLEAT_DESCRIPTOR(
                           ct_update_desc, .optimiser = desc.optimiser, .clipping = desc.clipping,
                           .refined = desc.nesterov || desc.centred || desc.amsgrad,
                           .decay = (float)desc.weight_decay, .clip = (float)desc.clip),
                       .learning_rate = sgd ? 0.01 : 0.001};
    if (desc.learning_rate)
        optimiser->learning_rate = *desc.learning_rate;
    if (desc.optimiser == CLEAT_ADAM || desc.momentum != 0)
        optimiser->slots[0] = "momentum";
    if (!sgd)
        optimiser->slots[1] = "velocity";
    if (desc.centred || desc.amsgrad)
        optimiser->slots[2] = desc.centred ? "average_gradient" : "velocity_hat";
    CT_TRY(ct_check_learning_rate(optimiser->learning_rate));
    return read_rates(&desc, optimiser);
}

// In float32 throughout, like Keras, whose first steps differ from the exact ones by 1e-5.
float ct_corrected_rate(const ct_optimiser *optimiser, int64_t step) {
    float first = (float)pow(optimiser->betas[0], (double)step);
    float second = (float)pow(optimiser->betas[1], (double)step);
    return (float)optimiser->learning_rate * sqrtf(1 - second) / (1 - first);
}
