// output = activation(FUNCTION(a)), activation(FUNCTION(a, b)) or c ? a : b, over up to six axes
// with any strides. A stride of 0 broadcasts. A cell is VEC elements: x and y are the two fastest
// axes, z the rest.
//   INPUTS     1, 2 or 3
//   FUNCTION   a function from arithmetic.h, from vector.h or of OpenCL
//   DIVIDES    1 if it is a fault for b to be 0
//   RESCALED   for 8-bit tensors: each side that it names is rescaled in integers, as TFLite does.
//              1 is the result, and 2 the inputs as well
//   a_REPEATS  1 if a is broadcast along x, and so for b and c; vectors are otherwise contiguous
#include "activation.h"
#include "arithmetic.h"
#include "grid.h"
#include "rescale.h"

// An operand's strides along the four axes of z, then along x and y.
#define STRIDED(kind, name) int4 name##_outer, int2 name##_inner, kind(name)
#define LINE(name) (DATA(name) + (dot_product(outer, name##_outer) + y * name##_inner.y))
#define AT(name) (VEC == 1 ? x * name##_inner.x : x)
#define LOAD(name)                                                                                 \
    (name##_REPEATS ? (numberv)(LOAD_ONE(name, name))                                              \
                    : LOAD_LANES(name, name + AT(name), length - x))

#if INPUTS == 1
#define OPERANDS STRIDED(FLAT_INPUT, a)
#elif INPUTS == 2
#define OPERANDS STRIDED(FLAT_INPUT, a), STRIDED(FLAT_INPUT, b)
#else
#define OPERANDS STRIDED(FLAT_INPUT, a), STRIDED(FLAT_INPUT, b), STRIDED(FLAT_INPUT, c)
#endif
#if DIVIDES
#define DIVISION , FAULTS
#else
#define DIVISION
#endif

#if RESCALED
#define RESCALING , int4 output_rescaling, int4 a_rescaling, int4 b_rescaling
#define before(element, rescaling) rescale_operand(element, rescaling, RESCALED == 2)
#define after rescale_result
#else
#define RESCALING
#define before(element, rescaling) (element)
#define after(value, rescaling) (value)
#endif

// The only activation of integers is a clamp.
HELPER numberv activate(numberv value, number first, number second) {
#if EXACT
    value = LARGER(value, (numberv)(first));
    return SMALLER(value, (numberv)(second));
#else
    return ACTIVATION(value, (float2)(first, second));
#endif
}

kernel void elementwise_kernel(GRID_PARAMETERS, int4 outer_sizes, number first_parameter,
                               number second_parameter, int length DIVISION RESCALING,
                               STRIDED(FLAT_OUTPUT, output), OPERANDS) {
    ENTER_GRID;
    FOR_CELLS (z, z) {
        int4 outer = split_index(z, outer_sizes);
        FOR_CELLS (y, y) {
            global ELEMENT(output) *output = LINE(output);
            const global ELEMENT(a) *a = LINE(a);
#if INPUTS >= 2
            const global ELEMENT(b) *b = LINE(b);
#endif
#if INPUTS == 3
            const global ELEMENT(c) *c = LINE(c);
#endif
            FOR_CELLS (cell, x) {
                int x = cell * VEC;
                numberv value = LOAD(a);
#if INPUTS == 1
                value = FUNCTION(value);
#else
                numberv other = LOAD(b);
#if DIVIDES
                if (other == 0)
                    faults[FAULT_DIVISOR] = 1;
#endif
#if INPUTS == 2
                value = before(value, a_rescaling), other = before(other, b_rescaling);
                value = after(FUNCTION(value, other), output_rescaling);
#else
                value = LOAD(c) != ZERO ? value : other;
#endif
#endif
                value = activate(value, first_parameter, second_parameter);
                STORE_LANES(output, value, output + AT(output), length - x);
            }
        }
    }
}
