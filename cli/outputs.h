// The outputs of a run as plain arrays. `arrays` holds one for each of the plan's outputs.
#ifndef CLI_OUTPUTS_H
#define CLI_OUTPUTS_H

#include "common/tool.h"

void **outputs_create(const cleat_plan *plan);
void outputs_free(void **arrays);

// The real numbers that an output stands for, from tool_allocate.
float *outputs_real_values(const cleat_tensor_desc *output, const void *array);

// Writes 0.npy, 1.npy and so on.
tool_status outputs_save(const cleat_plan *plan, void *const *arrays, const char *folder);

// Prints a line for each.
void outputs_print(const cleat_plan *plan, void *const *arrays);
// Adds "outputs" to `results`.
void outputs_describe(const cleat_plan *plan, cJSON *results);

#endif
