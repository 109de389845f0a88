// Compiling a partition before it is claimed, which alone shows whether the device can run it.
#ifndef CT_DELEGATE_TRIAL_H
#define CT_DELEGATE_TRIAL_H

#include "delegate/subgraph.h"

#include <cleat/plan.h>

typedef struct ct_trial {
    ct_excerpt excerpt;
    cleat_plan *plan; // NULL once it has been taken.
} ct_trial;

// The plans that wait for their partitions. It starts zeroed but for the device.
typedef struct ct_trials {
    cleat_context *device;
    ct_arena arena;
    CT_LIST(ct_trial) passed;
    uint64_t bytes; // What those plans take of the device's memory.
} ct_trials;

// `input_shapes` is NULL for the declared shapes.
cleat_status ct_compile_network(cleat_context *device, const ct_tflite_network *network,
                                const cleat_shape *input_shapes, cleat_plan **plan);

// Whether a status says that the device cannot run something.
bool ct_is_beyond_device(cleat_status status);

// Compiles an excerpt for its declared shapes, and keeps the plan. The excerpt must last as long.
cleat_status ct_trials_add(ct_trials *trials, const ct_excerpt *excerpt);

// For an excerpt that is beyond the device, gives the subgraph's index of an operator with which
// the failure begins. `early` marks, by that index, those that need no device.
cleat_status ct_trials_find_fault(const ct_trials *trials, const ct_excerpt *excerpt,
                                  const bool *early, int *culprit);

// Hands over the plan of an equal excerpt, or gives NULL.
cleat_plan *ct_trials_take(ct_trials *trials, const ct_excerpt *excerpt);

// Destroys the plans that remain.
void ct_trials_clear(ct_trials *trials);

#endif
