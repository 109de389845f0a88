// An optimiser's settings, checked and with their defaults filled in.
#ifndef CT_TRAIN_OPTIMISER_H
#define CT_TRAIN_OPTIMISER_H

#include "ops/update.h"

enum { CT_SLOT_COUNT = CT_UPDATE_SQUARES - CT_UPDATE_SLOTS };

typedef struct ct_optimiser {
    const char *name;      // As checkpoints have it.
    ct_update_desc update; // Without a weight's own name and penalties.
    // What it keeps for each weight, in the order of an update's operands. NULL for what it lacks.
    const char *slots[CT_SLOT_COUNT];
    float betas[2];
    double learning_rate;
} ct_optimiser;

cleat_status ct_read_optimiser(const cleat_trainer_desc *given, ct_optimiser *optimiser);
cleat_status ct_check_learning_rate(double rate);

// The learning rate with Adam's correction for averages that started at 0. Steps count from 1.
float ct_corrected_rate(const ct_optimiser *optimiser, int64_t step);

#endif
