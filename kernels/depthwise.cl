// Depthwise convolution. A cell is a tile of depthwise.h: x is the vector of channels, y the tile
// and z the line of the output.
#define EPILOGUE_ROWS TILE_W
#include "depthwise.h"
#include "epilogue.h"
#include "grid.h"

kernel void depthwise_kernel(GRID_PARAMETERS, SOURCE(input), SOURCE(weights), EPILOGUE_PARAMETERS,
                             WINDOW_PARAMETERS, int channels) {
    ENTER_GRID;
    DECLARE_EPILOGUE(e);
    DECLARE_WINDOW(w);
    FOR_CELLS (line, z) {
        pixel at;
        find_line(&at, &w, line);
        FOR_CELLS (tile, y) {
            at.x = tile * TILE_W;
            corner c;
            find_corner(&c, &w, at, STRIDE(input));
            FOR_CELLS (cell, x) {
                int channel = overlapping_start(cell, channels);
                floatv sums[TILE_W];
                FIND_SUMS(sums, &w, c, channel);
                store_results(&e, sums, line * w.output_width + at.x, w.output_width - at.x,
                              channel, VEC);
            }
        }
    }
}
