// One vector of channels of a batch norm. Gradients find the result again from the input, so that
// it need not be stored, or read.
//   SLOPE         for a gradient, the function in slopes.h that goes with ACTIVATION
//   READS_RESULT  1 if that takes the activation's result, and not its input
#ifndef BATCH_NORM_H
#define BATCH_NORM_H

#include "slopes.h"
#include "tensor.h"

// `inverse` is that of the standard deviation. `settings` are the activation's.
#define NORM_PARAMETERS                                                                            \
    FLAT_SOURCE(scale), FLAT_SOURCE(shift), FLAT_SOURCE(mean), FLAT_SOURCE(inverse), float2 settings

#define LOAD_AT(name, row, channel) LOAD_VECTOR(name, DATA(name) + ((row)*STRIDE(name) + (channel)))

#define LOAD_NORM(channel)                                                                         \
    const floatv mean = LOAD_VECTOR(mean, DATA(mean) + (channel));                                 \
    const floatv inverse = LOAD_VECTOR(inverse, DATA(inverse) + (channel));                        \
    const floatv factor = inverse * LOAD_VECTOR(scale, DATA(scale) + (channel));                   \
    const floatv shift = LOAD_VECTOR(shift, DATA(shift) + (channel));                              \
    (void)factor, (void)shift

// These take the input less its mean.
#define NORMALISED(centred) ((centred)*factor + shift)
#ifndef SLOPE
#define BEFORE_ACTIVATION(gradient, centred) (gradient)
#elif READS_RESULT
#define BEFORE_ACTIVATION(gradient, centred)                                                       \
    SLOPE(gradient, ACTIVATION(NORMALISED(centred), settings), settings)
#else
#define BEFORE_ACTIVATION(gradient, centred) SLOPE(gradient, NORMALISED(centred), settings)
#endif

#endif
