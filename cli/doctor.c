// cleat doctor: follows the way from the OpenCL library to a right result, and stops where it ends.
#include "bug_report.h"
#include "commands.h"
#include "common/files.h"
#include "self_test.h"
#include "variant_test.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

typedef struct examination {
    bool quick, every_tile;
    cJSON *results, *checks, *variants, *log;
    tool_text cache_folder;
    tool_status status; // Of the first failure, which `problem` describes.
    tool_text problem;
} examination;

// `verdict` is "ok", "warning" or "failed". Each line is printed at once, so that a driver that
// hangs or crashes leaves a trail.
TOOL_PRINTF(4, 5)
static void record(examination *exam, const char *verdict, const char *name, const char *format,
                   ...) {
    tool_text detail = {0};
    va_list arguments;
    va_start(arguments, format);
    tool_append_list(&detail, format, arguments);
    va_end(arguments);
    cJSON *entry = tool_json_append(exam->checks);
    cJSON_AddStringToObject(entry, "name", name);
    cJSON_AddStringToObject(entry, "status", verdict);
    cJSON_AddStringToObject(entry, "detail", tool_text_string(&detail));
    tool_print("%-8s %-18s %s\n", verdict, name, tool_text_string(&detail));
    fflush(stdout);
    tool_text_free(&detail);
}

// `remedy` may be NULL. Returns false, for the caller to return in turn.
static bool record_failure(examination *exam, tool_status status, const char *name,
                           const char *cause, const char *remedy) {
    record(exam, "failed", name, "%s", cause);
    if (exam->status == TOOL_OK) {
        exam->status = status;
        tool_append(&exam->problem, "the %s check failed: %s", name, cause);
        if (remedy)
            tool_append(&exam->problem, "%s%s", strchr(cause, '\n') ? "\n" : ". ", remedy);
    }
    return false;
}

static bool check_system(examination *exam, const cleat_device_list *list) {
    const cleat_system_info *system = cleat_device_list_system(list);
    if (system->state == CLEAT_OPENCL_NO_LOADER)
        return record_failure(exam, TOOL_NO_DEVICE, "loader", system->problem, system->advice);
    record(exam, "ok", "loader", "%s", system->library);
    if (system->state == CLEAT_OPENCL_NO_DRIVER)
        return record_failure(exam, TOOL_NO_DEVICE, "driver", system->problem, system->advice);
    for (int i = 0; i < system->platform_count; i++) {
        const cleat_platform_info *platform = cleat_device_list_platform(list, i);
        record(exam, platform->problem ? "warning" : "ok", "driver", "%s: %s", platform->name,
               platform->problem ? platform->problem : platform->version);
    }
    for (int i = 0; i < system->device_count; i++) {
        const cleat_device_info *device = cleat_device_list_device(list, i);
        if (device->problem)
            record(exam, "warning", "device", "%s: %s", device->name, device->problem);
    }
    if (system->state == CLEAT_OPENCL_NO_DEVICE)
        return record_failure(exam, TOOL_NO_DEVICE, "device", system->problem, system->advice);
    if (system->advice)
        record(exam, "warning", "driver", "%s", system->advice);
    else if (system->last_driver)
        record(exam, "ok", "driver", "%s", system->last_driver);
    return true;
}

static bool open_context(examination *exam, const cleat_context_desc *desc,
                         cleat_context **context) {
    cleat_status status = cleat_context_create(desc, context);
    if (status == CLEAT_OK)
        return true;
    return record_failure(exam, status == CLEAT_ERROR_ARGUMENT ? TOOL_BAD_INPUT : TOOL_NO_DEVICE,
                          "device", cleat_last_error(), NULL);
}

static void check_cache(examination *exam, const char *folder) {
    static const char remedy[] = "Kernels are compiled at every start until CLEAT_CACHE_DIR names "
                                 "a folder that can be written";
    if (!*folder)
        record(exam, "warning", "cache", "there is none. %s", remedy);
    else if (!file_prepare_folder(folder))
        record(exam, "warning", "cache", "cannot write in %s: %s. %s", folder, strerror(errno),
               remedy);
    else
        record(exam, "ok", "cache", "%s", folder);
}

