// Adds up the parts of a product's sums, always in the same order, and runs the epilogue on them.
// The parts are floats, as [batch][part][row][column]. A cell is one vector of columns: y is its
// row and z its place in the batch.
#define EPILOGUE_ROWS 1
#include "epilogue.h"
#include "grid.h"

// Four at a time, so that a GPU waits once for all their loads.
HELPER floatv add_parts(const global float *first, int parts, int step, int columns) {
    floatv sum = 0.0f;
    for (int part = 0; part < parts; part += 4) {
        floatv values[4];
#pragma unroll
        for (int i = 0; i < 4; i++) {
            values[i] = 0.0f;
            if (i == 0 || part + i < parts)
                values[i] = read_lanes_float(first + (part + i) * step, columns);
        }
        sum += (values[0] + values[1]) + (values[2] + values[3]);
    }
    return sum;
}

// `sizes` holds the columns and the parts, then the output's rows and columns from one member of
// the batch to the next.
kernel void finish_kernel(GRID_PARAMETERS, SOURCE(partials), EPILOGUE_PARAMETERS, int4 sizes) {
    ENTER_GRID;
    DECLARE_EPILOGUE(e);
    int part_step = grid_cells.y * STRIDE(partials);
    FOR_CELLS (batch, z) {
        FOR_CELLS (row, y) {
            FOR_CELLS (x, x) {
                int column = x * VEC, columns = sizes.x - column;
                const global float *first = DATA(partials) + (batch * sizes.y * part_step +
                                                              row * STRIDE(partials) + column);
                floatv sum = add_parts(first, sizes.y, part_step, columns);
                store_results(&e, &sum, batch * sizes.z + row, 1, batch * sizes.w + column,
                              columns);
            }
        }
    }
}
