// What was measured, as tables and as JSON.
#ifndef BENCH_RESULTS_H
#define BENCH_RESULTS_H

#include "check.h"
#include "common/tool.h"

typedef struct timing {
    tool_phrase how; // Cleat's variant, or the peer's method.
    double ms;
    int runs; // 0 if it was not timed.
    verdict check;
} timing;

typedef struct result {
    const char *name;
    tool_phrase shape;
    double flops, bytes;
    timing cleat, peer;
    double peer_first_ms; // The first call of its first method, with any compiling.
} result;

typedef struct suite_results {
    const char *name;
    const char *checked_against;
    bool memory_bound; // Its rates are in GB/s, not GFLOPS.
    double peak;       // The device's, in the same unit.
    result *rows;
    int count;
} suite_results;

// Prints the device unless JSON is wanted, and returns the object that the suites are added to.
cJSON *results_create(const cleat_context *context);
// Adds a suite to the object, and prints its table unless JSON is wanted.
void results_add(cJSON *results, const suite_results *measured);
// Notes in the object that a suite could not be finished.
void results_add_failure(cJSON *results, const char *name, const char *message);
// Prints the object if JSON is wanted, and frees it. Fails if any of Cleat's results was wrong.
tool_status results_finish(cJSON *results);

#endif
