// Surrounds a tensor with a constant. A cell is VEC elements of the output, which are all padding
// or all data: x and y are the two fastest axes, and z the other four.
#include "grid.h"

// Lanes 0 to 5 of each int8 are the axes, the fastest first.
kernel void pad_kernel(GRID_PARAMETERS, SOURCE(input), OUTPUT(output), int4 outer_sizes,
                       int8 before, int8 input_sizes, int8 input_strides, int8 output_strides,
                       number padding) {
    ENTER_GRID;
    FOR_CELLS (z, z) {
        int4 outer = split_index(z, outer_sizes);
        int4 from = outer - before.s2345;
        bool plane_inside = all((from >= 0) & (from < input_sizes.s2345));
        FOR_CELLS (y, y) {
            int from_y = y - before.s1;
            bool inside = plane_inside && (uint)from_y < (uint)input_sizes.s1;
            int line =
                inside ? dot_product(from, input_strides.s2345) + from_y * input_strides.s1 : 0;
            global ELEMENT(output) *to =
                DATA(output) + (dot_product(outer, output_strides.s2345) + y * output_strides.s1);
            FOR_CELLS (cell, x) {
                int x = cell * VEC, from_x = x - before.s0;
                numberv value = padding;
                if (inside && (uint)from_x < (uint)input_sizes.s0)
                    value = LOAD_VECTOR(input, DATA(input) + (line + from_x));
                STORE_VECTOR(output, value, to + x);
            }
        }
    }
}
