// Where a max pool found its values, and putting values back there. A place is a float that counts
// through a window's pixels, row by row.
#ifndef CT_OPS_UNPOOL_H
#define CT_OPS_UNPOOL_H

#include "ops/operator.h"

// Serves both operators.
typedef struct ct_unpool_desc {
    size_t struct_size;
    const char *name;
    int window[2], stride[2];
    cleat_padding padding; // Valid or same.
} ct_unpool_desc;
#define CT_UNPOOL(...) CLEAT_DESCRIPTOR(ct_unpool_desc, __VA_ARGS__)

// The places of a max pool's results. Of equal values the leftmost wins, then the highest. Where
// the stride is the window, the padding holds copies of the nearest pixel. XNNPACK does both.
extern const ct_operator ct_argmax_pool_op;

// From values and places of one shape to an image that is 0 elsewhere. With "same" padding each
// side grows by the stride; otherwise the image just holds the windows. A place outside its window
// is passed over, and where two meet, the later pixel's value stays.
extern const ct_operator ct_unpool_op;

#endif
