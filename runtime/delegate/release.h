// What differs between TFLite's releases, which do not tell a delegate their number.
#ifndef CT_DELEGATE_RELEASE_H
#define CT_DELEGATE_RELEASE_H

#include "base/error.h"
#include "delegate/abi.h"

typedef struct ct_release {
    // It is 2.N, with N in this range. Where it may be today's, LiteRT included, that ends at
    // INT_MAX.
    int earliest, latest;
    size_t registration_size; // 0 if it does not show.
} ct_release;

// Tells the release from the sizes of its structs. The subgraph must have a node.
ct_release ct_release_measure(ct_abi_context *context);

// Gives CLEAT_ERROR_UNSUPPORTED if ct_release_replace_nodes cannot be called safely.
cleat_status ct_release_check(const ct_release *release);

// Has TFLite replace each partition of `nodes` by one node of `kernel`, and gives its answer.
int ct_release_replace_nodes(const ct_release *release, ct_abi_context *context,
                             const ct_abi_registration *kernel, const ct_abi_ints *nodes,
                             TfLiteDelegate *delegate);

#endif
