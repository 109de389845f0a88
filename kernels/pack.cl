// Packs a matrix that is not constant into panels: [batch][panel][padded depth][panel width].
// Elements are copied as they are. Places past the matrix's end become 0. A cell is STEPS steps of
// the depth of one vector of columns, and x runs along the source's contiguous axis.
//   TRANSPOSED  1 if the source is contiguous along the depth
//   STEPS
#include "columns.h"
#include "grid.h"

// `sizes` holds the depth, the columns, the padded depth and the panel width. `strides` holds the
// source's along the depth, the columns and the batch, then the result's along the batch.
kernel void pack_kernel(GRID_PARAMETERS, SOURCE(source), OUTPUT(packed), int4 sizes, int4 strides) {
    ENTER_GRID;
    FOR_CELLS (batch, z) {
        FOR_CELLS (y, y) {
            FOR_CELLS (x, x) {
                int first = (TRANSPOSED ? x : y) * STEPS, column = (TRANSPOSED ? y : x) * VEC;
                int panel = column / sizes.w;
                const global ELEMENT(source) *from = DATA(source) + batch * strides.z;
                global ELEMENT(packed) *to =
                    DATA(packed) +
                    (batch * strides.w + panel * sizes.z * sizes.w + (column - panel * sizes.w));
                for (int k = first; k < min(first + STEPS, sizes.z); k++) {
                    RAW_VECTOR(source) value = 0;
                    if (k < sizes.x && column < sizes.y)
                        value = read_columns(from + (k * strides.x + column * strides.y), strides.y,
                                             sizes.y - column);
                    WRITE(packed, packed)(value, to + k * sizes.w);
                }
            }
        }
    }
}
