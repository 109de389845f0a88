// A checkpoint in the host's memory. docs/training.md describes the file.
#ifndef CT_TRAIN_CHECKPOINT_H
#define CT_TRAIN_CHECKPOINT_H

#include "train/trainer.h"

#include <stdio.h>

typedef struct ct_checkpoint {
    int64_t steps;
    double learning_rate;
    const char *note;
    void **values; // One for each of the trainer's variables.
} ct_checkpoint;

// Reads the whole file, and checks it against the trainer. It does not touch the device.
cleat_status ct_read_checkpoint(ct_arena *arena, const cleat_trainer *trainer, FILE *file,
                                ct_checkpoint *checkpoint);

#endif