static bool check_device(examination *exam, const char *selector) {
    cleat_context *context = NULL;
    if (!open_context(exam, &CLEAT_CONTEXT(.device = selector), &context))
        return false;
    const cleat_device_info *device = cleat_context_device(context);
    bool fell_back = device->type == CLEAT_DEVICE_CPU && !tool_device_requested(selector);
    record(exam, "ok", "device", "%s (%s, family %s)%s", device->name,
           tool_device_type_name(device->type), cleat_context_family(context),
           fell_back ? ", since there is no usable GPU" : "");
    tool_describe_device(cJSON_AddObjectToObject(exam->results, "device"), device);
    tool_append(&exam->cache_folder, "%s", cleat_context_cache_dir(context));
    check_cache(exam, cleat_context_cache_dir(context));
    cleat_context_destroy(context);
    return true;
}

static const char broken_driver_remedy[] =
    "Update or reinstall the driver, or pick another device with --device";

static bool check_compiler(examination *exam, cleat_context *context) {
    cleat_plan *plan = NULL;
    cleat_status status =
        cleat_activation_create(context, &CLEAT_ACTIVATION(.activation = CLEAT_RELU),
                                &CLEAT_TENSOR(.shape = CLEAT_SHAPE(1)), &plan);
    if (status != CLEAT_OK)
        return record_failure(exam, TOOL_NO_DEVICE, "compiler", cleat_last_error(),
                              broken_driver_remedy);
    cleat_plan_destroy(plan);
    record(exam, "ok", "compiler", "built a kernel from source");
    return true;
}

static void check_operator(examination *exam, cleat_context *context, int index, bool generic) {
    tool_phrase name;
    snprintf(name.text, sizeof name.text, "%s%s", generic ? "generic " : "", self_test_name(index));
    self_test_result result = {0};
    tool_text detail = {0};
    cleat_status status = self_test_run(context, index, &result, &detail);
    if (status == CLEAT_OK)
        tool_append(&detail, "%s%s, error %.1e", result.right ? "" : "wrong result from ",
                    result.variant.text, result.error);
    if (result.right && !generic && strcmp(result.variant.text, result.best.text) != 0)
        record(exam, "warning", name.text, "%s; in place of %s, which this driver cannot run",
               detail.bytes, result.best.text);
    else if (result.right)
        record(exam, "ok", name.text, "%s", detail.bytes);
    else
        record_failure(exam, status == CLEAT_ERROR_COMPILER ? TOOL_NO_DEVICE : TOOL_FAILED,
                       name.text, tool_text_string(&detail), broken_driver_remedy);
    tool_text_free(&detail);
}

static void check_training(examination *exam, cleat_context *context) {
    self_test_result result = {0};
    tool_text detail = {0};
    if (self_test_train(context, &result, &detail) == CLEAT_OK)
        tool_append(&detail, "%s, error %.1e", result.right ? "one step" : "wrong result",
                    result.error);
    if (result.right)
        record(exam, "ok", "training", "%s", detail.bytes);
    else
        record_failure(exam, TOOL_FAILED, "training", tool_text_string(&detail),
                       broken_driver_remedy);
    tool_text_free(&detail);
}

typedef struct tally {
    cJSON *variants;
    const char *layer;
    tool_text usable, dropped;
} tally;

static void count_variant(const char *candidate, bool usable, void *user) {
    tally *counts = user;
    cJSON *entry = tool_json_append(counts->variants);
    cJSON_AddStringToObject(entry, "layer", counts->layer);
    cJSON_AddStringToObject(entry, "variant", candidate);
    cJSON_AddBoolToObject(entry, "usable", usable);
    tool_text *list = usable ? &counts->usable : &counts->dropped;
    tool_append(list, "%s%s", list->length ? ", " : "", candidate);
}

static void check_layer(examination *exam, cleat_context *context, int index) {
    tally counts = {.variants = exam->variants, .layer = variant_test_name(index)};
    cleat_status status =
        variant_test_run(context, index, exam->every_tile, count_variant, &counts);
    const char *usable = counts.usable.length ? counts.usable.bytes : "generic";
    if (status != CLEAT_OK)
        record_failure(exam, TOOL_FAILED, counts.layer, cleat_last_error(), broken_driver_remedy);
    else if (counts.dropped.length)
        record(exam, "warning", counts.layer,
               "%s; this driver cannot run %s, which CLEAT_CHECK_VARIANTS=1 is sure to avoid",
               usable, counts.dropped.bytes);
    else
        record(exam, "ok", counts.layer, "%s", usable);
    tool_text_free(&counts.usable);
    tool_text_free(&counts.dropped);
}

