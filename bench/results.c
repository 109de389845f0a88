#include "results.h"

#include <math.h>

enum { DIGITS = 5 };

static double rate_of(const suite_results *measured, const result *row) {
    return (measured->memory_bound ? row->bytes : row->flops) / row->cleat.ms * 1e-6;
}

// How many times as fast as the peer Cleat is, or 0 unless both ran and both were right.
static double ratio_of(const result *row) {
    bool comparable = row->peer.runs && row->peer.check.correct && row->cleat.check.correct;
    return comparable ? row->peer.ms / row->cleat.ms : 0;
}

typedef struct summary {
    int compared;
    double geometric_mean;
    const result *worst; // NULL if nothing was compared.
} summary;

static summary summarise(const suite_results *measured) {
    summary all = {0};
    double logarithms = 0;
    for (const result *row = measured->rows; row < measured->rows + measured->count; row++) {
        if (ratio_of(row) == 0)
            continue;
        logarithms += log(ratio_of(row));
        all.geometric_mean = exp(logarithms / ++all.compared);
        if (!all.worst || ratio_of(row) < ratio_of(all.worst))
            all.worst = row;
    }
    return all;
}

static void add_timing(cJSON *object, const char *how_key, const timing *timed) {
    cJSON_AddStringToObject(object, how_key, timed->how.text);
    tool_json_add_rounded(object, "ms", timed->ms, DIGITS);
    cJSON_AddNumberToObject(object, "runs", timed->runs);
    tool_json_add_rounded(object, "max_error", timed->check.max_error, DIGITS);
    cJSON_AddBoolToObject(object, "correct", timed->check.correct);
}

static void add_row(cJSON *object, const suite_results *measured, const result *row) {
    cJSON_AddStringToObject(object, "name", row->name);
    cJSON_AddStringToObject(object, "suite", measured->name);
    cJSON_AddStringToObject(object, "shape", row->shape.text);
    add_timing(object, "variant", &row->cleat);
    cJSON_AddStringToObject(object, "checked_against", measured->checked_against);
    tool_json_add_rounded(object, measured->memory_bound ? "gigabytes_per_second" : "gflops",
                          rate_of(measured, row), DIGITS);
    tool_json_add_rounded(object, "share_of_peak", rate_of(measured, row) / measured->peak, DIGITS);
    cJSON *peers = cJSON_AddArrayToObject(object, "peers");
    if (!row->peer.runs)
        return;
    cJSON *peer = tool_json_append(peers);
    cJSON_AddStringToObject(peer, "name", "clblast");
    add_timing(peer, "method", &row->peer);
    tool_json_add_rounded(peer, "first_call_ms", row->peer_first_ms, DIGITS);
    if (ratio_of(row) > 0)
        tool_json_add_rounded(peer, "ratio", ratio_of(row), DIGITS);
}

static void add_summary(cJSON *object, const suite_results *measured, summary all) {
    cJSON_AddStringToObject(object, "name", measured->name);
    tool_json_add_rounded(object,
                          measured->memory_bound ? "peak_gigabytes_per_second" : "peak_gflops",
                          measured->peak, DIGITS);
    cJSON_AddNumberToObject(object, "shapes", measured->count);
    cJSON_AddNumberToObject(object, "compared", all.compared);
    if (!all.worst)
        return;
    tool_json_add_rounded(object, "geometric_mean_ratio", all.geometric_mean, DIGITS);
    tool_json_add_rounded(object, "worst_ratio", ratio_of(all.worst), DIGITS);
    cJSON_AddStringToObject(object, "worst_name", all.worst->name);
}

static void add_peer_cells(tool_table *table, const result *row) {
    if (!row->peer.runs) {
        tool_table_headings(table, "-|-|-");
        return;
    }
    tool_table_cell(table, "%s", row->peer.how.text);
    tool_table_cell(table, "%.3f%s", row->peer.ms, row->peer.check.correct ? "" : " WRONG");
    if (ratio_of(row) > 0)
        tool_table_cell(table, "%.2f", ratio_of(row));
    else
        tool_table_cell(table, "-");
}

