// Seeded random numbers that are the same on every machine.
#ifndef BENCH_RANDOM_H
#define BENCH_RANDOM_H

#include <stddef.h>
#include <stdint.h>

// From 0 to limit - 1. Any value of `state` is a seed.
int random_below(uint64_t *state, int limit);

// A new array, uniform from `low` to `high`, for the caller to free.
float *random_floats(uint64_t *state, size_t count, float low, float high);

#endif
