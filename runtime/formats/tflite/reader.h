// From the bytes of a .tflite file to plain structs.
#ifndef CT_FORMATS_TFLITE_READER_H
#define CT_FORMATS_TFLITE_READER_H

#include "base/arena.h"
#include "formats/tflite/network.h"

typedef struct ct_tflite_file {
    ct_tflite_network network; // The first subgraph, which is the one that TFLite runs.
    const void *metadata;      // The TFLITE_METADATA entry, or NULL.
    size_t metadata_size;
} ct_tflite_file;

// The result points into the bytes and the arena. A CLEAT_ERROR_FILE gives the cause alone.
cleat_status ct_tflite_read(ct_arena *arena, const void *bytes, size_t size, ct_tflite_file *file);

#endif
