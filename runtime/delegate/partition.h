// The nodes that stand for Cleat in an interpreter. Each runs one partition as one plan.
#ifndef CT_DELEGATE_PARTITION_H
#define CT_DELEGATE_PARTITION_H

#include "delegate/engine.h"
#include "delegate/trial.h"

// Has TFLite replace `nodes`. The partitions take their plans from `trials`. It needs the engine's
// turn.
cleat_status ct_partitions_install(ct_abi_context *context, const ct_release *release,
                                   TfLiteDelegate *delegate, ct_engine *engine,
                                   ct_subgraph *subgraph, ct_trials *trials,
                                   const ct_abi_ints *nodes);

// Turns a status into TFLite's, and passes on the message of a failure.
int ct_answer_tflite(ct_abi_context *context, cleat_status status);

#endif
