// Dropout, over up to six axes with any strides. A cell is VEC elements. An element's choice comes
// from Threefry-2x32 with 13 rounds (Salmon and others, 2011): the seed is the key, and the two
// words are the element's index among the choices and the caller's counter. It only adds, rotates
// and exclusive-ors, which every device does in vectors.
#include "grid.h"

// Oclgrind cannot run what LLVM makes of a rotation that is spelled out in shifts.
#define ROUND(turn) a += b, b = rotate(b, (uintv)(turn)) ^ a

HELPER uintv random_bits(uintv index, uint counter, uint2 key) {
    const uint parity = key.x ^ key.y ^ 0x1bd11bdau;
    uintv a = index + key.x, b = (uintv)(counter + key.y);
    ROUND(13), ROUND(15), ROUND(26), ROUND(6);
    a += key.y, b += parity + 1u;
    ROUND(17), ROUND(29), ROUND(16), ROUND(24);
    a += parity, b += key.x + 2u;
    ROUND(13), ROUND(15), ROUND(26), ROUND(6);
    a += key.x, b += key.y + 3u;
    return a + b;
}

#define STRIDES(name) int2 name##_near, int4 name##_far
#define PLACE(name) (x * name##_near.x + y * name##_near.y + dot_product(far, name##_far))

// z counts through the four slowest axes. Bits below `threshold` drop their element.
kernel void dropout_kernel(GRID_PARAMETERS, STRIDES(output), STRIDES(input), STRIDES(choice),
                           int4 far_sizes, FLAT_OUTPUT(output), FLAT_SOURCE(input),
                           FLAT_SOURCE(counter), uint2 key, uint threshold, float factor,
                           int length) {
    ENTER_GRID;
    const uint counter = *DATA(counter);
    FOR_CELLS (z, z) {
        const int4 far = split_index(z, far_sizes);
        FOR_CELLS (y, y) {
            FOR_CELLS (cell, x) {
                const int x = overlapping_start(cell, length);
                uintv index = BITS_AS(uint, PLACE(choice) + LANE_INDICES * choice_near.x);
                floatv kept = LOAD_VECTOR(input, DATA(input) + PLACE(input)) * factor;
                floatv value = random_bits(index, counter, key) < threshold ? (floatv)(0.0f) : kept;
                STORE_VECTOR(output, value, DATA(output) + PLACE(output));
            }
        }
    }
}
