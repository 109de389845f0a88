// Seeded random numbers that are the same on every platform.
//
// C leaves the order of arguments and initialisers open, so two compilers may still make different
// cases from one seed. One build always makes the same ones.
#ifndef TESTS_SUPPORT_RANDOM_H
#define TESTS_SUPPORT_RANDOM_H

#include <stdbool.h>
#include <stdint.h>

typedef struct random_stream {
    uint64_t state;
} random_stream;

// CLEAT_TEST_SEED, or 1.
int random_seed(void);
// CLEAT_TEST_ROUNDS, or 1: how many times their usual number of cases the random tests make.
int random_rounds(void);

// A stream that depends on the seed and on both arguments.
random_stream random_start(const char *name, int index);

uint64_t random_bits(random_stream *stream);
// Both ends are included.
int random_int(random_stream *stream, int low, int high);
bool random_one_in(random_stream *stream, int chances);
// Uniform, with mean 0 and variance 1.
float random_value(random_stream *stream);

// A size up to `limit` that tends to catch kernels out: 1, a prime, or a tile's size, give or take
// one.
int random_size(random_stream *stream, int limit);

#endif
