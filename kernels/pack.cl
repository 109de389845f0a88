// Packs a matrix that is not constant into panels: [batch][panel][padded depth][panel width].
// Places past the matrix's end become 0. A cell is one vector of the result.
//   TRANSPOSED  1 if the source is contiguous along the depth; x then runs along the depth
#include "grid.h"

#if TRANSPOSED
#define DEPTH_AXIS x
#define COLUMN_AXIS y
#else
#define DEPTH_AXIS y
#define COLUMN_AXIS x
#endif

// `sizes` holds the depth, the columns, the padded depth and the panel width. `strides` holds the
// source's along the depth, the columns and the batch, then the result's along the batch.
kernel void pack_kernel(GRID_PARAMETERS, SOURCE(source), OUTPUT(packed), int4 sizes, int4 strides) {
    ENTER_GRID;
    FOR_CELLS (batch, z) {
        FOR_CELLS (cell, COLUMN_AXIS) {
            int column = cell * VEC, panel = column / sizes.w;
            const global float *from = DATA(source) + batch * strides.z;
            global float *to = DATA(packed) + (batch * strides.w + panel * sizes.z * sizes.w +
                                               (column - panel * sizes.w));
            FOR_CELLS (k, DEPTH_AXIS) {
                floatv value = 0.0f;
                if (k < sizes.x && column < sizes.y) {
#if TRANSPOSED
                    float lanes[VEC];
#pragma unroll
                    for (int j = 0; j < VEC; j++)
                        lanes[j] = column + j < sizes.y
                                       ? from[k * strides.x + (column + j) * strides.y]
                                       : 0.0f;
                    value = gather(lanes);
#else
                    value = load_lanes(from + (k * strides.x + column), sizes.y - column);
#endif
                }
                *(global floatv *)(to + k * sizes.w) = value;
            }
        }
    }
}
