// Quantisation whose grid is chosen at run time, as TFLite's hybrid kernels do to their input.
#ifndef CT_OPS_DYNAMIC_RANGE_H
#define CT_OPS_DYNAMIC_RANGE_H

#include "ops/operator.h"

// Cuts the input, in row-major order, into members of `length` elements, and rounds each member to
// an int8 grid that spans its values and 0. The result is float32, of the input's shape, and holds
// the real numbers that the int8 elements stand for.
typedef struct ct_dynamic_range_desc {
    size_t struct_size;
    const char *name;
    int length;      // It divides the number of elements.
    bool asymmetric; // 256 levels and a zero point, rather than 127 each side of 0.
} ct_dynamic_range_desc;
#define CT_DYNAMIC_RANGE(...) CLEAT_DESCRIPTOR(ct_dynamic_range_desc, __VA_ARGS__)

extern const ct_operator ct_dynamic_range_op;

#endif
