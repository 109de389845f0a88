// How work-items divide a three-dimensional grid of cells among themselves.
//
// Launches are one-dimensional, with x fastest, so work-groups are full whatever the shape. On a
// GPU a work-item has one cell. On a CPU it loops over a box of them, as a thread would.
#ifndef GRID_H
#define GRID_H

#include "tensor.h"

// The cells and a box's size along x, y and z; their w holds the boxes along x and along y. Then
// the multiplier and shift that divide by each of those two counts.
#define GRID_PARAMETERS int4 grid_cells, int4 grid_box, uint4 grid_divisors

HELPER int4 first_cell(GRID_PARAMETERS) {
    uint item = get_global_id(0);
    uint line = (mul_hi(item, grid_divisors.x) + item) >> grid_divisors.y;
    uint plane = (mul_hi(line, grid_divisors.z) + line) >> grid_divisors.w;
    int4 box = (int4)(item - line * grid_cells.w, line - plane * grid_box.w, plane, 0);
    return CPU ? box * grid_box : box;
}

#define ENTER_GRID const int4 grid_first = first_cell(grid_cells, grid_box, grid_divisors)

// Runs its body for each of this work-item's cells along `axis`. Every axis needs one.
#if CPU
#define FOR_CELLS(name, axis)                                                                      \
    for (int name = grid_first.axis, grid_end = name + min(grid_box.axis, grid_cells.axis - name); \
         name < grid_end; name++)
#else
#define FOR_CELLS(name, axis)                                                                      \
    for (int name = grid_first.axis, grid_once = name < grid_cells.axis; grid_once; grid_once = 0)
#endif

// Splits a z into its coordinates along four axes, the fastest first.
HELPER int4 split_index(int index, int4 sizes) {
    if (index < sizes.x)
        return (int4)(index, 0, 0, 0);
    int second = index / sizes.x, third = second / sizes.y, fourth = third / sizes.z;
    return (int4)(index - second * sizes.x, second - third * sizes.y, third - fourth * sizes.z,
                  fourth);
}

HELPER int dot_product(int4 a, int4 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
}

#endif
