// The transform of a filter that is not constant, written as pack.cl would pack its planes. A cell
// is one vector of output channels: x is its place in a panel, y the input channel and z the panel.
//   TRANSPOSED  1 if the filter is contiguous along the input channels
#include "columns.h"
#include "winograd_taps.h"

// `sizes` holds the input and the output channels, the padded depth and the panel width. `strides`
// holds the filter's along those channels and the taps, then the result's along the planes.
kernel void winograd_filter_kernel(GRID_PARAMETERS, SOURCE(source), OUTPUT(packed), int4 sizes,
                                   int4 strides) {
    ENTER_GRID;
    FOR_CELLS (panel, z) {
        FOR_CELLS (k, y) {
            FOR_CELLS (cell, x) {
                int column = panel * sizes.w + cell * VEC;
                floatv lines[3 * SPAN];
#pragma unroll
                for (int y = 0; y < 3; y++) {
                    floatv taps[3] = {0.0f, 0.0f, 0.0f};
#pragma unroll
                    for (int x = 0; x < 3; x++)
                        if (k < sizes.x && column < sizes.y)
                            taps[x] =
                                read_columns(DATA(source) + (k * strides.x + column * strides.y +
                                                             (y * 3 + x) * strides.z),
                                             strides.y, sizes.y - column);
                    spread_taps(taps, 1, lines + y * SPAN);
                }
                global float *to = DATA(packed) + ((panel * sizes.z + k) * sizes.w + cell * VEC);
#pragma unroll
                for (int x = 0; x < SPAN; x++) {
                    floatv values[SPAN];
                    spread_taps(lines + x, SPAN, values);
#pragma unroll
                    for (int y = 0; y < SPAN; y++, to += strides.w)
                        write_vector_float(values[y], to);
                }
            }
        }
    }
}
