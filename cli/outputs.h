// Showing and saving the results of a run. `arrays` holds one for each of the plan's outputs.
#ifndef CLI_OUTPUTS_H
#define CLI_OUTPUTS_H

#include "labels.h"
#include "npy.h"

// Writes 0.npy, 1.npy and so on.
tool_status outputs_save(const cleat_plan *plan, const host_array *arrays, const char *folder);

// Prints a line for each output, then a classifier's best classes, and adds "outputs" and "top" to
// `results`.
void outputs_report(const cleat_plan *plan, const host_array *arrays, label_list *labels,
                    cJSON *results);

#endif
