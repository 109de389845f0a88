// output = activation(OPERATION(a, b)), activation(FUNCTION(a)) or activation(a), over up to six
// axes with any strides. A stride of 0 broadcasts. A cell is VEC elements: x and y are the two
// fastest axes, z the rest.
//   OPERATION, FUNCTION   at most one is defined: a function from here, from tensor.h or of OpenCL
//   A_REPEATS, B_REPEATS  1 if that operand is broadcast along x; vectors are otherwise contiguous
#include "activation.h"
#include "grid.h"

#define absolute(a) fabs(a)
#define negate(a) (-(a))
#define signum(a) ((a) > 0.0f ? (floatv)(1.0f) : (a) < 0.0f ? (floatv)(-1.0f) : (floatv)(0.0f))
#define square(a) ((a) * (a))
#define add(a, b) ((a) + (b))
#define subtract(a, b) ((a) - (b))
#define multiply(a, b) ((a) * (b))
#define divide(a, b) ((a) / (b))
#define power(a, b) pow(a, b)
#define squared_difference(a, b) (((a) - (b)) * ((a) - (b)))

// An operand's strides along x and y, then along the four axes of z.
#define STRIDES(name) int2 name##_inner, int4 name##_outer
#define LINE(name) (DATA(name) + (dot_product(outer, name##_outer) + y * name##_inner.y))
#define AT(name) (VEC == 1 ? x * name##_inner.x : x)
#define LOAD(name, repeats) (repeats ? (floatv)(*name) : load_lanes(name + AT(name), length - x))

kernel void elementwise_kernel(GRID_PARAMETERS, int4 outer_sizes, int length, float2 parameters,
                               OUTPUT(output), STRIDES(output), INPUT(a), STRIDES(a)
#ifdef OPERATION
                                                                              ,
                               INPUT(b), STRIDES(b)
#endif
) {
    ENTER_GRID;
    FOR_CELLS (z, z) {
        int4 outer = split_index(z, outer_sizes);
        FOR_CELLS (y, y) {
            global float *output = LINE(output);
            const global float *a = LINE(a);
#ifdef OPERATION
            const global float *b = LINE(b);
#endif
            FOR_CELLS (cell, x) {
                int x = cell * VEC;
                floatv value = LOAD(a, A_REPEATS);
#ifdef OPERATION
                floatv other = LOAD(b, B_REPEATS);
                value = OPERATION(value, other);
#elif defined(FUNCTION)
                value = FUNCTION(value);
#endif
                store_lanes(ACTIVATION(value, parameters), output + AT(output), length - x);
            }
        }
    }
}
