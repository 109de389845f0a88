// Several elementwise operators in one pass, over up to four axes with any strides. Each link
// computes what elementwise.cl would, and keeps it in registers. A cell is VEC elements.
//
// Values have places: the inputs a to e from 0, then CONSTANT for a number in the link's own row of
// the table, then the results of the links.
//   INPUTS     1 to 5
//   LINKS      0 to 12
//   RESULT     the place of the output
//   KINDn      what link n is: one of the LINK_ macros below
//   FUNCTIONn  what it applies, from arithmetic.h, activation.h, slopes.h, tensor.h or OpenCL
//   PLACESn    those of its three operands, in five bits each
//   a_REPEATS  1 if a is broadcast along x, and so for the rest; vectors are otherwise contiguous
#include "activation.h"
#include "arithmetic.h"
#include "grid.h"
#include "rescale.h"
#include "slopes.h"

#define CONSTANT 5

// As ct_link_numbers.
typedef struct link_numbers {
    int4 rescalings[3];
    int2 levels;
    float2 parameters, mapping;
    int elements[3];
    float reals[3], scale, unused[3];
} link_numbers;

// A value is kept as the number that it stands for and, if quantised, as its element too. The
// compiler drops whichever is not read.
#define PLACE(n, side) (PLACES##n >> 5 * side & 31)
#define REAL(n, side)                                                                              \
    (PLACE(n, side) == CONSTANT ? (floatv)(table[n].reals[side]) : reals[PLACE(n, side)])
#define WHOLE_NUMBER(n, side)                                                                      \
    (PLACE(n, side) == CONSTANT ? (intv)(table[n].elements[side]) : elements[PLACE(n, side)])
#define SET_REAL(n, value) reals[CONSTANT + 1 + n] = value;
#define SET_ELEMENT(n, value)                                                                      \
    elements[CONSTANT + 1 + n] = value;                                                            \
    SET_REAL(n, (CONVERT(float, elements[CONSTANT + 1 + n]) - table[n].mapping.y) * table[n].scale)

#define LINK_unary(n, function) SET_REAL(n, function(REAL(n, 0)))
#define LINK_binary(n, function) SET_REAL(n, function(REAL(n, 0), REAL(n, 1)))
#define LINK_choice(n, function) SET_REAL(n, REAL(n, 2) != ZERO ? REAL(n, 0) : REAL(n, 1))
#define LINK_activation(n, function) SET_REAL(n, function(REAL(n, 0), table[n].parameters))
#define LINK_slope(n, function) SET_REAL(n, function(REAL(n, 0), REAL(n, 1), table[n].parameters))
#define LINK_rounding(n, function)                                                                 \
    SET_ELEMENT(n, CONVERT(int, function(REAL(n, 0), table[n].mapping)))
#define LINK_terms(n, function) RESCALED_LINK(n, function, true)
#define LINK_factors(n, function) RESCALED_LINK(n, function, false)
#define RESCALED(n, side, is_term)                                                                 \
    rescale_operand(WHOLE_NUMBER(n, side), table[n].rescalings[1 + side], is_term)
#define RESCALED_LINK(n, function, terms)                                                          \
    SET_ELEMENT(                                                                                   \
        n, limit_levels(rescale_result(function(RESCALED(n, 0, terms), RESCALED(n, 1, terms)),     \
                                       table[n].rescalings[0]),                                    \
                        table[n].levels))

// A macro does not expand inside itself, so each level of pasting needs its own.
#define GLUE(prefix, word) prefix##word
#define NAMED(prefix, word) GLUE(prefix, word)
#define LINK(n) NAMED(LINK_, KIND##n)(n, FUNCTION##n)
#define FIRST_LINKS(count) LINKS_##count
#define LINKS_UP_TO(count) FIRST_LINKS(count)
#define LINKS_0
#define LINKS_1 LINK(0)
#define LINKS_2 LINKS_1 LINK(1)
#define LINKS_3 LINKS_2 LINK(2)
#define LINKS_4 LINKS_3 LINK(3)
#define LINKS_5 LINKS_4 LINK(4)
#define LINKS_6 LINKS_5 LINK(5)
#define LINKS_7 LINKS_6 LINK(6)
#define LINKS_8 LINKS_7 LINK(7)
#define LINKS_9 LINKS_8 LINK(8)
#define LINKS_10 LINKS_9 LINK(9)
#define LINKS_11 LINKS_10 LINK(10)
#define LINKS_12 LINKS_11 LINK(11)

#define EACH_INPUT(DO) NAMED(INPUTS_, INPUTS)(DO)
#define INPUTS_1(DO) DO(a, 0)
#define INPUTS_2(DO) INPUTS_1(DO) DO(b, 1)
#define INPUTS_3(DO) INPUTS_2(DO) DO(c, 2)
#define INPUTS_4(DO) INPUTS_3(DO) DO(d, 3)
#define INPUTS_5(DO) INPUTS_4(DO) DO(e, 4)

#define AT(name) (DATA(name) + dot_product(position, name##_strides))
#define DECLARE_INPUT(name, place) , int4 name##_strides, FLAT_INPUT(name)
#define LOAD_INPUT(name, place)                                                                    \
    const RAW_VECTOR(name) name = name##_REPEATS ? (RAW_VECTOR(name))(READ(one, name)(AT(name)))   \
                                                 : READ(lanes, name)(AT(name), count);             \
    reals[place] = DECODE(name, name);                                                             \
    elements[place] = CONVERT(int, name);

// `sizes` holds those of the first axis and the third. z counts through the third and the fourth.
kernel void chain_kernel(GRID_PARAMETERS, int2 sizes, FLAT_SOURCE(numbers), int4 output_strides,
                         FLAT_OUTPUT(output) EACH_INPUT(DECLARE_INPUT)) {
    ENTER_GRID;
    const global link_numbers *table = (const global link_numbers *)DATA(numbers);
    (void)table;
    FOR_CELLS (z, z) {
        int slowest = z < sizes.y ? 0 : z / sizes.y;
        FOR_CELLS (y, y) {
            FOR_CELLS (cell, x) {
                const int4 position = (int4)(cell * VEC, y, z - slowest * sizes.y, slowest);
                const int count = sizes.x - position.x;
                floatv reals[CONSTANT + 1 + LINKS];
                intv elements[CONSTANT + 1 + LINKS];
                EACH_INPUT(LOAD_INPUT)
                LINKS_UP_TO(LINKS)
                STORE_LANES(output, reals[RESULT], AT(output), count);
            }
        }
    }
}
