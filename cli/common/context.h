// Opening the device and the model that the command line asks for, and describing the device.
#ifndef TOOL_CONTEXT_H
#define TOOL_CONTEXT_H

#include "options.h"

// Whether `selector` (the value of --device, or NULL) or CLEAT_DEVICE names a device.
bool tool_device_requested(const char *selector);

// Opens the selected device. Falling back to a CPU that nobody asked for is noted on stderr.
tool_status tool_open_context(const tool_arguments *arguments, cleat_context **context);

tool_status tool_open_model(const char *path, const tool_arguments *arguments, tool_weights need,
                            cleat_model **model);

// "gpu", "cpu" or "other".
const char *tool_device_type_name(cleat_device_type type);

// Adds what the driver says of itself. What it does not say, as 0 or "", becomes null.
void tool_json_add_known(cJSON *object, const char *key, const char *value);
void tool_describe_device(cJSON *object, const cleat_device_info *device);

#endif
