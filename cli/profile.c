#include "profile.h"

#include <stdlib.h>
#include <string.h>

enum { NAME_WIDTH = 44, TIME_DIGITS = 5 };

tool_status profile_measure(cleat_context *context, cleat_plan *plan, const run_input *inputs,
                            double *milliseconds) {
    int input_count = cleat_plan_input_count(plan);
    int count = input_count + cleat_plan_output_count(plan);
    cleat_tensor **tensors = tool_allocate((size_t)count, sizeof(cleat_tensor *));
    cleat_status status = CLEAT_OK;
    for (int i = 0; i < count && status == CLEAT_OK; i++) {
        bool is_input = i < input_count;
        cleat_tensor_desc desc =
            is_input ? *cleat_plan_input(plan, i) : *cleat_plan_output(plan, i - input_count);
        desc.data = is_input ? inputs[i].array.data : NULL;
        status = cleat_tensor_create(context, &desc, &tensors[i]);
    }
    if (status == CLEAT_OK)
        status = cleat_plan_profile(plan, tensors, tensors + input_count, milliseconds);
    tool_status outcome = tool_check(status);
    for (int i = 0; i < count; i++)
        cleat_tensor_destroy(tensors[i]);
    free(tensors);
    return outcome;
}

// Converters join the names of everything they fuse, so a long name is cut to its end.
static void name_cell(tool_table *table, const char *name) {
    size_t length = strlen(name);
    const char *shown = length > NAME_WIDTH ? name + length - (NAME_WIDTH - 3) : name;
    while (shown > name && (*shown & 0xC0) == 0x80)
        shown++;
    tool_table_cell(table, "%s%s", shown > name ? "..." : "", shown);
}

static double ratio(double part, double whole) {
    return whole > 0 ? part / whole : 0;
}

void profile_report(const cleat_plan *plan, const double *milliseconds, cJSON *results) {
    int count = cleat_plan_layer_count(plan);
    double total = 0;
    for (int i = 0; i < count; i++)
        total += milliseconds[i];
    cJSON *entries = cJSON_AddArrayToObject(results, "layers");
    tool_table table = {.columns = "llllrrr", .indent = 2};
    tool_table_headings(&table, "layer|op|variant|output|ms|share|GFLOPS");
    for (int i = 0; i < count; i++) {
        const cleat_layer_info *layer = cleat_plan_layer(plan, i);
        const cleat_shape *shape = &layer->output_shape;
        double gflops = ratio(layer->flops, milliseconds[i] * 1e6);
        cJSON *entry = tool_json_append(entries);
        cJSON_AddStringToObject(entry, "name", layer->name);
        cJSON_AddStringToObject(entry, "op", layer->op);
        cJSON_AddStringToObject(entry, "variant", layer->variant);
        tool_json_add_rounded(entry, "ms", milliseconds[i], TIME_DIGITS);
        cJSON_AddItemToObject(entry, "shape", cJSON_CreateIntArray(shape->dims, shape->rank));
        tool_json_add_rounded(entry, "gflops", gflops, TIME_DIGITS);
        name_cell(&table, layer->name);
        tool_table_cell(&table, "%s", layer->op);
        tool_table_cell(&table, "%s", layer->variant);
        tool_table_cell(&table, "%s", tool_shape_text(shape).text);
        tool_table_cell(&table, "%.3f", milliseconds[i]);
        tool_table_cell(&table, "%.1f%%", 100 * ratio(milliseconds[i], total));
        tool_table_cell(&table, "%.1f", gflops);
    }
    tool_print("\n");
    tool_table_print(&table);
    tool_print("\nThe layers take %.3f ms in all, each timed by itself.\n", total);
}
