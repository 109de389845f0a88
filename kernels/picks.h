// Reading the tensor `indices` of a gather.
#ifndef PICKS_H
#define PICKS_H

#include "tensor.h"

// The slice that `depth` coordinates choose, along axes of these sizes. One outside them is a
// fault, and gives -1.
HELPER int chosen_slice(const global ELEMENT(indices) * pick, int depth, int8 sizes, FAULTS) {
    int chosen = 0;
    for (int i = 0; i < depth; i++, sizes = sizes.s12345670) {
        RAW(indices) index = READ(one, indices)(pick + i);
        if (!(index >= 0 && index < sizes.s0)) {
            faults[FAULT_INDEX] = 1;
            return -1;
        }
        chosen = chosen * sizes.s0 + (int)index;
    }
    return chosen;
}

#endif
