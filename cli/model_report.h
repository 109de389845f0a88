// What `cleat info` and `cleat run` both do with a model.
#ifndef CLI_MODEL_REPORT_H
#define CLI_MODEL_REPORT_H

#include "common/tool.h"

// Opens the model that is the command's operand.
tool_status model_open_operand(const tool_syntax *syntax, const tool_arguments *arguments,
                               cleat_model **model);

// Appends the tensor's name, shape and dtype to a JSON array, and returns the new entry.
cJSON *model_add_tensor(cJSON *tensors, const cleat_tensor_desc *tensor);

// Adds "unsupported" to `results`. If that lists anything, so does `problem`, and the result is
// TOOL_UNSUPPORTED; tool_conclude reports it.
tool_status model_list_unsupported(const cleat_model *model, const char *path, cJSON *results,
                                   tool_text *problem);
// Fails with that list, if it is not empty.
tool_status model_check_supported(const cleat_model *model, const char *path);

#endif
