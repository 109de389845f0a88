// Timing several ways to do one thing, turn by turn, so that all meet the same conditions.
#ifndef BENCH_RACE_H
#define BENCH_RACE_H

#include "common/tool.h"

typedef struct entrant {
    tool_status (*run)(const void *job); // Does the work once, and waits until it is done.
    const void *job;
    double ms; // Set by the race: the median of the runs, or infinity if it was dropped.
    int runs;
} entrant;

// The first entrant is Cleat. The others are one peer's methods, and those far behind its best are
// dropped along the way. All have been warmed up.
tool_status race(entrant *entrants, int count, bool quick);

#endif
