// The gradient of a resize: each pixel sums the gradients of the samples that read it. A cell is
// VEC channels of one pixel: x is the vector, y the pixel, z the line.
#include "grid.h"

// Along an axis, samples lie in order between the pixels. Each has a share: how far it is past the
// pixel before it. Each pixel has a span, padded to four numbers: where the samples before it
// begin, and where those from it on begin and end. Both tables hold the height's entries and then
// the width's.
#define WEIGHT(shares, i, span) ((i) < (span).y ? (shares)[i] : 1.0f - (shares)[i])

// `sizes` holds the image's height and width, then the gradient's.
kernel void resize_gradient_kernel(GRID_PARAMETERS, SOURCE(gradient), OUTPUT(output),
                                   FLAT_SOURCE(spans), FLAT_SOURCE(shares), int4 sizes,
                                   int channels) {
    ENTER_GRID;
    const global float *row_shares = DATA(shares), *column_shares = row_shares + sizes.z;
    FOR_CELLS (line, z) {
        int image = line / sizes.x;
        int4 rows = vload4(line - image * sizes.x, DATA(spans));
        FOR_CELLS (column, y) {
            int4 columns = vload4(sizes.x + column, DATA(spans));
            global ELEMENT(output) *to = DATA(output) + (line * sizes.y + column) * STRIDE(output);
            FOR_CELLS (cell, x) {
                int channel = overlapping_start(cell, channels);
                floatv sum = 0.0f;
                for (int i = rows.x; i < rows.z; i++) {
                    const global ELEMENT(gradient) *from =
                        DATA(gradient) +
                        ((image * sizes.z + i) * sizes.w * STRIDE(gradient) + channel);
                    floatv of_row = 0.0f;
                    for (int j = columns.x; j < columns.z; j++)
                        of_row += WEIGHT(column_shares, j, columns) *
                                  LOAD_VECTOR(gradient, from + j * STRIDE(gradient));
                    sum += WEIGHT(row_shares, i, rows) * of_row;
                }
                STORE_VECTOR(output, sum, to + channel);
            }
        }
    }
}