static void check_variants(examination *exam, cleat_context_desc desc, cleat_precision precision) {
    desc.check_variants = CLEAT_CHECK_ALWAYS;
    desc.precision = precision;
    cleat_context *context = NULL;
    if (!open_context(exam, &desc, &context))
        return;
    for (int i = 0; variant_test_name(i); i++)
        if (variant_test_precision(i) == precision)
            check_layer(exam, context, i);
    cleat_context_destroy(context);
}

static void check_kernels(examination *exam, const char *selector) {
    // Without the cache, whose binaries would hide a compiler that has since broken.
    cleat_context_desc desc =
        CLEAT_CONTEXT(.device = selector, .cache_dir = "", .poison_memory = true);
    cleat_context *context = NULL;
    if (open_context(exam, &desc, &context) && check_compiler(exam, context)) {
        for (int i = 0; self_test_name(i); i++)
            check_operator(exam, context, i, false);
        if (!exam->quick && exam->status == TOOL_OK)
            check_training(exam, context);
        if (cleat_context_prefer_variant(context, "generic") != CLEAT_OK)
            record_failure(exam, TOOL_FAILED, "generic", cleat_last_error(), NULL);
        for (int i = 0; self_test_name(i); i++)
            check_operator(exam, context, i, true);
    }
    // Variants are compared with the generic ones, which must be right.
    if (!exam->quick && exam->status == TOOL_OK) {
        check_variants(exam, desc, CLEAT_PRECISION_F32);
        check_variants(exam, desc, CLEAT_PRECISION_F16);
    }
    cleat_context_destroy(context);
}

static void keep_message(cleat_log_level level, const char *message, void *log) {
    if (level <= CLEAT_LOG_INFO)
        cJSON_AddItemToArray(log, cJSON_CreateString(message));
    if (level == CLEAT_LOG_WARNING || getenv("CLEAT_LOG"))
        tool_note("%s%s", level == CLEAT_LOG_WARNING ? "warning: " : "", message);
}

// Without `named` it goes in the cache folder, if that can be written.
static void write_report(examination *exam, const char *named) {
    const char *folder = tool_text_string(&exam->cache_folder);
    tool_text path = {0};
    tool_append(&path, named ? "%s" : "%s/doctor.txt", named ? named : folder);
    bool written = (named || *folder) && bug_report_write(path.bytes, exam->results, folder);
    if (written)
        tool_print("\nA report to attach to a bug is in %s\n", path.bytes);
    else if (named)
        record_failure(exam, TOOL_BAD_INPUT, "report", strerror(errno),
                       "Give --report a file that can be written");
    tool_json_add_string(exam->results, "report", written ? path.bytes : NULL);
    tool_text_free(&path);
}

tool_status doctor_command(int argc, char **argv) {
    examination exam = {0};
    const char *report = NULL;
    const tool_option options[] = {
        {"--quick", NULL, "leave out training and the test of every variant", .flag = &exam.quick},
        {"--all", NULL, "test every tile of each variant, and not just the best",
         .flag = &exam.every_tile},
        {"--report", "FILE", "where to write the report (default: in the cache folder)",
         .string = &report},
    };
    const tool_syntax syntax = {
        .command = "cleat doctor",
        .usage = "[options]",
        .description = "Checks the OpenCL library, its drivers, the device, the kernel cache and "
                       "the compiler, tests\nthe device's results, and says what to install or "
                       "change.",
        .options = options,
        .option_count = TOOL_COUNT(options),
    };
    tool_arguments arguments;
    TOOL_TRY(tool_parse(&syntax, argc, argv, &arguments));
    if (arguments.answered)
        return TOOL_OK;
    cleat_device_list *list = NULL;
    TOOL_TRY(tool_check(cleat_device_list_create(&list)));
    cJSON *results = exam.results = cJSON_CreateObject();
    exam.checks = cJSON_AddArrayToObject(results, "checks");
    exam.variants = cJSON_AddArrayToObject(results, "variants");
    exam.log = cJSON_AddArrayToObject(results, "log");
    cJSON_AddStringToObject(results, "version", cleat_version());
    cleat_set_log(CLEAT_LOG_INFO, keep_message, exam.log);
    if (check_system(&exam, list) && check_device(&exam, arguments.device))
        check_kernels(&exam, arguments.device);
    tool_json_add_string(results, "advice", cleat_device_list_system(list)->advice);
    cleat_device_list_destroy(list);
    cleat_set_log(CLEAT_LOG_OFF, NULL, NULL);
    write_report(&exam, report);
    tool_text_free(&exam.cache_folder);
    if (exam.status == TOOL_OK)
        tool_print("\nCleat works on this device.\n");
    return tool_conclude(results, exam.status, &exam.problem);
}
