// A .npy file, for an input of each type.
#include "npy.h"
#include "support.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *path = fuzz_save(NULL, data, size);
    for (int dtype = 0; cleat_dtype_size((cleat_dtype)dtype); dtype++) {
        file_reader file;
        host_array array = {0};
        EXPECT(file_open(&file, path) == TOOL_OK);
        if (npy_read(&file, (cleat_dtype)dtype, &array) == TOOL_OK) {
            EXPECT(host_array_bytes(&array) < size);
            fuzz_touch(array.data, host_array_bytes(&array));
        }
        free(array.data);
        file_close(&file);
    }
    return 0;
}
