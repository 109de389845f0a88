// What the kernels of box selection share.
// A "key" is a score as an integer that sorts the same way. OUT is below every score's key.
// A "pick" is two integers: a candidate's key and its index. After the last, its key is OUT.
#ifndef DETECTION_H
#define DETECTION_H

#include "tensor.h"

#pragma OPENCL FP_CONTRACT OFF

#define OUT INT_MIN

HELPER int key_of(float score) {
    int size = as_int(score) & INT_MAX;
    return score != score ? OUT : score < 0.0f ? -size : size;
}

#endif
