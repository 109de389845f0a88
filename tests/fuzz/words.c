// A mutator for files that are mostly aligned 32-bit numbers. Changing bytes seldom makes a size
// extreme, and never changes it in all the shapes that must agree on it.
#include "base/numbers.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

static size_t draw(uint64_t *state, size_t count) {
    *state = *state * UINT64_C(6364136223846793005) + 1;
    return (size_t)(*state >> 33) % count;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    static const int32_t extremes[] = {
        255,     256,     46341,     65535,     65536,      1 << 20,    1 << 24,
        1 << 28, 1 << 30, INT32_MAX, INT32_MIN, 0x7ffeffff, 0x7f7fffff, 0x7f800000,
    };
    enum { WORD = sizeof(int32_t), SMALL = 20 };
    uint64_t state = seed;
    if (size < WORD || draw(&state, 2))
        return LLVMFuzzerMutate(data, size, room);
    size_t chosen = draw(&state, size / WORD) * WORD;
    int32_t old, new = draw(&state, 2) ? extremes[draw(&state, CT_COUNT(extremes))]
                                       : (int32_t)draw(&state, SMALL) - 2;
    memcpy(&old, data + chosen, WORD);
    bool everywhere = draw(&state, 2);
    for (size_t at = 0; at + WORD <= size; at += WORD)
        if (at == chosen || (everywhere && memcmp(data + at, &old, WORD) == 0))
            memcpy(data + at, &new, WORD);
    return size;
}