static void print_table(const suite_results *measured, const char *unit) {
    bool with_peer = false;
    for (int i = 0; i < measured->count; i++)
        with_peer |= measured->rows[i].peer.runs > 0;
    tool_table table = {.columns = with_peer ? "lllrrrrlrr" : "lllrrrr"};
    tool_table_headings(&table, "name|shape|variant|ms");
    tool_table_cell(&table, "%s", unit);
    tool_table_headings(&table, with_peer ? "of peak|error|CLBlast|ms|ratio" : "of peak|error");
    for (const result *row = measured->rows; row < measured->rows + measured->count; row++) {
        tool_table_cell(&table, "%s", row->name);
        tool_table_cell(&table, "%s", row->shape.text);
        tool_table_cell(&table, "%s", row->cleat.how.text);
        tool_table_cell(&table, "%.3f", row->cleat.ms);
        tool_table_cell(&table, "%.1f", rate_of(measured, row));
        tool_table_cell(&table, "%.0f%%", 100 * rate_of(measured, row) / measured->peak);
        tool_table_cell(&table, "%s%.0e", row->cleat.check.correct ? "" : "WRONG ",
                        row->cleat.check.max_error);
        if (with_peer)
            add_peer_cells(&table, row);
    }
    tool_table_print(&table);
}

static void print_suite(const suite_results *measured, summary all) {
    const char *unit = measured->memory_bound ? "GB/s" : "GFLOPS";
    tool_print("\n%s: the measured peak is %.1f %s, and errors are against %s\n", measured->name,
               measured->peak, unit, measured->checked_against);
    print_table(measured, unit);
    if (all.worst)
        tool_print(
            "CLBlast's time over Cleat's, on %d of %d shapes: geometric mean %.2f, worst %.2f "
            "(%s)\n",
            all.compared, measured->count, all.geometric_mean, ratio_of(all.worst),
            all.worst->name);
}

cJSON *results_create(const cleat_context *context) {
    const char *device = cleat_context_device(context)->name;
    cJSON *results = cJSON_CreateObject();
    cJSON_AddStringToObject(results, "device", device);
    cJSON_AddStringToObject(results, "family", cleat_context_family(context));
    cJSON_AddArrayToObject(results, "results");
    cJSON_AddArrayToObject(results, "suites");
    tool_print("%s, with the kernels of family %s\n", device, cleat_context_family(context));
    return results;
}

void results_add(cJSON *results, const suite_results *measured) {
    summary all = summarise(measured);
    for (int i = 0; i < measured->count; i++)
        add_row(tool_json_append(cJSON_GetObjectItem(results, "results")), measured,
                &measured->rows[i]);
    add_summary(tool_json_append(cJSON_GetObjectItem(results, "suites")), measured, all);
    print_suite(measured, all);
}

void results_add_failure(cJSON *results, const char *name, const char *message) {
    cJSON *entry = tool_json_append(cJSON_GetObjectItem(results, "suites"));
    cJSON_AddStringToObject(entry, "name", name);
    cJSON_AddStringToObject(entry, "error", message);
}

tool_status results_finish(cJSON *results) {
    tool_text wrong = {0};
    for (cJSON *row = cJSON_GetObjectItem(results, "results")->child; row; row = row->next)
        if (!cJSON_IsTrue(cJSON_GetObjectItem(row, "correct")))
            tool_append(&wrong, "%s\"%s\"", wrong.length ? ", " : "Cleat's result is wrong for ",
                        cJSON_GetStringValue(cJSON_GetObjectItem(row, "name")));
    if (wrong.length)
        tool_append(&wrong,
                    ". A kernel or the driver is at fault: try --variant generic, and report it");
    return tool_conclude(results, wrong.length ? TOOL_FAILED : TOOL_OK, &wrong);
}
