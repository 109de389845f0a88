// A .tflite file.
#include "planning.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_model(&CLEAT_MODEL(.data = data, .size = size), fuzz_touch(data, size));
    return 0;
}
