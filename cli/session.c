#include "session.h"

#include "model_report.h"
#include "outputs.h"

#include <stdlib.h>

tool_status session_open(run_session *session, const run_request *request) {
    *session = (run_session){.request = request};
    double start = tool_milliseconds();
    TOOL_TRY(model_open_operand(request->syntax, &request->common, &session->model));
    TOOL_TRY(model_check_supported(session->model, request->common.operands.items[0]));
    session->load_ms = tool_milliseconds() - start;
    return results_open(&session->results, request, session->model);
}

void session_close(run_session *session) {
    results_close(&session->results);
    outputs_free(session->outputs);
    cleat_plan_destroy(session->plan);
    cleat_context_destroy(session->context);
    cleat_graph_destroy(session->graph);
    cleat_model_destroy(session->model);
}

tool_status session_check_takes_pictures(const run_session *session, const char *source) {
    int count = cleat_model_describe(session->model)->input_count;
    if (count != 1)
        return tool_fail(TOOL_BAD_INPUT,
                         "the model has %d inputs, and a folder or frames fill only one: give "
                         "--input FILE once for each",
                         count);
    TOOL_TRY(input_check_takes_picture(session->model, 0, source));
    input_set_note_fourth_channel(session->model, 0);
    return TOOL_OK;
}

tool_status session_shape(run_session *session, const input_set *inputs) {
    if (session->plan && input_set_fits(inputs, session->plan))
        return TOOL_OK;
    double start = tool_milliseconds();
    TOOL_TRY(input_set_create_graph(session->model, inputs, &session->graph));
    if (!session->context)
        TOOL_TRY(tool_open_context(&session->request->common, &session->context));
    session->load_ms += tool_milliseconds() - start;
    return TOOL_OK;
}

// The old plan outlives the making of the new, which shares its weights.
tool_status session_compile(run_session *session) {
    if (!session->graph)
        return TOOL_OK;
    double start = tool_milliseconds();
    cleat_plan *plan = NULL;
    tool_status status = tool_check(cleat_graph_compile(session->context, session->graph, &plan));
    cleat_graph_destroy(session->graph);
    session->graph = NULL;
    if (status == TOOL_OK)
        status = results_use_plan(&session->results, plan);
    if (status != TOOL_OK) {
        cleat_plan_destroy(plan);
        return status;
    }
    cleat_plan_destroy(session->plan);
    outputs_free(session->outputs);
    session->plan = plan;
    session->outputs = outputs_create(plan);
    session->load_ms += tool_milliseconds() - start;
    return TOOL_OK;
}

// The first run also allocates, and some drivers finish compiling in it. So it counts only when it
// is the one run that was asked for. Each run starts from the model's first state.
tool_status session_execute(run_session *session, const input_set *inputs) {
    const void *arrays[TOOL_LIST_SIZE];
    for (int i = 0; i < inputs->count; i++)
        arrays[i] = inputs->items[i].array.data;
    int repeat = session->request->repeat, uncounted = repeat > 1;
    double *times = tool_allocate((size_t)repeat + 1, sizeof *times);
    cleat_status status = CLEAT_OK;
    for (int i = 0; i < uncounted + repeat && status == CLEAT_OK; i++) {
        status = cleat_plan_reset(session->plan);
        double start = tool_milliseconds();
        if (status == CLEAT_OK)
            status = cleat_plan_run_host(session->plan, arrays, session->outputs);
        times[i] = tool_milliseconds() - start;
    }
    session->first_run_ms = times[0];
    session->median_ms = tool_median(times + uncounted, repeat);
    free(times);
    return tool_check(status);
}

tool_status session_deliver(run_session *session, void *const *outputs, const run_input *input,
                            const destination *place, cJSON *entry) {
    if (place->folder.bytes) {
        TOOL_TRY(outputs_save(session->plan, outputs, place->folder.bytes));
        cJSON_AddStringToObject(entry, "output", place->folder.bytes);
    }
    return results_add(&session->results, outputs, input, place->drawing.bytes, entry);
}

void session_report(const run_session *session, cJSON *results) {
    const char *device = cleat_context_device(session->context)->name;
    const char *family = cleat_context_family(session->context);
    const char *precision = tool_precision_name(cleat_context_precision(session->context));
    cJSON_AddStringToObject(results, "device", device);
    cJSON_AddStringToObject(results, "family", family);
    cJSON_AddStringToObject(results, "precision", precision);
    tool_json_add_rounded(results, "load_ms", session->load_ms, SESSION_TIME_DIGITS);
    tool_print("Device: %s (family %s, %s)\n", device, family, precision);
}
