// cleat run
#include "commands.h"
#include "input_set.h"
#include "model_report.h"
#include "outputs.h"
#include "profile.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { TIME_DIGITS = 5 };

typedef struct run_request {
    tool_arguments common;
    tool_list input_paths;
    const char *output_folder;
    const char *labels_path;
    picture_options pictures;
    int repeat;
    bool profile;
} run_request;

// All that a run owns. It starts as {0}, and run_state_free takes it at any stage.
typedef struct run_state {
    cleat_model *model;
    cleat_graph *graph;
    cleat_context *context;
    cleat_plan *plan;
    label_list labels;
    input_set inputs;
    host_array *outputs;
    int output_count;
    double load_ms, first_run_ms, median_ms;
    double *layer_ms;
} run_state;

static void run_state_free(run_state *run) {
    input_set_free(&run->inputs);
    for (int i = 0; i < run->output_count; i++)
        free(run->outputs[i].data);
    free(run->outputs);
    free(run->layer_ms);
    labels_free(&run->labels);
    cleat_plan_destroy(run->plan);
    cleat_context_destroy(run->context);
    cleat_graph_destroy(run->graph);
    cleat_model_destroy(run->model);
}

// Every file is checked before the compiler starts, since that may take seconds.
static tool_status load(const tool_syntax *syntax, const run_request *request, run_state *run) {
    double start = tool_milliseconds();
    TOOL_TRY(model_open_operand(syntax, &request->common, &run->model));
    TOOL_TRY(model_check_supported(run->model, request->common.operands.items[0]));
    run->load_ms = tool_milliseconds() - start;

    TOOL_TRY(input_set_read(run->model, &request->input_paths, &request->pictures, &run->inputs));
    if (request->labels_path)
        TOOL_TRY(labels_read(request->labels_path, &run->labels));

    start = tool_milliseconds();
    TOOL_TRY(input_set_create_graph(run->model, &run->inputs, &run->graph));
    TOOL_TRY(tool_open_context(&request->common, &run->context));
    if (request->output_folder && !file_prepare_folder(request->output_folder))
        return tool_fail(TOOL_BAD_INPUT, "cannot write in the --output folder %s: %s",
                         request->output_folder, strerror(errno));
    TOOL_TRY(tool_check(cleat_graph_compile(run->context, run->graph, &run->plan)));
    run->load_ms += tool_milliseconds() - start;
    return TOOL_OK;
}

// The first run also allocates, and some drivers finish compiling in it. So it counts only when it
// is the one run that was asked for. Each run starts from the model's first state.
static tool_status execute(run_state *run, int repeat) {
    run->output_count = cleat_plan_output_count(run->plan);
    run->outputs = tool_allocate((size_t)run->output_count, sizeof *run->outputs);
    void **outputs = tool_allocate((size_t)run->output_count, sizeof *outputs);
    for (int i = 0; i < run->output_count; i++) {
        const cleat_tensor_desc *output = cleat_plan_output(run->plan, i);
        run->outputs[i] = host_array_create(output->dtype, &output->shape);
        outputs[i] = run->outputs[i].data;
    }
    const void *inputs[TOOL_LIST_SIZE];
    for (int i = 0; i < run->inputs.count; i++)
        inputs[i] = run->inputs.items[i].array.data;

    int uncounted = repeat > 1;
    double *times = tool_allocate((size_t)repeat + 1, sizeof *times);
    cleat_status status = CLEAT_OK;
    for (int i = 0; i < uncounted + repeat && status == CLEAT_OK; i++) {
        status = cleat_plan_reset(run->plan);
        double start = tool_milliseconds();
        if (status == CLEAT_OK)
            status = cleat_plan_run_host(run->plan, inputs, outputs);
        times[i] = tool_milliseconds() - start;
    }
    run->first_run_ms = times[0];
    run->median_ms = tool_median(times + uncounted, repeat);
    free(times);
    free(outputs);
    return tool_check(status);
}

