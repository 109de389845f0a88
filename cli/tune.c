// cleat tune
#include "commands.h"
#include "input_set.h"
#include "model_report.h"

#include <signal.h>
#include <stdlib.h>

enum { ROUNDS = 15, TIME_DIGITS = 5 };

static volatile sig_atomic_t interrupted;

// A second Ctrl-C ends the program at once.
static void note_interrupt(int number) {
    interrupted = 1;
    signal(number, SIG_DFL);
}

typedef struct tune_state {
    tool_list input_paths;
    input_set inputs;
    cleat_model *model;
    cleat_graph *graph;
    cleat_context *context;
    cleat_plan *plans[2]; // Before and after.
    int seconds;
} tune_state;

static bool show_progress(const cleat_tune_progress *progress, void *user) {
    const tune_state *state = user;
    double share = progress->seconds < state->seconds ? progress->seconds / state->seconds : 1;
    tool_show_progress(share, "%3.0f s, %d trials, %d of %d layers faster", progress->seconds,
                       progress->trial_count, progress->improved_count, progress->layer_count);
    return !interrupted;
}

// The two plans take turns on inputs of zeros. After a round to warm up and one that counts, they
// stop at a tenth of the search's time.
static cleat_status time_plans(const tune_state *state, double medians[2]) {
    int inputs = cleat_plan_input_count(state->plans[0]);
    int count = inputs + cleat_plan_output_count(state->plans[0]);
    void **arrays = tool_allocate((size_t)count, sizeof *arrays);
    for (int i = 0; i < count; i++) {
        const cleat_tensor_desc *desc = i < inputs ? cleat_plan_input(state->plans[0], i)
                                                   : cleat_plan_output(state->plans[0], i - inputs);
        arrays[i] = host_array_create(desc->dtype, &desc->shape).data;
    }
    double times[2][ROUNDS + 1], end = tool_milliseconds() + 100.0 * state->seconds;
    cleat_status status = CLEAT_OK;
    int round = 0;
    for (; round <= ROUNDS && (round < 2 || tool_milliseconds() < end); round++) {
        for (int side = 0; side < 2 && status == CLEAT_OK; side++) {
            double start = tool_milliseconds();
            status = cleat_plan_run_host(state->plans[side], (const void *const *)arrays,
                                         arrays + inputs);
            times[side][round] = tool_milliseconds() - start;
        }
    }
    for (int side = 0; side < 2 && status == CLEAT_OK; side++)
        medians[side] = tool_median(times[side] + 1, round - 1);
    for (int i = 0; i < count; i++)
        free(arrays[i]);
    free(arrays);
    return status;
}

static void report(const tune_state *state, const cleat_tune_progress *found) {
    const char *device = cleat_context_device(state->context)->name;
    const char *file = cleat_context_tuning_file(state->context);
    cJSON *results = cJSON_CreateObject();
    cJSON_AddStringToObject(results, "device", device);
    cJSON_AddStringToObject(results, "family", cleat_context_family(state->context));
    cJSON_AddStringToObject(results, "precision",
                            tool_precision_name(cleat_context_precision(state->context)));
    cJSON_AddStringToObject(results, "file", file);
    tool_json_add_rounded(results, "seconds", found->seconds, TIME_DIGITS);
    cJSON_AddNumberToObject(results, "layers", found->layer_count);
    cJSON_AddNumberToObject(results, "improved", found->improved_count);
    cJSON_AddNumberToObject(results, "trials", found->trial_count);
    cJSON_AddNumberToObject(results, "rejected", found->rejected_count);
    cJSON_AddBoolToObject(results, "complete", found->complete);
    cJSON_AddBoolToObject(results, "interrupted", interrupted);
    tool_print("On %s, %d trials in %.0f s made %d of %d kinds of layer faster.\n", device,
               found->trial_count, found->seconds, found->improved_count, found->layer_count);
    if (found->improved_count)
        tool_print("The choices are in %s, and every later run uses them.\n", file);
    double medians[2];
    if (state->plans[1] && time_plans(state, medians) == CLEAT_OK) {
        tool_json_add_rounded(results, "before_ms", medians[0], TIME_DIGITS);
        tool_json_add_rounded(results, "after_ms", medians[1], TIME_DIGITS);
        tool_print("The model took %.2f ms, and now takes %.2f ms.\n", medians[0], medians[1]);
    }
    if (!found->complete)
        tool_print("More is left to try: a longer --seconds may find more.\n");
    tool_print_json(results);
}

