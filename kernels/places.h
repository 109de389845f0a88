// Finding an element by its index in row-major order, where rows may lie apart.
#ifndef PLACES_H
#define PLACES_H

#include "vector.h"

// A dense tensor costs no division.
HELPER int place_of(int index, int row_length, int row_stride) {
    if (row_stride == row_length)
        return index;
    return index + index / row_length * (row_stride - row_length);
}

#endif
