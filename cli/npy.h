// NumPy's .npy files.
#ifndef CLI_NPY_H
#define CLI_NPY_H

#include "common/files.h"

// A dense row-major array in the host's byte order.
typedef struct host_array {
    cleat_dtype dtype;
    cleat_shape shape;
    void *data; // From tool_allocate.
} host_array;

host_array host_array_create(cleat_dtype dtype, const cleat_shape *shape);
size_t host_array_bytes(const host_array *array);

bool npy_recognise(const file_reader *file);
// Reads an array of `dtype`, in any version, order and byte order. float64 serves for float32.
// `array` starts as {0}, and its data is to be freed even after a failure.
tool_status npy_read(file_reader *file, cleat_dtype dtype, host_array *array);
tool_status npy_write(const char *path, const host_array *array);

#endif
