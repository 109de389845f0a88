// Timing each layer of a plan.
#ifndef CLI_PROFILE_H
#define CLI_PROFILE_H

#include "inputs.h"

// Writes the time of each layer to `milliseconds`.
tool_status profile_measure(cleat_context *context, cleat_plan *plan, const run_input *inputs,
                            double *milliseconds);

// Prints the table of layers, and adds "layers" to `results`.
void profile_report(const cleat_plan *plan, const double *milliseconds, cJSON *results);

#endif
