// A Darknet cfg: alone, or with weights of the size that it asks for.
#include "planning.h"

#include <stdlib.h>

enum { LARGEST_WEIGHTS = 1 << 18, MINOR_VERSION_AT = 4 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    unsigned variety = fuzz_touch(data, size);
    cleat_model_desc desc = CLEAT_MODEL(.path = "fuzz.cfg", .data = data, .size = size);
    uint64_t needed = variety / 64 % 2 ? fuzz_weights_size(data, size) : 0;
    uint8_t *weights = needed && needed <= LARGEST_WEIGHTS ? calloc((size_t)needed, 1) : NULL;
    if (weights) {
        weights[MINOR_VERSION_AT] = 2;
        desc.weights_data = weights;
        desc.weights_size = (size_t)needed;
    }
    fuzz_model(&desc, variety);
    free(weights);
    return 0;
}
