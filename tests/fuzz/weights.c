// A Darknet weights file, for a cfg with each kind of layer that has weights.
#include "planning.h"

#include <stdlib.h>
#include <string.h>

static const char cfg[] = "[net]\nwidth=2\nheight=3\nchannels=2\n"
                          "[convolutional]\nbatch_normalize=1\nfilters=4\nsize=3\npad=1\ngroups=2\n"
                          "[convolutional]\nfilters=2\n"
                          "[connected]\nbatch_normalize=1\noutput=3\n"
                          "[connected]\noutput=2\n";

static void open_with(const void *weights, size_t size, unsigned variety) {
    fuzz_model(&CLEAT_MODEL(.data = cfg, .size = strlen(cfg), .weights_data = weights,
                            .weights_size = size),
               variety);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    unsigned variety = fuzz_touch(data, size);
    open_with(data, size, variety);

    // Again, cut or padded to the size that suits one of the two kinds of header.
    size_t fitting = (size_t)fuzz_weights_size(cfg, strlen(cfg));
    EXPECT(fitting > 0);
    fitting -= size % 2 * sizeof(uint32_t);
    uint8_t *fitted = calloc(fitting, 1);
    EXPECT(fitted);
    memcpy(fitted, data, size < fitting ? size : fitting);
    open_with(fitted, fitting, variety);
    free(fitted);
    return 0;
}
