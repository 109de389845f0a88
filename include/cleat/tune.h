// Tuning: timing the ways to run a graph's layers on the device, and keeping the fastest.
//
// What is found goes into the context's tuning file (see cleat_context_desc), and serves every
// later plan with a layer of the same kind, shapes and types, in any process.
#ifndef CLEAT_TUNE_H
#define CLEAT_TUNE_H

#include <cleat/graph.h>

// Layers that are alike count once.
typedef struct cleat_tune_progress {
    size_t struct_size;
    double seconds; // Since the search began.
    int layer_count;
    int improved_count; // Layers that now run faster than when the search began.
    int trial_count;
    int rejected_count; // Trials that gave a wrong result, or failed to run.
    bool complete;      // Nothing is left to try.
} cleat_tune_progress;
#define CLEAT_TUNE_PROGRESS() CLEAT_DESCRIPTOR(cleat_tune_progress, .seconds = 0)

// Returns false to end the search. It must not use the context.
typedef bool cleat_tune_callback(const cleat_tune_progress *progress, void *user);

#define CLEAT_TUNE_DEFAULT_SECONDS 60

typedef struct cleat_tune_desc {
    size_t struct_size;
    // The search ends after this long, once the compiler or the layer that is at work has finished.
    // Default: CLEAT_TUNE_DEFAULT_SECONDS.
    double seconds;
    cleat_tune_callback *callback; // Called before each trial, and during the long ones.
    void *user;
} cleat_tune_desc;
#define CLEAT_TUNE(...) CLEAT_DESCRIPTOR(cleat_tune_desc, __VA_ARGS__)

// Tries other variants, tiles and work-group sizes, the costliest layers first. One is kept only if
// its result is right and its gain is beyond the noise, and it is saved at once, so a search that
// ends early loses nothing. A tuning file that cannot be written gives CLEAT_ERROR_FILE before the
// search starts. `desc` may be NULL. `result` may be NULL, or starts as CLEAT_TUNE_PROGRESS().
CLEAT_API cleat_status cleat_graph_tune(cleat_context *context, const cleat_graph *graph,
                                        const cleat_tune_desc *desc, cleat_tune_progress *result);

#endif
