// cleat-bench: reads the command line, and runs the suites or the model that it names.
#include "clblast_tuning.h"
#include "model.h"
#include "report_file.h"

#include <stdlib.h>
#include <string.h>

static const suite *const suites[] = {&gemm_suite, &conv_suite, &pool_suite, &activation_suite};

#define DEFAULT_REPORT "cleat-report.json"

static const char description[] =
    "Times Cleat's operators on shapes from real networks, beside CLBlast if it is installed,\n"
    "and checks every result. With no suite it runs all four. The forms of --shape:\n"
    "  gemm        M,N,K[,nn|nt|tn|tt]                  t: that matrix is stored transposed\n"
    "  conv        N,H,W,CIN,COUT,WINDOW,STRIDE,GROUPS  SAME padding\n"
    "  pool        N,H,W,C,WINDOW,STRIDE[,max|average]  SAME padding\n"
    "  activation  ROWS,COLUMNS[,OPERATION]             relu, gelu, softmax, add, ...";

typedef struct request {
    tool_arguments arguments;
    const char *shape;
    bool no_peers, report;
    tool_list clblast_files;
    bench_settings settings;

    const suite *only;  // NULL for all, or for a model.
    workload custom[2]; // The table that --shape makes.
    const char *model_path;
    cleat_model *model;
    const char *report_path; // NULL without --report.
    cJSON *clblast_tuning;   // NULL without --clblast-tuning.
} request;

static tool_status parse(int argc, char **argv, request *asked) {
    const tool_option options[] = {
        {"--shape", "NUMBERS", "time this shape, and not the suite's own", .string = &asked->shape},
        {"--quick", NULL, "fewer shapes and fewer runs", .flag = &asked->settings.quick},
        {"--variant", "NAME", "prefer this kernel variant, as generic or register_tile",
         .string = &asked->settings.variant},
        {"--no-peers", NULL, "time Cleat alone", .flag = &asked->no_peers},
        {"--clblast-tuning", "FILE", "give CLBlast the best parameters in a file from its tuners",
         .list = &asked->clblast_files},
        {"--report", NULL,
         "run all suites, and write FILE (default: " DEFAULT_REPORT ") to send in",
         .flag = &asked->report},
    };
    const tool_syntax syntax = {
        .command = "cleat-bench",
        .usage = "[gemm | conv | pool | activation | model MODEL | --report [FILE]] [options]",
        .description = description,
        .options = options,
        .option_count = TOOL_COUNT(options),
        .max_operands = 2,
        .weights = TOOL_NEEDS_WEIGHTS,
    };
    return tool_parse(&syntax, argc, argv, &asked->arguments);
}

static tool_status find_suite(const char *name, const suite **found) {
    tool_list names = {.items = {"model"}, .count = 1};
    for (int i = 0; i < TOOL_COUNT(suites); i++) {
        names.items[names.count++] = suites[i]->name;
        if (strcmp(name, suites[i]->name) == 0)
            *found = suites[i];
    }
    return *found ? TOOL_OK : tool_fail_unknown("cleat-bench", "suite", name, &names);
}

static tool_status choose_report(request *asked) {
    const tool_list *operands = &asked->arguments.operands;
    asked->report_path = operands->count ? operands->items[0] : DEFAULT_REPORT;
    bool names_suite = strcmp(asked->report_path, "model") == 0;
    for (int i = 0; i < TOOL_COUNT(suites); i++)
        names_suite |= strcmp(asked->report_path, suites[i]->name) == 0;
    if (names_suite || operands->count > 1 || asked->shape)
        return tool_fail(TOOL_BAD_INPUT,
                         "--report runs every suite, and takes no suite or --shape: "
                         "cleat-bench --report [FILE]");
    return report_file_check(asked->report_path);
}

// Finds every fault of usage or of the model's file, and needs no device for it.
static tool_status choose_work(request *asked) {
    const tool_list *operands = &asked->arguments.operands;
    if (asked->report) {
        TOOL_TRY(choose_report(asked));
    } else if (operands->count > 0 && strcmp(operands->items[0], "model") == 0) {
        if (operands->count < 2)
            return tool_fail(TOOL_BAD_INPUT, "model needs a file: cleat-bench model MODEL");
        asked->model_path = operands->items[1];
    } else if (operands->count > 0) {
        TOOL_TRY(find_suite(operands->items[0], &asked->only));
        if (operands->count > 1)
            return tool_fail(TOOL_BAD_INPUT,
                             "unexpected argument '%s': name one suite, or none for all",
                             operands->items[1]);
    }
    if (asked->arguments.precision != CLEAT_PRECISION_F32 && !asked->model_path)
        return tool_fail(TOOL_UNSUPPORTED, "the operator suites measure f32 only: use --precision "
                                           "f16 with cleat-bench model MODEL");
    if (asked->shape && !asked->only)
        return tool_fail(TOOL_BAD_INPUT, "--shape needs one of the suites gemm, conv, pool and "
                                         "activation, as in: cleat-bench gemm --shape 64,64,64");
    if (asked->shape)
        return suite_parse_shape(asked->only, asked->shape, &asked->custom[0]);
    if (asked->model_path)
        return tool_open_model(asked->model_path, &asked->arguments, TOOL_NEEDS_WEIGHTS,
                               &asked->model);
    return TOOL_OK;
}

