// Two sums for each channel, over each part of a tensor's rows. They lie in scratch as
// [part][vector of channels][2], in whole vectors. For moments they are the part's mean, less the
// tensor's first row, and the sum of the squared distances from that mean. Neither cancels, however
// far the data lies from 0.
#ifndef PARTS_H
#define PARTS_H

#include "lanes.h"

// `parts` holds their count, the rows of each, how many have one more, and the vectors in a row.
#define PART_PARAMETERS int4 parts, int channels

HELPER int rows_in_part(int4 parts, int part) {
    return parts.y + (part < parts.z);
}

HELPER int place_of_sums(int4 parts, int part, int vector) {
    return (part * parts.w + vector) * 2 * VEC;
}

#endif
