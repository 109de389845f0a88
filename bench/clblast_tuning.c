#include "clblast_tuning.h"

#include "common/files.h"
#include "platform.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_FILE_SIZE = 64 << 20, MAX_PARAMETERS = 32, MAX_VALUE = 1 << 20 };

// The tuners' files name a function, and CLBlast's database a kernel.
static const char *kernel_of(const char *function) {
    static const struct {
        const char *prefix, *kernel;
    } kernels[] = {
        {"XgemmDirect", "XgemmDirect"},       {"Xgemm", "Xgemm"},
        {"CopyMatrixFast", "Copy"},           {"CopyPadMatrix", "Pad"},
        {"TransposeMatrixFast", "Transpose"}, {"TransposePadMatrix", "Padtranspose"},
    };
    for (int i = 0; i < TOOL_COUNT(kernels); i++)
        if (strncmp(function, kernels[i].prefix, strlen(kernels[i].prefix)) == 0)
            return kernels[i].kernel;
    return NULL;
}

static const char *string_at(const cJSON *object, const char *key) {
    const char *value = cJSON_GetStringValue(cJSON_GetObjectItem(object, key));
    return value ? value : "";
}

// Reads "NAME=value NAME=value ...".
static bool read_parameters(const char *text, cJSON *parameters) {
    for (int count = 0; *text && count < MAX_PARAMETERS; count++) {
        int length = (int)strcspn(text, "= ");
        if (length == 0 || text[length] != '=')
            return false;
        char *end = NULL;
        long value = strtol(text + length + 1, &end, 10);
        if (end == text + length + 1 || value < 0 || value > MAX_VALUE)
            return false;
        tool_phrase name;
        snprintf(name.text, sizeof name.text, "%.*s", length, text);
        if (strcmp(name.text, "PRECISION") != 0)
            cJSON_AddNumberToObject(parameters, name.text, (double)value);
        text = end + strspn(end, " ");
    }
    return !*text && parameters->child;
}

static bool keep_if_fastest(const cJSON *found, cJSON *tuning) {
    const char *kernel = kernel_of(string_at(found, "best_kernel"));
    double ms = strtod(string_at(found, "best_time"), NULL);
    cJSON *entry = cJSON_CreateObject();
    cJSON_AddNumberToObject(entry, "ms", ms);
    cJSON *parameters = cJSON_AddObjectToObject(entry, "parameters");
    bool valid = kernel && ms > 0 && strcmp(string_at(found, "precision"), "32") == 0 &&
                 read_parameters(string_at(found, "best_parameters"), parameters);
    const cJSON *rival = valid ? cJSON_GetObjectItem(tuning, kernel) : NULL;
    if (valid && (!rival || ms < cJSON_GetObjectItem(rival, "ms")->valuedouble)) {
        cJSON_DeleteItemFromObject(tuning, kernel);
        cJSON_AddItemToObject(tuning, kernel, entry);
    } else {
        cJSON_Delete(entry);
    }
    return valid;
}

static tool_status read_file(file_reader *file, const char *path, cJSON *tuning) {
    TOOL_TRY(file_open(file, path));
    TOOL_TRY(file_read_all(file, MAX_FILE_SIZE, "a file from CLBlast's tuners"));
    cJSON *found = cJSON_Parse(tool_text_string(&file->contents));
    bool valid = keep_if_fastest(found, tuning);
    cJSON_Delete(found);
    if (valid)
        return TOOL_OK;
    return tool_fail(TOOL_BAD_INPUT,
                     "%s holds no best parameters for one of CLBlast's GEMM kernels in float32: "
                     "name a file that 'clblast_tuner_xgemm -precision 32' wrote",
                     path);
}

tool_status clblast_tuning_read(const tool_list *paths, cJSON **tuning) {
    *tuning = paths->count ? cJSON_CreateObject() : NULL;
    tool_status status = TOOL_OK;
    for (int i = 0; i < paths->count && status == TOOL_OK; i++) {
        file_reader file;
        status = read_file(&file, paths->items[i], *tuning);
        file_close(&file);
    }
    return status;
}

// The cl_device_id, or NULL.
static void *device_of(const cleat_context *context) {
    enum { QUEUE_DEVICE = 0x1091 };
    void *library = library_open(opencl_library_name);
    queue_query *query =
        library ? (queue_query *)library_function(library, "clGetCommandQueueInfo") : NULL;
    void *device = NULL;
    if (query)
        query(cleat_context_opencl_queue(context), QUEUE_DEVICE, sizeof device, &device, NULL);
    return device;
}

tool_status clblast_tuning_apply(const cJSON *tuning, const clblast *routines,
                                 const cleat_context *context) {
    void *device = routines && routines->override ? device_of(context) : NULL;
    if (!device)
        return tool_fail(TOOL_BAD_INPUT, "--clblast-tuning needs CLBlast as the peer: install it, "
                                         "and run gemm or conv without --no-peers");
    for (const cJSON *kernel = tuning->child; kernel; kernel = kernel->next) {
        const char *names[MAX_PARAMETERS];
        size_t values[MAX_PARAMETERS];
        size_t count = 0;
        for (const cJSON *item = cJSON_GetObjectItem(kernel, "parameters")->child; item;
             item = item->next, count++) {
            names[count] = item->string;
            values[count] = (size_t)item->valueint;
        }
        int code = routines->override(device, kernel->string, CLBLAST_SINGLE_PRECISION, count,
                                      names, values);
        if (code)
            return tool_fail(TOOL_BAD_INPUT,
                             "CLBlast refuses the parameters for %s with error %d: use the tuners "
                             "of the installed version",
                             kernel->string, code);
    }
    return TOOL_OK;
}
