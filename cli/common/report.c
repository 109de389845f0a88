#include "report.h"

#include "system.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const char *program_name = "cleat";
static bool json_wanted;
static bool json_printed;
static bool failures_held;
static char last_failure[1024];
static int progress_width; // Of the bar that is on the terminal.
static int progress_tenths = -1;

// Allocates nothing, unlike tool_fail.
static _Noreturn void end_without_memory(void) {
    fprintf(stderr, "%s: out of memory\n", program_name);
    if (json_wanted && !json_printed)
        puts("{\"error\":\"out of memory\"}");
    exit(TOOL_FAILED);
}

void *tool_allocate(size_t count, size_t size) {
    void *memory = count && size ? calloc(count, size) : calloc(1, 1);
    if (!memory)
        end_without_memory();
    return memory;
}

void *tool_reallocate(void *memory, size_t count, size_t size) {
    if (size && count > SIZE_MAX / size)
        end_without_memory();
    void *moved = realloc(memory, count && size ? count * size : 1);
    if (!moved)
        end_without_memory();
    return moved;
}

static void *CJSON_CDECL allocate_for_json(size_t size) {
    return tool_allocate(size, 1);
}

static void note_library_message(cleat_log_level level, const char *message, void *user) {
    (void)user;
    tool_note("%s%s", level == CLEAT_LOG_WARNING ? "warning: " : "", message);
}

void tool_start(const char *program, int *argc, char ***argv) {
    program_name = program;
    *argv = tool_use_utf8(*argv);
    *argc = 0;
    while ((*argv)[*argc])
        ++*argc;
    for (int i = 1; i < *argc && strcmp((*argv)[i], "--") != 0; i++)
        json_wanted |= strcmp((*argv)[i], "--json") == 0;
    cJSON_InitHooks(&(cJSON_Hooks){.malloc_fn = allocate_for_json, .free_fn = free});
    cleat_set_log(CLEAT_LOG_WARNING, note_library_message, NULL);
}

// A failure is reported once.
static bool flush_stdout(void) {
    if (fflush(stdout) == 0 && !ferror(stdout))
        return true;
    tool_note("cannot write the results to standard output: %s", strerror(errno));
    clearerr(stdout);
    return false;
}

int tool_finish(tool_status status) {
    return (int)(flush_stdout() || status != TOOL_OK ? status : TOOL_FAILED);
}

const char *tool_program(void) {
    return program_name;
}

bool tool_wants_json(void) {
    return json_wanted;
}

void tool_hide_progress(void) {
    if (progress_width > 0)
        fprintf(stderr, "\r%*s\r", progress_width, "");
    progress_width = 0;
}

void tool_show_progress(double share, const char *format, ...) {
    static const char bar[] = "########################";
    enum { BAR_WIDTH = sizeof bar - 1 };
    tool_text line = {0};
    tool_append(&line, "[%-*.*s] ", BAR_WIDTH, (int)(share * BAR_WIDTH), bar);
    va_list arguments;
    va_start(arguments, format);
    tool_append_list(&line, format, arguments);
    va_end(arguments);
    fflush(stdout);
    if (tool_stderr_is_terminal())
        progress_width = fprintf(stderr, "\r%-*s", progress_width, line.bytes) - 1;
    else if ((int)(share * 10) > progress_tenths)
        fprintf(stderr, "%s\n", line.bytes);
    progress_tenths = (int)(share * 10);
    tool_text_free(&line);
}

static void write_note(const char *message) {
    tool_hide_progress();
    tool_text line = {0};
    tool_append_clean(&line, message, TOOL_PLAIN_LINES);
    fflush(stdout); // Keeps the order when both streams go to one place.
    fprintf(stderr, "%s: %s\n", program_name, tool_text_string(&line));
    tool_text_free(&line);
}

void tool_note(const char *format, ...) {
    tool_text message = {0};
    va_list arguments;
    va_start(arguments, format);
    tool_append_list(&message, format, arguments);
    va_end(arguments);
    write_note(tool_text_string(&message));
    tool_text_free(&message);
}

static void write_failure(cJSON *results, const char *format, va_list arguments) {
    tool_text message = {0};
    tool_append_list(&message, format, arguments);
    write_note(tool_text_string(&message));
    snprintf(last_failure, sizeof last_failure, "%s", tool_text_string(&message));
    cJSON_AddStringToObject(results, "error", tool_text_string(&message));
    if (failures_held)
        cJSON_Delete(results);
    else
        tool_print_json(results);
    tool_text_free(&message);
}

tool_status tool_fail(tool_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_failure(cJSON_CreateObject(), format, arguments);
    va_end(arguments);
    return status;
}

tool_status tool_fail_with(cJSON *results, tool_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_failure(results, format, arguments);
    va_end(arguments);
    return status;
}

void tool_hold_failures(bool hold) {
    failures_held = hold;
}

const char *tool_last_failure(void) {
    return last_failure;
}

tool_status tool_conclude(cJSON *results, tool_status status, tool_text *problem) {
    if (status == TOOL_OK)
        tool_print_json(results);
    else
        tool_fail_with(results, status, "%s", tool_text_string(problem));
    tool_text_free(problem);
    return status;
}

tool_status tool_status_of(cleat_status status) {
    switch (status) {
    case CLEAT_OK:
        return TOOL_OK;
    case CLEAT_ERROR_ARGUMENT:
    case CLEAT_ERROR_FILE:
        return TOOL_BAD_INPUT;
    case CLEAT_ERROR_NO_DEVICE:
        return TOOL_NO_DEVICE;
    case CLEAT_ERROR_UNSUPPORTED:
        return TOOL_UNSUPPORTED;
    default:
        return TOOL_FAILED;
    }
}

tool_status tool_check(cleat_status status) {
    if (status == CLEAT_OK)
        return TOOL_OK;
    return tool_fail(tool_status_of(status), "%s", cleat_last_error());
}

static void write_json(const cJSON *object) {
    char *printed = cJSON_PrintUnformatted(object);
    tool_text line = {0};
    tool_append_clean(&line, printed, TOOL_JSON);
    puts(tool_text_string(&line));
    tool_text_free(&line);
    cJSON_free(printed);
}

void tool_print_json(cJSON *results) {
    if (json_wanted && !json_printed) {
        write_json(results);
        json_printed = true;
    }
    cJSON_Delete(results);
}

bool tool_stream_json(cJSON *line) {
    write_json(line);
    cJSON_Delete(line);
    return flush_stdout();
}

cJSON *tool_json_append(cJSON *array) {
    cJSON *object = cJSON_CreateObject();
    cJSON_AddItemToArray(array, object);
    return object;
}

void tool_json_add_string(cJSON *object, const char *key, const char *value) {
    cJSON_AddItemToObject(object, key, value ? cJSON_CreateString(value) : cJSON_CreateNull());
}

double tool_round(double value, int digits) {
    char rounded[40];
    snprintf(rounded, sizeof rounded, "%.*g", digits, value);
    return strtod(rounded, NULL);
}

void tool_json_add_rounded(cJSON *object, const char *key, double value, int digits) {
    cJSON_AddNumberToObject(object, key, tool_round(value, digits));
}
