// Stands in for libFuzzer, with any compiler: runs a target once on each file that it is given.
#include "support.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        fprintf(stderr, "Running: %s\n", argv[i]);
        size_t size;
        uint8_t *data = fuzz_load(argv[i], &size);
        LLVMFuzzerTestOneInput(data, size);
        free(data);
    }
    return 0;
}
