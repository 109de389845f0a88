// GEMM and convolution for any device and any operands.
// A cell is one output: x is its column, y its row and z its place in the batch.
#define EPILOGUE_ROWS 1
#include "grid.h"
#include "product.h"

// `strides` holds the input's along the depth, then the weights' along the depth and the columns.
kernel void product_generic_kernel(GRID_PARAMETERS, PRODUCT_PARAMETERS, int4 strides) {
    ENTER_GRID;
    DECLARE_PRODUCT(p);
    DECLARE_EPILOGUE(e);
    FOR_CELLS (batch, z) {
        FOR_CELLS (row, y) {
            FOR_CELLS (column, x) {
                left_pointer a = DATA(input) + batch * p.input_step;
                right_pointer b = DATA(weights) + batch * p.weights_step + column * strides.z;
                float sum = 0.0f;
#if WINDOWED
                DECLARE_WINDOW(w);
                pixel at;
                corner c;
                find_pixel(&at, &w, row);
                find_corner(&c, &w, at, STRIDE(input));
                for (int y = 0; y < w.height; y++) {
                    for (int x = 0; x < w.width; x++) {
                        int down = y * w.dilation_y, right = x * w.dilation_x;
                        if (!tap_is_inside(&w, c, down, right))
                            continue;
                        int offset = tap_offset(&w, c, down, right, STRIDE(input));
                        int first = (y * w.width + x) * p.tap_channels;
                        for (int k = 0; k < p.tap_channels; k++)
                            sum += LOAD_ONE(input, a + (offset + k)) *
                                   LOAD_ONE(weights, b + (first + k) * strides.y);
                    }
                }
#else
                for (int k = 0; k < p.depth; k++)
                    sum += LOAD_ONE(input, a + (row * STRIDE(input) + k * strides.x)) *
                           LOAD_ONE(weights, b + k * strides.y);
#endif
                store_results(&e, &sum, batch * p.row_step + row, 1, batch * p.column_step + column,
                              1);
            }
        }
    }
}
