// Choosing the nodes that Cleat takes over.
#ifndef CT_DELEGATE_CLAIM_H
#define CT_DELEGATE_CLAIM_H

#include "delegate/trial.h"

// Gives the nodes, in the subgraph's arena, and logs why each other one stays with TFLite.
// `trials` gets the plans of their partitions.
cleat_status ct_claim(ct_abi_context *context, ct_subgraph *subgraph, ct_trials *trials,
                      const ct_abi_ints **nodes);

#endif