static void report_times(const run_request *request, const run_state *run, cJSON *results) {
    tool_json_add_rounded(results, "load_ms", run->load_ms, TIME_DIGITS);
    tool_json_add_rounded(results, "first_run_ms", run->first_run_ms, TIME_DIGITS);
    tool_json_add_rounded(results, "median_ms", run->median_ms, TIME_DIGITS);
    cJSON_AddNumberToObject(results, "repeat", request->repeat);
    tool_print("Time: %.0f ms to load, %.2f ms for the first run", run->load_ms, run->first_run_ms);
    if (request->repeat > 1)
        tool_print(", then a median of %.2f ms over %d runs\n", run->median_ms, request->repeat);
    else
        tool_print(" (--repeat N times later ones)\n");
}

static void report(const run_request *request, run_state *run) {
    const char *device = cleat_context_device(run->context)->name;
    const char *family = cleat_context_family(run->context);
    const char *precision = tool_precision_name(request->common.precision);
    cJSON *results = cJSON_CreateObject();
    cJSON_AddStringToObject(results, "device", device);
    cJSON_AddStringToObject(results, "family", family);
    cJSON_AddStringToObject(results, "precision", precision);
    tool_print("Device: %s (family %s, %s)\n", device, family, precision);
    report_times(request, run, results);
    cJSON *inputs = cJSON_AddArrayToObject(results, "inputs");
    for (int i = 0; i < run->inputs.count; i++)
        input_report(&run->inputs.items[i], i,
                     model_add_tensor(inputs, cleat_plan_input(run->plan, i)));
    outputs_report(run->plan, run->outputs, &run->labels, results);
    if (request->profile)
        profile_report(run->plan, run->layer_ms, results);
    tool_print_json(results);
}

static tool_status run_model(const tool_syntax *syntax, const run_request *request,
                             run_state *run) {
    TOOL_TRY(load(syntax, request, run));
    TOOL_TRY(execute(run, request->repeat));
    if (request->output_folder)
        TOOL_TRY(outputs_save(run->plan, run->outputs, request->output_folder));
    if (request->profile) {
        run->layer_ms = tool_allocate((size_t)cleat_plan_layer_count(run->plan), sizeof(double));
        TOOL_TRY(profile_measure(run->context, run->plan, run->inputs.items, run->layer_ms));
    }
    report(request, run);
    return TOOL_OK;
}

tool_status run_command(int argc, char **argv) {
    run_request request = {.repeat = 1};
    const char *range = NULL;
    const tool_option options[] = {
        {"--input", "FILE", "a .npy, PNG, JPEG or BMP file; once for each input, in order",
         .list = &request.input_paths},
        {"--output", "DIR", "write the outputs there as 0.npy, 1.npy, ...",
         .string = &request.output_folder},
        {"--labels", "FILE", "the names of a classifier's classes, one on each line",
         .string = &request.labels_path},
        {"--range", "LO,HI", "a picture's black and white (default: the model's, else -1,1)",
         .string = &range},
        {"--letterbox", NULL, "keep a picture's proportions, and fill the rest with grey",
         .flag = &request.pictures.letterbox},
        {"--repeat", "N", "report the median time of N runs that follow the first",
         .count = &request.repeat},
        {"--profile", NULL, "time each layer", .flag = &request.profile},
        {.name = "--draw"},
        {.name = "--threshold"},
    };
    const tool_syntax syntax = {
        .command = "cleat run",
        .usage = "MODEL --input FILE [options]",
        .description = "Runs a .tflite model. For a classifier it shows the five best classes.",
        .options = options,
        .option_count = TOOL_COUNT(options),
        .max_operands = 1,
        .weights = TOOL_NEEDS_WEIGHTS,
    };
    TOOL_TRY(tool_parse(&syntax, argc, argv, &request.common));
    if (request.common.answered)
        return TOOL_OK;
    if (range)
        TOOL_TRY(input_parse_range(range, &request.pictures.range));
    run_state run = {0};
    tool_status status = run_model(&syntax, &request, &run);
    run_state_free(&run);
    return status;
}
