// Opening the device that the command line asks for.
#ifndef TOOL_CONTEXT_H
#define TOOL_CONTEXT_H

#include "options.h"

// Whether `selector` (the value of --device, or NULL) or CLEAT_DEVICE names a device.
bool tool_device_requested(const char *selector);

// Opens the selected device. Falling back to a CPU that nobody asked for is noted on stderr.
tool_status tool_open_context(const tool_arguments *arguments, cleat_context **context);

// "gpu", "cpu" or "other".
const char *tool_device_type_name(cleat_device_type type);

#endif
