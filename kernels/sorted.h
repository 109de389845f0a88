// Searching sorted keys.
#ifndef SORTED_H
#define SORTED_H

#include "vector.h"

// How many of `count` keys are less than `key`. No branch depends on the keys.
HELPER int count_below(const global int *keys, int count, int key) {
    int below = 0;
    for (; count > 1; count -= count / 2)
        below += keys[below + count / 2 - 1] < key ? count / 2 : 0;
    return below + (count > 0 && keys[below] < key);
}

#endif
