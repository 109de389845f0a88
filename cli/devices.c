// cleat devices
#include "commands.h"

static const char *or_unknown(const char *text) {
    return *text ? text : "unknown";
}

static void add_device(cJSON *devices, const cleat_device_info *device, bool chosen) {
    cJSON *entry = tool_json_append(devices);
    tool_describe_device(entry, device);
    cJSON_AddBoolToObject(entry, "default", chosen);
}

static cJSON *list_as_json(const cleat_device_list *list, int chosen) {
    const cleat_system_info *system = cleat_device_list_system(list);
    cJSON *results = cJSON_CreateObject();
    cJSON *devices = cJSON_AddArrayToObject(results, "devices");
    for (int i = 0; i < system->device_count; i++)
        add_device(devices, cleat_device_list_device(list, i), i == chosen);
    cJSON *platforms = cJSON_AddArrayToObject(results, "platforms");
    for (int i = 0; i < system->platform_count; i++) {
        const cleat_platform_info *platform = cleat_device_list_platform(list, i);
        cJSON *entry = tool_json_append(platforms);
        cJSON_AddNumberToObject(entry, "index", i);
        tool_json_add_known(entry, "name", platform->name);
        tool_json_add_known(entry, "version", platform->version);
        tool_json_add_known(entry, "problem", platform->problem);
    }
    tool_json_add_known(results, "advice", system->advice);
    return results;
}

static void count_cell(tool_table *table, uint64_t count) {
    if (count)
        tool_table_cell(table, "%llu", (unsigned long long)count);
    else
        tool_table_cell(table, "unknown");
}

static void device_row(tool_table *table, const cleat_device_info *device, bool chosen) {
    bool integrated_gpu = device->type == CLEAT_DEVICE_GPU && device->integrated;
    tool_table_cell(table, "%s%d", chosen ? "* " : "", device->index);
    tool_table_cell(table, "%s", or_unknown(device->name));
    tool_table_cell(table, "%s%s", integrated_gpu ? "integrated " : "",
                    tool_device_type_name(device->type));
    count_cell(table, device->compute_units);
    count_cell(table, device->max_work_group_size);
    tool_table_cell(table, "%s",
                    device->global_memory ? tool_bytes_text(device->global_memory).text
                                          : "unknown");
    tool_table_cell(table, "%s", or_unknown(device->family));
    tool_table_cell(table, "%s", or_unknown(device->driver_version));
}

static void print_platform(const cleat_device_list *list, int index, int chosen) {
    const cleat_platform_info *platform = cleat_device_list_platform(list, index);
    tool_print("Platform %d: %s (%s)\n", index, or_unknown(platform->name),
               *platform->version ? platform->version : "version unknown");
    tool_table table = {.columns = "rllrrrll", .indent = 2};
    tool_text problems = {0};
    if (platform->problem)
        tool_append(&problems, "  No device: %s\n", platform->problem);
    if (platform->device_count)
        tool_table_headings(&table, "index|device|type|units|work-group|memory|family|driver");
    for (int i = 0; i < cleat_device_list_system(list)->device_count; i++) {
        const cleat_device_info *device = cleat_device_list_device(list, i);
        if (device->platform != index)
            continue;
        device_row(&table, device, i == chosen);
        if (device->problem)
            tool_append(&problems, "  Device %d cannot be used: %s\n", i, device->problem);
    }
    tool_table_print(&table);
    tool_print("%s\n", tool_text_string(&problems));
    tool_text_free(&problems);
}

static tool_status report(const cleat_device_list *list, const char *selector) {
    const cleat_system_info *system = cleat_device_list_system(list);
    int chosen = -1;
    cleat_status selected = cleat_device_list_select(list, selector, &chosen);
    tool_text problem = {0};
    if (selected != CLEAT_OK)
        tool_append(&problem, "%s", cleat_last_error());

    for (int i = 0; i < system->platform_count; i++)
        print_platform(list, i, chosen);
    if (selected == CLEAT_OK)
        tool_print("* Cleat picks device %d. --device or CLEAT_DEVICE picks another.\n", chosen);
    if (system->state == CLEAT_OPENCL_READY && system->advice)
        tool_note("%s", system->advice);
    return tool_conclude(list_as_json(list, chosen), tool_status_of(selected), &problem);
}

tool_status devices_command(int argc, char **argv) {
    static const tool_syntax syntax = {
        .command = "cleat devices",
        .usage = "[options]",
        .description =
            "Lists every OpenCL platform and device, and marks the one that Cleat picks.",
    };
    tool_arguments arguments;
    TOOL_TRY(tool_parse(&syntax, argc, argv, &arguments));
    if (arguments.answered)
        return TOOL_OK;
    cleat_device_list *list = NULL;
    TOOL_TRY(tool_check(cleat_device_list_create(&list)));
    tool_status status = report(list, arguments.device);
    cleat_device_list_destroy(list);
    return status;
}
