// Pooling over a whole image, which has too few outputs to fill a GPU.
// A cell is VEC channels of one image, and its LANES work-items share the pixels.
//   LARGEST  1 for the maximum, 0 for the average
#include "lanes.h"

// `sizes` holds the channels, the pixels in an image, the cells in an image and in the launch.
SHARING_KERNEL void global_pool_kernel(SOURCE(input), OUTPUT(output), int4 sizes) {
    DECLARE_SHARED(shared);
    int cell = min(cell_index(), sizes.w - 1);
    int image = cell / sizes.z, channel = overlapping_start(cell % sizes.z, sizes.x);
    const global float *from = DATA(input) + (image * sizes.y * STRIDE(input) + channel);
    floatv result = LARGEST ? load_vector(from) : (floatv)(0.0f);
    for (int i = lane_index(); i < sizes.y; i += LANES) {
        floatv value = load_vector(from + i * STRIDE(input));
        result = LARGEST ? maximum(result, value) : result + value;
    }
    result = combine_lanes(shared, result, LARGEST);
    if (lane_index() == 0 && cell_index() < sizes.w)
        store_vector(LARGEST ? result : result / (float)sizes.y,
                     DATA(output) + (image * STRIDE(output) + channel));
}
