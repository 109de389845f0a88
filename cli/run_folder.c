// A run for each picture in a folder.
#include "model_report.h"
#include "outputs.h"
#include "picture_list.h"
#include "run_modes.h"

#include <stdlib.h>

typedef struct folder_run {
    picture_list pictures;
    double *times; // Of the pictures that ran.
    int done, failed;
} folder_run;

// All that does not depend on a picture fails here, once, and not for each of them.
static tool_status prepare(run_session *session, picture_list *pictures) {
    const run_request *request = session->request;
    TOOL_TRY(picture_list_read(request->input_paths.items[0], pictures));
    TOOL_TRY(session_check_takes_pictures(session, pictures->items[0].path.bytes));
    TOOL_TRY(destination_prepare_many(request, pictures->folder));
    if (input_is_sized_by_picture(session->model, 0))
        return tool_open_context(&request->common, &session->context);
    cleat_tensor_desc tensor;
    input_fit_picture(session->model, 0, 1, 1, &request->pictures, &tensor);
    TOOL_TRY(
        session_shape(session, &(input_set){{{"each picture", .array.shape = tensor.shape}}, 1}));
    return session_compile(session);
}

static tool_status run_picture(run_session *session, const listed_picture *item, input_set *inputs,
                               destination *place, cJSON *entry) {
    const run_request *request = session->request;
    const run_input *input = &inputs->items[0];
    TOOL_TRY(input_read(session->model, 0, item->path.bytes, &request->pictures, inputs->items));
    if (!input->is_picture)
        return tool_fail(TOOL_BAD_INPUT, "%s is an array with a picture's name: run it by itself",
                         input->path);
    cJSON_AddNumberToObject(entry, "width", input->width);
    cJSON_AddNumberToObject(entry, "height", input->height);
    TOOL_TRY(session_shape(session, inputs));
    TOOL_TRY(session_compile(session));
    TOOL_TRY(session_execute(session, inputs));
    tool_json_add_rounded(entry, "median_ms", session->median_ms, SESSION_TIME_DIGITS);
    outputs_describe(session->plan, entry);
    TOOL_TRY(destination_among_many(request, item->name.bytes, input->path, place));
    return session_deliver(session, session->outputs, input, place, entry);
}

static void add_result(run_session *session, folder_run *run, const listed_picture *item,
                       cJSON *entry) {
    input_set inputs = {.count = 1};
    destination place = {0};
    cJSON_AddStringToObject(entry, "file", item->path.bytes);
    if (run_picture(session, item, &inputs, &place, entry) == TOOL_OK) {
        run->times[run->done++] = session->median_ms;
        tool_hide_progress();
        tool_print("%s\n", item->path.bytes);
        if (session->results.kind == RESULT_NONE)
            outputs_print(session->plan, session->outputs);
        results_print(&session->results, entry);
        tool_print("\n");
    } else {
        run->failed++;
        cJSON_AddStringToObject(entry, "error", tool_last_failure());
    }
    input_set_free(&inputs);
    destination_free(&place);
}

static void report(const run_session *session, folder_run *run, cJSON *results) {
    const run_request *request = session->request;
    const cleat_input_range *range = input_range(session->model, 0, &request->pictures);
    session_report(session, results);
    cJSON_AddItemToObject(results, "range",
                          cJSON_CreateFloatArray((const float[]){range->low, range->high}, 2));
    cJSON_AddStringToObject(results, "range_source", range->source);
    cJSON_AddBoolToObject(results, "letterbox", request->pictures.letterbox);
    tool_print("Input: pictures %s, range %g,%g (%s)\n",
               request->pictures.letterbox ? "letterboxed" : "stretched", range->low, range->high,
               range->source);
    if (run->done == 0)
        return;
    double median = tool_median(run->times, run->done);
    tool_json_add_rounded(results, "median_ms", median, SESSION_TIME_DIGITS);
    tool_print("Time: %.0f ms to load, then a median of %.2f ms a picture\n", session->load_ms,
               median);
}

static tool_status run_all(run_session *session, folder_run *run) {
    int count = run->pictures.count;
    cJSON *results = cJSON_CreateObject(), *entries = cJSON_CreateArray();
    run->times = tool_allocate((size_t)count, sizeof *run->times);
    tool_hold_failures(true);
    for (int i = 0; i <= count; i++) {
        tool_show_progress((double)i / count, "%d of %d pictures", i, count);
        if (i < count)
            add_result(session, run, &run->pictures.items[i], tool_json_append(entries));
    }
    tool_hide_progress();
    tool_hold_failures(false);
    report(session, run, results);
    cJSON_AddItemToObject(results, "results", entries);
    if (run->failed)
        return tool_fail_with(results, TOOL_FAILED, "%d of the %d pictures failed", run->failed,
                              count);
    tool_print_json(results);
    return TOOL_OK;
}

tool_status run_folder(run_session *session) {
    folder_run run = {0};
    tool_status status = prepare(session, &run.pictures);
    if (status == TOOL_OK)
        status = run_all(session, &run);
    picture_list_free(&run.pictures);
    free(run.times);
    return status;
}
