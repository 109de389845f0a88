// Operators can share their operands, and some make much of little. These limits on a whole network
// keep a small file from taking all of the host's memory.
#ifndef CT_FORMATS_TFLITE_ALLOWANCE_H
#define CT_FORMATS_TFLITE_ALLOWANCE_H

#include "base/error.h"

// What is left.
typedef struct ct_tflite_allowance {
    uint64_t constant_bytes; // For constants that the host builds.
    uint64_t sparse_bytes;   // For the dense forms of sparse tensors.
    int lstm_steps;          // Each may take launches of its own.
} ct_tflite_allowance;

ct_tflite_allowance ct_tflite_full_allowance(uint64_t stored_bytes);

// These two fail with CLEAT_ERROR_UNSUPPORTED, and a phrase for the list of what Cleat lacks.
cleat_status ct_tflite_spend_bytes(ct_tflite_allowance *allowance, int count, size_t size);
cleat_status ct_tflite_spend_steps(ct_tflite_allowance *allowance, int steps);
// Whether a sparse tensor may expand to that many elements of that size, which are then spent.
bool ct_tflite_may_expand(ct_tflite_allowance *allowance, int64_t count, size_t size);

#endif