// Each of the two peaks is measured once, when a suite first needs it.
static tool_status find_peak(cleat_context *context, double peaks[2], suite_results *measured) {
    double *peak = &peaks[measured->memory_bound];
    if (*peak == 0) {
        tool_note("measuring the device's peak %s", measured->memory_bound ? "GB/s" : "GFLOPS");
        TOOL_TRY(tool_check(cleat_context_measure_peak(
            context, measured->memory_bound ? NULL : peak, measured->memory_bound ? peak : NULL)));
    }
    measured->peak = *peak;
    return TOOL_OK;
}

static tool_status run_suite(const request *asked, const suite *kind, double peaks[2],
                             cJSON *results) {
    const workload *table = asked->shape ? asked->custom : kind->workloads;
    int total = 0;
    for (const workload *work = table; work->name; work++)
        total += work->quick || !asked->settings.quick;
    suite_results measured = {.name = kind->name,
                              .checked_against = "double-precision loops",
                              .memory_bound = kind->memory_bound,
                              .rows = tool_allocate((size_t)total, sizeof(result))};
    tool_status status = TOOL_OK;
    for (const workload *work = table; work->name && status == TOOL_OK; work++) {
        if (asked->settings.quick && !work->quick)
            continue;
        tool_note("%s %d/%d: %s", kind->name, measured.count + 1, total, work->name);
        status = trial_run(&asked->settings, kind, work, &measured.rows[measured.count++]);
    }
    if (status == TOOL_OK)
        status = find_peak(asked->settings.context, peaks, &measured);
    if (status == TOOL_OK)
        results_add(results, &measured);
    free(measured.rows);
    return status;
}

static tool_status run_model(const request *asked, double peaks[2], cJSON *results) {
    result row = {.name = asked->model_path};
    for (const char *at = asked->model_path; *at; at++)
        if (strchr(TOOL_SEPARATORS, *at))
            row.name = at + 1;
    suite_results measured = {
        .name = "model", .checked_against = "Cleat's generic variants", .rows = &row, .count = 1};
    tool_note("model: %s", row.name);
    TOOL_TRY(model_run(&asked->settings, asked->model, asked->arguments.precision, &row));
    TOOL_TRY(find_peak(asked->settings.context, peaks, &measured));
    results_add(results, &measured);
    return TOOL_OK;
}

// A report goes on past a suite that fails, since a troubled device's is the most wanted.
static tool_status run_suites(const request *asked, double peaks[2], cJSON *results) {
    tool_status status = TOOL_OK;
    for (int i = 0; i < TOOL_COUNT(suites) && (status == TOOL_OK || asked->report); i++) {
        if (asked->only && asked->only != suites[i])
            continue;
        tool_status outcome = run_suite(asked, suites[i], peaks, results);
        if (outcome != TOOL_OK) {
            results_add_failure(results, suites[i]->name, tool_last_failure());
            status = outcome;
        }
    }
    return status;
}

static tool_status run_all(const request *asked) {
    double peaks[2] = {0, 0};
    cJSON *results = results_create(asked->settings.context);
    if (asked->clblast_tuning)
        cJSON_AddItemReferenceToObject(results, "clblast_tuning", asked->clblast_tuning);
    tool_status status =
        asked->model ? run_model(asked, peaks, results) : run_suites(asked, peaks, results);
    // Only now is it known whether the driver's halves work.
    cJSON_AddStringToObject(results, "precision",
                            tool_precision_name(cleat_context_precision(asked->settings.context)));
    if (asked->report) {
        tool_status written = report_file_write(asked->report_path, &asked->settings, results);
        status = status == TOOL_OK ? written : status;
    }
    if (status == TOOL_OK)
        return results_finish(results);
    cJSON_Delete(results);
    return status;
}

static tool_status serve(int argc, char **argv, request *asked, clblast *routines) {
    TOOL_TRY(parse(argc, argv, asked));
    if (asked->arguments.answered)
        return TOOL_OK;
    TOOL_TRY(choose_work(asked));
    TOOL_TRY(clblast_tuning_read(&asked->clblast_files, &asked->clblast_tuning));
    bench_settings *settings = &asked->settings;
    asked->arguments.own_kernels_only = true; // CLBlast is the peer.
    TOOL_TRY(tool_open_context(&asked->arguments, &settings->context));
    TOOL_TRY(tool_check(cleat_context_prefer_variant(settings->context, settings->variant)));
    bool has_peer = asked->only ? asked->only->create_peer != NULL : !asked->model;
    if (has_peer && !asked->no_peers && clblast_open(routines))
        settings->clblast = routines;
    if (asked->clblast_tuning)
        TOOL_TRY(clblast_tuning_apply(asked->clblast_tuning, settings->clblast, settings->context));
    return run_all(asked);
}

int main(int argc, char **argv) {
    tool_start("cleat-bench", &argc, &argv);
    request asked = {0};
    clblast routines;
    tool_status status = serve(argc, argv, &asked, &routines);
    cJSON_Delete(asked.clblast_tuning);
    cleat_model_destroy(asked.model);
    cleat_context_destroy(asked.settings.context);
    return tool_finish(status);
}
