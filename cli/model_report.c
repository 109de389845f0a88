#include "model_report.h"

tool_status model_open_operand(const tool_syntax *syntax, const tool_arguments *arguments,
                               cleat_model **model) {
    if (!arguments->operands.count)
        return tool_fail(TOOL_BAD_INPUT, "no model was given. Usage: %s %s", syntax->command,
                         syntax->usage);
    return tool_open_model(arguments->operands.items[0], arguments, syntax->weights, model);
}

cJSON *model_add_tensor(cJSON *tensors, const cleat_tensor_desc *tensor) {
    cJSON *entry = tool_json_append(tensors);
    cJSON_AddStringToObject(entry, "name", tensor->name ? tensor->name : "");
    cJSON_AddItemToObject(entry, "shape",
                          cJSON_CreateIntArray(tensor->shape.dims, tensor->shape.rank));
    cJSON_AddStringToObject(entry, "dtype", cleat_dtype_name(tensor->dtype));
    if (tensor->quantisation.scale != 0) {
        cJSON_AddNumberToObject(entry, "scale", tensor->quantisation.scale);
        cJSON_AddNumberToObject(entry, "zero_point", tensor->quantisation.zero_point);
    }
    return entry;
}

tool_status model_list_unsupported(const cleat_model *model, const char *path, cJSON *results,
                                   tool_text *problem) {
    cJSON *lines = cJSON_AddArrayToObject(results, "unsupported");
    int count = cleat_model_describe(model)->unsupported_count;
    if (!count)
        return TOOL_OK;
    tool_append(problem, "%s needs what this version of Cleat does not support:", path);
    for (int i = 0; i < count; i++) {
        const char *line = cleat_model_unsupported(model, i);
        cJSON_AddItemToArray(lines, cJSON_CreateString(line));
        tool_append(problem, "\n  ");
        tool_append_clean(problem, line, TOOL_PLAIN);
    }
    return TOOL_UNSUPPORTED;
}

tool_status model_check_supported(const cleat_model *model, const char *path) {
    if (!cleat_model_describe(model)->unsupported_count)
        return TOOL_OK;
    cJSON *results = cJSON_CreateObject();
    tool_text problem = {0};
    return tool_conclude(results, model_list_unsupported(model, path, results, &problem), &problem);
}
