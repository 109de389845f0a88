// One run, on a file for each input.
#include "model_report.h"
#include "outputs.h"
#include "profile.h"
#include "run_modes.h"

#include <stdlib.h>

// All that it owns. It starts as {0}.
typedef struct file_run {
    input_set inputs;
    destination place;
    double *layer_ms;
    cJSON *results;
} file_run;

static void report_times(const run_session *session, cJSON *results) {
    int repeat = session->request->repeat;
    tool_json_add_rounded(results, "first_run_ms", session->first_run_ms, SESSION_TIME_DIGITS);
    tool_json_add_rounded(results, "median_ms", session->median_ms, SESSION_TIME_DIGITS);
    cJSON_AddNumberToObject(results, "repeat", repeat);
    tool_print("Time: %.0f ms to load, %.2f ms for the first run", session->load_ms,
               session->first_run_ms);
    if (repeat > 1)
        tool_print(", then a median of %.2f ms over %d runs\n", session->median_ms, repeat);
    else
        tool_print(" (--repeat N times later ones)\n");
}

static void report(const run_session *session, const file_run *run) {
    session_report(session, run->results);
    report_times(session, run->results);
    cJSON *inputs = cJSON_AddArrayToObject(run->results, "inputs");
    for (int i = 0; i < run->inputs.count; i++)
        input_report(&run->inputs.items[i], i,
                     model_add_tensor(inputs, cleat_plan_input(session->plan, i)));
    outputs_describe(session->plan, run->results);
    outputs_print(session->plan, session->outputs);
    if (session->results.kind != RESULT_NONE)
        tool_print("\n");
    results_print(&session->results, run->results);
    if (run->layer_ms)
        profile_report(session->plan, run->layer_ms, run->results);
}

static tool_status run_once(run_session *session, file_run *run) {
    const run_request *request = session->request;
    const run_input *first = &run->inputs.items[0];
    TOOL_TRY(
        input_set_read(session->model, &request->input_paths, &request->pictures, &run->inputs));
    if (request->drawing_path && !first->is_picture)
        return tool_fail(TOOL_BAD_INPUT,
                         "--draw needs a picture to draw on: give one as the first --input");
    TOOL_TRY(session_shape(session, &run->inputs));
    TOOL_TRY(destination_of_one(request, &run->place));
    TOOL_TRY(session_compile(session));
    TOOL_TRY(session_execute(session, &run->inputs));
    TOOL_TRY(session_deliver(session, session->outputs, first, &run->place, run->results));
    if (request->profile) {
        run->layer_ms =
            tool_allocate((size_t)cleat_plan_layer_count(session->plan), sizeof(double));
        TOOL_TRY(
            profile_measure(session->context, session->plan, run->inputs.items, run->layer_ms));
    }
    report(session, run);
    return TOOL_OK;
}

tool_status run_files(run_session *session) {
    file_run run = {.results = cJSON_CreateObject()};
    tool_status status = run_once(session, &run);
    if (status == TOOL_OK)
        tool_print_json(run.results);
    else
        cJSON_Delete(run.results);
    input_set_free(&run.inputs);
    destination_free(&run.place);
    free(run.layer_ms);
    return status;
}