static tool_status create_graph(tune_state *state) {
    if (state->input_paths.count)
        TOOL_TRY(input_set_read(state->model, &state->input_paths, &(picture_options){0},
                                &state->inputs));
    for (int i = 0; !state->inputs.count && cleat_model_input(state->model, i); i++)
        if (cleat_shape_elements(cleat_model_input_signature(state->model, i)) < 0)
            tool_note("input %d has open sizes, and is tuned as %s: for others, give an --input of "
                      "that shape",
                      i, tool_shape_text(&cleat_model_input(state->model, i)->shape).text);
    return input_set_create_graph(state->model, &state->inputs, &state->graph);
}

static tool_status tune(const tool_syntax *syntax, const tool_arguments *arguments,
                        tune_state *state) {
    TOOL_TRY(model_open_operand(syntax, arguments, &state->model));
    TOOL_TRY(model_check_supported(state->model, arguments->operands.items[0]));
    TOOL_TRY(create_graph(state));
    TOOL_TRY(tool_open_context(arguments, &state->context));
    if (!*cleat_context_tuning_file(state->context))
        return tool_fail(TOOL_BAD_INPUT, "there is no cache folder to keep the results in: set "
                                         "CLEAT_TUNING_FILE or CLEAT_CACHE_DIR");
    TOOL_TRY(tool_check(cleat_graph_compile(state->context, state->graph, &state->plans[0])));

    signal(SIGINT, note_interrupt);
    cleat_tune_progress found = CLEAT_TUNE_PROGRESS();
    cleat_tune_desc desc =
        CLEAT_TUNE(.seconds = state->seconds, .callback = show_progress, .user = state);
    cleat_status status = cleat_graph_tune(state->context, state->graph, &desc, &found);
    tool_hide_progress();
    TOOL_TRY(tool_check(status));
    if (found.improved_count && !interrupted)
        TOOL_TRY(tool_check(cleat_graph_compile(state->context, state->graph, &state->plans[1])));
    report(state, &found);
    return TOOL_OK;
}

tool_status tune_command(int argc, char **argv) {
    tune_state state = {.seconds = CLEAT_TUNE_DEFAULT_SECONDS};
    char seconds_help[64];
    snprintf(seconds_help, sizeof seconds_help, "how long to search (default: %d)", state.seconds);
    const tool_option options[] = {
        {"--seconds", "N", seconds_help, .count = &state.seconds},
        {"--input", "FILE", "tune for the shape of this input, as run would; once for each",
         .list = &state.input_paths},
    };
    const tool_syntax syntax = {
        .command = "cleat tune",
        .usage = "MODEL [options]",
        .description =
            "Times other ways to run a model's layers on this device, and keeps the fastest for "
            "all\nlater runs. Ctrl-C ends the search and keeps what it has found.",
        .options = options,
        .option_count = TOOL_COUNT(options),
        .max_operands = 1,
        .weights = TOOL_NEEDS_WEIGHTS,
    };
    tool_arguments arguments;
    TOOL_TRY(tool_parse(&syntax, argc, argv, &arguments));
    if (arguments.answered)
        return TOOL_OK;
    tool_status status = tune(&syntax, &arguments, &state);
    cleat_plan_destroy(state.plans[0]);
    cleat_plan_destroy(state.plans[1]);
    cleat_context_destroy(state.context);
    cleat_graph_destroy(state.graph);
    cleat_model_destroy(state.model);
    input_set_free(&state.inputs);
    return status;
}
