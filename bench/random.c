#include "random.h"

#include "common/tool.h"

// The top half of a linear congruential generator with the constants of Knuth's MMIX.
static uint32_t next(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 32);
}

int random_below(uint64_t *state, int limit) {
    return (int)((uint64_t)next(state) * (uint64_t)limit >> 32);
}

float *random_floats(uint64_t *state, size_t count, float low, float high) {
    float *values = tool_allocate(count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(low + (high - low) * (next(state) * 0x1p-32));
    return values;
}
