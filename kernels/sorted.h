// Searching sorted keys.
#ifndef SORTED_H
#define SORTED_H

#include "vector.h"

// How many keys are less than `key`, of `count` that are at least one. It shifts the result of each
// comparison, since a CPU's compiler would turn a choice into a branch that cannot be predicted.
HELPER int count_below(const global int *keys, int count, int key) {
    int bits = 31 - clz(count);
    int below = keys[(1 << bits) - 1] < key ? count - (1 << bits) : 0;
    while (bits-- > 0)
        below += (keys[below + (1 << bits) - 1] < key) << bits;
    return below + (keys[below] < key);
}

#endif
