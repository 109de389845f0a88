// A tensor as lines along one of its axes. A cell is one line, or VEC that are neighbours in a row.
#ifndef LINES_H
#define LINES_H

#include "lanes.h"

// `lines` holds how many lie side by side in a row, the cells across such a row, the rows between
// one element of a line and the next, and the cells in the launch. Lines along the last axis count
// as one to a row.
#define LINE_PARAMETERS int4 lines, int length

// The cell's column, its row among those after the axis, and its index before the axis. Work-items
// past the end repeat the last cell, so that all reach the barriers.
HELPER int4 find_line(int4 lines) {
    int cell = min(cell_index(), lines.w - 1), row = cell / lines.y, outer = row / lines.z;
    return (int4)(overlapping_start(cell - row * lines.y, lines.x), row - outer * lines.z, outer,
                  0);
}

// `strides` are those of the three coordinates, and the step along the line.
HELPER int line_start(int4 line, int4 strides) {
    return line.x * strides.x + line.y * strides.y + line.z * strides.z;
}

#endif
