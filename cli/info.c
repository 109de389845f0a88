// cleat info
#include "commands.h"
#include "model_report.h"

typedef const cleat_tensor_desc *tensor_getter(const cleat_model *model, int index);

static void report_tensors(const cleat_model *model, const char *title, tensor_getter *get,
                           cJSON *entries) {
    tool_table table = {.columns = "rlll", .indent = 2};
    for (int i = 0; get(model, i); i++) {
        const cleat_tensor_desc *tensor = get(model, i);
        model_add_tensor(entries, tensor);
        tool_table_cell(&table, "%d", i);
        tool_table_cell(&table, "%s", cleat_dtype_name(tensor->dtype));
        tool_table_cell(&table, "%s", tool_shape_text(&tensor->shape).text);
        tool_text name = {0};
        tool_append(&name, "%s", tensor->name ? tensor->name : "");
        if (tensor->quantisation.scale != 0)
            tool_append(&name, " (scale %g, zero point %d)", tensor->quantisation.scale,
                        tensor->quantisation.zero_point);
        tool_table_cell(&table, "%s", tool_text_string(&name));
        tool_text_free(&name);
    }
    tool_print("\n%s:\n", title);
    tool_table_print(&table);
}

// Gives each input that has open sizes a signature, and says whether there was one.
static bool report_open_sizes(const cleat_model *model, cJSON *inputs) {
    bool any = false;
    for (int i = 0; cleat_model_input(model, i); i++) {
        const cleat_shape *signature = cleat_model_input_signature(model, i);
        if (cleat_shape_elements(signature) >= 0)
            continue;
        any = true;
        cJSON_AddItemToObject(cJSON_GetArrayItem(inputs, i), "signature",
                              cJSON_CreateIntArray(signature->dims, signature->rank));
        tool_print("  Input %d is %s, where -1 takes any size.\n", i,
                   tool_shape_text(signature).text);
    }
    return any;
}

static void report_operators(const cleat_model *model, cJSON *counts) {
    tool_table table = {.columns = "rl", .indent = 2};
    for (int i = 0; i < cleat_model_describe(model)->operator_count; i++) {
        const cleat_model_operator_info *kind = cleat_model_operator(model, i);
        cJSON_AddNumberToObject(counts, kind->name, kind->count);
        tool_table_cell(&table, "%d", kind->count);
        tool_table_cell(&table, "%s", kind->name);
    }
    tool_print("\nOperators:\n");
    tool_table_print(&table);
}

// `memory` is NULL when it is unknown.
static void report_memory(const cleat_context *context, const cleat_memory_info *memory,
                          cJSON *results) {
    const cleat_memory_info known = memory ? *memory : CLEAT_MEMORY_INFO();
    const struct {
        const char *key, *title;
        uint64_t bytes;
    } rows[] = {
        {"weight_bytes", "weights", known.weights},
        {"scratch_bytes", "scratch", known.scratch},
        {"device_bytes", "weights and scratch", known.weights + known.scratch},
        {"input_output_bytes", "inputs and outputs", known.inputs_outputs},
        {"largest_buffer_bytes", "largest buffer", known.largest_buffer},
    };
    const char *device = context ? cleat_context_device(context)->name : NULL;
    const char *family = context ? cleat_context_family(context) : "generic";
    tool_json_add_string(results, "device", device);
    tool_json_add_string(results, "family", memory ? family : NULL);
    tool_table table = {.columns = "lr", .indent = 2};
    for (int i = 0; i < TOOL_COUNT(rows); i++) {
        cJSON_AddItemToObject(results, rows[i].key,
                              memory ? cJSON_CreateNumber((double)rows[i].bytes)
                                     : cJSON_CreateNull());
        if (memory) {
            tool_table_cell(&table, "%s", rows[i].title);
            tool_table_cell(&table, "%s", tool_bytes_text(rows[i].bytes).text);
        }
    }
    if (memory)
        tool_print("\nMemory on %s (family %s):\n", device ? device : "any device", family);
    else
        tool_print("\nMemory: unknown, since the model cannot run as it stands\n");
    tool_table_print(&table);
}

