// The library's host memory. It all comes from calloc, which the linker diverts for these tests.
// One thread at a time may allocate during a watch.
#ifndef TESTS_SUPPORT_ALLOCATIONS_H
#define TESTS_SUPPORT_ALLOCATIONS_H

#include <stdbool.h>

// Counts allocations from 1, and fails the `nth`, or with `lasting` all from that one on.
void allocations_watch(long nth, bool lasting);
// Ends the watch, and returns how many were asked for.
long allocations_stop(void);
// The `nth` of a watch that made an allocation which has not been freed, or -1.
long allocations_leaking_watch(void);

#endif
