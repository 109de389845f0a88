// The windows over one pixel, for kernels that run a pool backwards.
#ifndef COVERING_H
#define COVERING_H

#include "window.h"

// The first and the last window along one side that cover a position, counted with the padding.
HELPER int2 covering(int position, int size, int stride, int windows) {
    return (int2)(position < size ? 0 : (position - size) / stride + 1,
                  min(position / stride, windows - 1));
}

#endif
