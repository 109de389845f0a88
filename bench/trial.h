// Measuring one workload of a suite: Cleat and its peer are checked, warmed up and raced.
#ifndef BENCH_TRIAL_H
#define BENCH_TRIAL_H

#include "results.h"
#include "suite.h"

typedef struct bench_settings {
    cleat_context *context;
    const clblast *clblast; // NULL to time Cleat alone.
    const char *variant;    // The context's preference, or NULL.
    bool quick;
} bench_settings;

// `variant` names a candidate or a whole variant.
bool layer_uses(const cleat_layer_info *layer, const char *variant);

// A wrong result is no failure here: it shows in `row`.
tool_status trial_run(const bench_settings *settings, const suite *kind, const workload *work,
                      result *row);

#endif
