#include "context.h"

#include <stdlib.h>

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

const char *tool_device_type_name(cleat_device_type type) {
    if (type == CLEAT_DEVICE_GPU)
        return "gpu";
    return type == CLEAT_DEVICE_CPU ? "cpu" : "other";
}