// A machine without a device gives a NULL context, unless the user named one.
static cleat_status open_any_context(const tool_arguments *arguments, cleat_context **context) {
    cleat_status status = cleat_context_create(
        &CLEAT_CONTEXT(.device = arguments->device, .precision = arguments->precision), context);
    if (status != CLEAT_ERROR_NO_DEVICE || tool_device_requested(arguments->device))
        return status;
    tool_note("there is no usable OpenCL device, so the memory is that of the generic kernels in "
              "f32. "
              "'cleat doctor' says what to install");
    return CLEAT_OK;
}

static tool_status plan_memory(const cleat_model *model, const tool_arguments *arguments,
                               cleat_context **context, cleat_memory_info *memory,
                               tool_text *problem, bool *shapes_refused) {
    cleat_graph *graph = NULL;
    cleat_status status = cleat_model_create_graph(model, NULL, &graph);
    *shapes_refused = status == CLEAT_ERROR_ARGUMENT;
    if (status == CLEAT_OK)
        status = open_any_context(arguments, context);
    if (status == CLEAT_OK)
        status = cleat_graph_memory(*context, graph, memory);
    if (status != CLEAT_OK)
        tool_append(problem, "%s", cleat_last_error());
    cleat_graph_destroy(graph);
    return tool_status_of(status);
}

static tool_status report(const cleat_model *model, const char *path,
                          const tool_arguments *arguments) {
    cJSON *results = cJSON_CreateObject();
    cJSON_AddStringToObject(results, "format", cleat_model_describe(model)->format);
    tool_print("Model: %s (%s)\n", path, cleat_model_describe(model)->format);
    cJSON *inputs = cJSON_AddArrayToObject(results, "inputs");
    report_tensors(model, "Inputs", cleat_model_input, inputs);
    bool open_sizes = report_open_sizes(model, inputs);
    report_tensors(model, "Outputs", cleat_model_output,
                   cJSON_AddArrayToObject(results, "outputs"));
    report_operators(model, cJSON_AddObjectToObject(results, "operators"));

    tool_text problem = {0};
    cleat_context *context = NULL;
    cleat_memory_info memory = CLEAT_MEMORY_INFO();
    tool_status status = model_list_unsupported(model, path, results, &problem);
    bool placeholders_do_not_fit = false;
    if (status == TOOL_OK) {
        status =
            plan_memory(model, arguments, &context, &memory, &problem, &placeholders_do_not_fit);
        placeholders_do_not_fit &= open_sizes;
        if (status == TOOL_UNSUPPORTED)
            cJSON_AddItemToArray(cJSON_GetObjectItem(results, "unsupported"),
                                 cJSON_CreateString(tool_text_string(&problem)));
    }
    report_memory(context, status == TOOL_OK ? &memory : NULL, results);
    if (placeholders_do_not_fit) {
        tool_note("the model needs larger inputs than its placeholder sizes, and its memory "
                  "depends on them");
        status = TOOL_OK;
    }
    cleat_context_destroy(context);
    return tool_conclude(results, status, &problem);
}

tool_status info_command(int argc, char **argv) {
    static const tool_syntax syntax = {
        .command = "cleat info",
        .usage = "MODEL [options]",
        .description = "Shows a model's inputs, outputs and operators, the device memory "
                       "it takes, and\nanything it needs that Cleat lacks. It works without a "
                       "device.",
        .max_operands = 1,
        .weights = TOOL_TAKES_WEIGHTS,
    };
    tool_arguments arguments;
    TOOL_TRY(tool_parse(&syntax, argc, argv, &arguments));
    if (arguments.answered)
        return TOOL_OK;
    cleat_model *model = NULL;
    TOOL_TRY(model_open_operand(&syntax, &arguments, &model));
    tool_status status = report(model, arguments.operands.items[0], &arguments);
    cleat_model_destroy(model);
    return status;
}
