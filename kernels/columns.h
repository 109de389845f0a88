// Reading a vector of a matrix's columns from the tensor `source`, with zeros past `count`.
//   TRANSPOSED  1 if the columns lie apart
#ifndef COLUMNS_H
#define COLUMNS_H

#include "tensor.h"

HELPER RAW_VECTOR(source)
    read_columns(const global ELEMENT(source) * from, int column_stride, int count) {
#if TRANSPOSED
    RAW(source) lanes[VEC];
#pragma unroll
    for (int j = 0; j < VEC; j++)
        lanes[j] = j < count ? from[j * column_stride] : 0;
    return GATHER(lanes);
#else
    return READ(lanes, source)(from, count);
#endif
}

#endif
