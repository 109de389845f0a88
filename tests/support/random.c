#include "support/random.h"

#include "base/numbers.h"
#include "base/system.h"
#include "base/text.h"

#include <criterion/criterion.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static int setting(const char *name) {
    char text[32], *end;
    if (!ct_environment(name, text, sizeof text))
        return 1;
    long value = strtol(text, &end, 10);
    cr_assert(*end == '\0' && value >= 1 && value <= INT_MAX,
              "%s is \"%s\": set it to a whole number from 1 up", name, text);
    return (int)value;
}

int random_seed(void) {
    return setting("CLEAT_TEST_SEED");
}

int random_rounds(void) {
    return setting("CLEAT_TEST_ROUNDS");
}

random_stream random_start(const char *name, int index) {
    const int numbers[] = {random_seed(), index};
    uint64_t hash = ct_hash(CT_HASH_START, name, strlen(name));
    return (random_stream){ct_hash(hash, numbers, sizeof numbers)};
}

// SplitMix64.
uint64_t random_bits(random_stream *stream) {
    uint64_t bits = stream->state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return bits ^ (bits >> 31);
}

int random_int(random_stream *stream, int low, int high) {
    return low + (int)(random_bits(stream) % (uint64_t)(high - low + 1));
}

bool random_one_in(random_stream *stream, int chances) {
    return random_int(stream, 1, chances) == 1;
}

float random_value(random_stream *stream) {
    double unit = ldexp((double)(random_bits(stream) >> 11), -53);
    return (float)((2 * unit - 1) * sqrt(3));
}

int random_size(random_stream *stream, int limit) {
    static const int sizes[] = {1,  2,  3,  4,  5,  6,  7,  8,  9,  11, 12, 13,  15,  16,  17, 23,
                                24, 25, 31, 32, 33, 47, 48, 49, 63, 64, 65, 127, 128, 129, 257};
    int count = 1;
    while (count < CT_COUNT(sizes) && sizes[count] <= limit)
        count++;
    return sizes[random_int(stream, 0, count - 1)];
}
