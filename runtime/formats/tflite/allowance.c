#include "formats/tflite/allowance.h"

#include "base/numbers.h"

enum {
    MEBIBYTE = 1 << 20,
    CONSTANT_MEBIBYTES = 256,
    SPARSE_MEBIBYTES = 64,
    BYTES_PER_STORED_BYTE = 64, // On top of each of those.
    LSTM_STEPS = 1 << 16,
};

ct_tflite_allowance ct_tflite_full_allowance(uint64_t stored_bytes) {
    uint64_t earned = stored_bytes * BYTES_PER_STORED_BYTE;
    return (ct_tflite_allowance){.constant_bytes = (uint64_t)CONSTANT_MEBIBYTES * MEBIBYTE + earned,
                                 .sparse_bytes = (uint64_t)SPARSE_MEBIBYTES * MEBIBYTE + earned,
                                 .lstm_steps = LSTM_STEPS};
}

static bool spend(uint64_t *left, int64_t count, size_t size) {
    uint64_t bytes = (uint64_t)ct_saturating_product(count, (int64_t)size);
    if (bytes > *left)
        return false;
    *left -= bytes;
    return true;
}

cleat_status ct_tflite_spend_bytes(ct_tflite_allowance *allowance, int count, size_t size) {
    if (spend(&allowance->constant_bytes, count, size))
        return CLEAT_OK;
    return CT_FAIL(CLEAT_ERROR_UNSUPPORTED,
                   "derived constants of more than %d MiB plus %d times the model's size",
                   CONSTANT_MEBIBYTES, BYTES_PER_STORED_BYTE);
}

cleat_status ct_tflite_spend_steps(ct_tflite_allowance *allowance, int steps) {
    if (steps > allowance->lstm_steps)
        return CT_FAIL(CLEAT_ERROR_UNSUPPORTED, "more than %d steps in all of a model's LSTMs",
                       LSTM_STEPS);
    allowance->lstm_steps -= steps;
    return CLEAT_OK;
}

bool ct_tflite_may_expand(ct_tflite_allowance *allowance, int64_t count, size_t size) {
    return count > 0 && size > 0 && spend(&allowance->sparse_bytes, count, size);
}
