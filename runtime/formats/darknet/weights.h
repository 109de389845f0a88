// A Darknet .weights file: a header, and then each layer's floats with nothing between.
#ifndef CT_FORMATS_DARKNET_WEIGHTS_H
#define CT_FORMATS_DARKNET_WEIGHTS_H

#include "base/arena.h"

// What one convolutional or connected layer takes from the file.
typedef struct ct_darknet_filter {
    const char *layer; // For messages.
    int outputs, channels, taps;
    bool normalised, connected;
    // Once the file is read: [outputs][taps][channels], and [outputs], with batch norm folded in.
    const float *weights, *bias;
} ct_darknet_filter;

typedef CT_LIST(ct_darknet_filter) ct_darknet_filters;

// The bytes of a file that fits, with the longer header.
uint64_t ct_darknet_weights_size(const ct_darknet_filters *filters);

// Checks the file against the filters, rearranges it in place, and points them into it. It must be
// aligned for floats. Of a file that is too long, the size alone will do.
cleat_status ct_darknet_read_weights(ct_darknet_filters *filters, void *bytes, size_t size);

#endif
