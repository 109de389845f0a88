// The header of a safetensors file: its length as 8 bytes, the lowest first, and then JSON that
// says where each tensor lies among the bytes after it.
#ifndef CT_TRAIN_SAFETENSORS_H
#define CT_TRAIN_SAFETENSORS_H

#include "base/arena.h"

#include <cleat/tensor.h>
#include <stdio.h>

#define CT_METADATA_KEY "__metadata__"

typedef struct ct_stored_tensor {
    const char *name;
    cleat_dtype dtype; // CLEAT_OTHER_DTYPE if Cleat has no such type, or no such shape.
    cleat_shape shape;
    uint64_t begin, end;
} ct_stored_tensor;

typedef struct ct_metadatum {
    const char *key, *text;
} ct_metadatum;

// The tensors are in the order of their bytes, which leave no gap and do not overlap.
typedef struct ct_safetensors {
    CT_LIST(ct_stored_tensor) tensors;
    CT_LIST(ct_metadatum) metadata;
} ct_safetensors;

// Leaves the file at the first tensor's bytes. What is wrong with it is CLEAT_ERROR_FILE.
cleat_status ct_read_safetensors(ct_arena *arena, FILE *file, ct_safetensors *header);

// Writes at the file's position, and leaves its failures for ferror. Text must be UTF-8.
cleat_status ct_write_safetensors(FILE *file, const ct_safetensors *header);

// NULL if there is no such key.
const char *ct_find_metadatum(const ct_safetensors *header, const char *key);

#endif
