#include "context.h"

#include <stdlib.h>
#include <string.h>

bool tool_device_requested(const char *selector) {
    const char *request = selector ? selector : getenv("CLEAT_DEVICE");
    return request && *request;
}

static void note_cpu_fallback(const cleat_device_info *device) {
    cleat_device_list *list = NULL;
    const char *advice = NULL;
    if (cleat_device_list_create(&list) == CLEAT_OK)
        advice = cleat_device_list_system(list)->advice;
    tool_note("no usable GPU, so running on the CPU device \"%s\"%s%s", device->name,
              advice ? ". " : "", advice ? advice : "");
    cleat_device_list_destroy(list);
}

tool_status tool_open_context(const tool_arguments *arguments, cleat_context **context) {
    TOOL_TRY(tool_check(cleat_context_create(
        &CLEAT_CONTEXT(.device = arguments->device, .precision = arguments->precision,
                       .own_kernels_only = arguments->own_kernels_only),
        context)));
    const cleat_device_info *device = cleat_context_device(*context);
    if (device->type == CLEAT_DEVICE_CPU && !tool_device_requested(arguments->device))
        note_cpu_fallback(device);
    return TOOL_OK;
}

tool_status tool_open_model(const char *path, const tool_arguments *arguments, tool_weights need,
                            cleat_model **model) {
    TOOL_TRY(tool_check(
        cleat_model_open(&CLEAT_MODEL(.path = path, .weights_path = arguments->weights), model)));
    const cleat_model_info *info = cleat_model_describe(*model);
    if (need == TOOL_NEEDS_WEIGHTS && !arguments->weights && info->unsupported_count == 0 &&
        strcmp(info->format, "darknet") == 0)
        return tool_fail(TOOL_BAD_INPUT,
                         "%s is a Darknet cfg: give its weights with --weights FILE", path);
    return TOOL_OK;
}

const char *tool_device_type_name(cleat_device_type type) {
    if (type == CLEAT_DEVICE_GPU)
        return "gpu";
    return type == CLEAT_DEVICE_CPU ? "cpu" : "other";
}

void tool_json_add_known(cJSON *object, const char *key, const char *value) {
    tool_json_add_string(object, key, value && *value ? value : NULL);
}

static void add_number(cJSON *object, const char *key, uint64_t value) {
    cJSON_AddItemToObject(object, key,
                          value ? cJSON_CreateNumber((double)value) : cJSON_CreateNull());
}

void tool_describe_device(cJSON *object, const cleat_device_info *device) {
    cJSON_AddNumberToObject(object, "index", device->index);
    cJSON_AddStringToObject(object, "name", *device->name ? device->name : "unknown");
    cJSON_AddStringToObject(object, "type", tool_device_type_name(device->type));
    add_number(object, "compute_units", device->compute_units);
    add_number(object, "max_work_group_size", device->max_work_group_size);
    add_number(object, "global_memory", device->global_memory);
    tool_json_add_known(object, "family", device->family);
    cJSON_AddNumberToObject(object, "platform", device->platform);
    tool_json_add_known(object, "vendor", device->vendor);
    tool_json_add_known(object, "version", device->version);
    tool_json_add_known(object, "language_version", device->language_version);
    tool_json_add_known(object, "driver_version", device->driver_version);
    add_number(object, "max_buffer_size", device->max_buffer_size);
    add_number(object, "local_memory", device->local_memory);
    add_number(object, "clock_mhz", device->clock_mhz);
    add_number(object, "vector_width", device->vector_width);
    cJSON_AddBoolToObject(object, "integrated", device->integrated);
    cJSON_AddBoolToObject(object, "embedded_profile", device->embedded_profile);
    tool_json_add_known(object, "extensions", device->extensions);
    tool_json_add_known(object, "quirks", device->quirks);
    tool_json_add_known(object, "problem", device->problem);
}
