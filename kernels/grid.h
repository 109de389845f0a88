// How work-items divide a three-dimensional grid of cells among themselves.
//
// Launches are one-dimensional, with x fastest, so work-groups are full whatever the shape. On a
// GPU a work-item has one cell. On a CPU it loops over a box of them, as a thread would.
#ifndef GRID_H
#define GRID_H

#include "tensor.h"

// `grid_cells` holds the cells along x, y and z, and the boxes along x. `grid_divisors` holds the
// multipliers that divide by the boxes along x and along y, their two shifts as bytes, and the
// boxes along y. On a GPU a box is a cell, and arguments are scarce.
#if CPU
#define GRID_PARAMETERS int4 grid_cells, uint4 grid_divisors, int4 grid_box
#define ENTER_GRID const int4 grid_first = find_box(grid_cells, grid_divisors) * grid_box
#else
#define GRID_PARAMETERS int4 grid_cells, uint4 grid_divisors
#define ENTER_GRID const int4 grid_first = find_box(grid_cells, grid_divisors)
#endif

HELPER int4 find_box(int4 cells, uint4 divisors) {
    uint item = get_global_id(0);
    uint line = (mul_hi(item, divisors.x) + item) >> (divisors.z & 0xff);
    uint plane = (mul_hi(line, divisors.y) + line) >> (divisors.z >> 8);
    return (int4)(item - line * cells.w, line - plane * divisors.w, plane, 0);
}

// Runs its body for each of this work-item's cells along `axis`. Every axis needs one.
#if CPU
#define FOR_CELLS(name, axis)                                                                      \
    for (int name = grid_first.axis, grid_end = name + min(grid_box.axis, grid_cells.axis - name); \
         name < grid_end; name++)
#else
// The increment stops compilers from lifting an epilogue's loads out of the body, which would hold
// them in registers throughout the sum.
#define FOR_CELLS(name, axis)                                                                      \
    for (int name = grid_first.axis, grid_once = name < grid_cells.axis; grid_once;                \
         grid_once = 0, name++)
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
