#include "report_file.h"

#include "common/files.h"

#include <errno.h>
#include <string.h>

enum { FORMAT_VERSION = 1 };

static tool_status fail_writing(tool_status status, const char *path, const char *reason) {
    return tool_fail(status, "cannot write the report '%s': %s. Name another file after --report",
                     path, reason);
}

tool_status report_file_check(const char *path) {
    if (!*path || tool_is_folder(path))
        return fail_writing(TOOL_BAD_INPUT, path, *path ? "it is a folder" : "the name is empty");
    tool_text probe = {0};
    tool_append(&probe, "%s.%lu", path, tool_process_id());
    tool_status status = TOOL_OK;
    if (file_write(probe.bytes, &probe, "", 0))
        tool_remove(probe.bytes);
    else
        status = fail_writing(TOOL_BAD_INPUT, path, strerror(errno));
    tool_text_free(&probe);
    return status;
}

static void add_platform(cJSON *report, int index) {
    cleat_device_list *list = NULL;
    if (cleat_device_list_create(&list) != CLEAT_OK)
        return;
    const cleat_platform_info *platform = cleat_device_list_platform(list, index);
    tool_json_add_known(report, "platform", platform ? platform->name : NULL);
    tool_json_add_known(report, "platform_version", platform ? platform->version : NULL);
    cleat_device_list_destroy(list);
}

static cJSON *create_report(const bench_settings *settings, const cJSON *results) {
    const cleat_device_info *device = cleat_context_device(settings->context);
    cJSON *report = cJSON_CreateObject();
    cJSON_AddNumberToObject(report, "cleat_report", FORMAT_VERSION);
    cJSON_AddStringToObject(report, "cleat_version", cleat_version());
    cJSON_AddNumberToObject(report, "host_bits", 8 * sizeof(void *));
    cJSON_AddBoolToObject(report, "quick", settings->quick);
    tool_json_add_string(report, "preferred_variant", settings->variant);
    add_platform(report, device->platform);
    tool_describe_device(cJSON_AddObjectToObject(report, "device_details"), device);
    for (cJSON *item = results->child; item; item = item->next)
        cJSON_AddItemReferenceToObject(report, item->string, item);
    return report;
}

tool_status report_file_write(const char *path, const bench_settings *settings,
                              const cJSON *results) {
    cJSON *report = create_report(settings, results);
    char *printed = cJSON_Print(report);
    tool_text text = {0};
    tool_append_clean(&text, printed, TOOL_JSON);
    tool_status status = TOOL_OK;
    if (file_write(path, &text, "\n", 1))
        tool_note("wrote %s: attach it to an issue in Cleat's tracker", path);
    else
        status = fail_writing(TOOL_FAILED, path, strerror(errno));
    tool_text_free(&text);
    cJSON_free(printed);
    cJSON_Delete(report);
    return status;
}
