// Sparse constants, which Cleat expands once, when it reads them.
#ifndef CT_FORMATS_TFLITE_SPARSITY_H
#define CT_FORMATS_TFLITE_SPARSITY_H

#include "base/arena.h"
#include "formats/tflite/network.h"

// The elements are the leaves of a tree that has a level for each axis, and then one for each axis
// of a block.
typedef struct ct_tflite_level {
    bool compressed;
    int dense_size; // Unless it is compressed, each node has this many children.
    // Otherwise node n has those from segments[n] to segments[n + 1], which lie at `indices`.
    ct_tflite_ints segments, indices;
} ct_tflite_level;

typedef struct ct_tflite_sparsity {
    ct_tflite_ints traversal_order; // Each level's axis. Those of a block follow the tensor's own.
    ct_tflite_ints block_map;       // The tensor's axis for each of a block's.
    const ct_tflite_level *levels;
    int level_count;
} ct_tflite_sparsity;

// The tensor's data is `size` bytes of leaves, which need not be aligned. Replaces it with the
// dense elements and clears `sparse`. Nothing in `sparsity` is trusted: CLEAT_ERROR_FILE gives the
// cause alone. The type must be one of Cleat's.
cleat_status ct_tflite_densify(ct_arena *arena, const ct_tflite_sparsity *sparsity, size_t size,
                               ct_tflite_tensor *tensor);

#endif
