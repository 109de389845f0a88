#include "base/error.h"

#include "base/system.h"
#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

// Long enough for the first errors of a compiler's log.
enum { MESSAGE_SIZE = 4096 };

static CT_THREAD_LOCAL char last_error[MESSAGE_SIZE];

typedef struct log_sink {
    cleat_log_level level;
    cleat_log_callback *callback;
    void *user;
} log_sink;

static log_sink shared_sink;

const char *cleat_status_name(cleat_status status) {
    static const char *const names[] = {
        [CLEAT_OK] = "ok",
        [CLEAT_ERROR_ARGUMENT] = "invalid argument",
        [CLEAT_ERROR_UNSUPPORTED] = "unsupported",
        [CLEAT_ERROR_FILE] = "bad file",
        [CLEAT_ERROR_NO_DEVICE] = "no usable device",
        [CLEAT_ERROR_HOST_MEMORY] = "out of host memory",
        [CLEAT_ERROR_DEVICE_MEMORY] = "out of device memory",
        [CLEAT_ERROR_COMPILER] = "kernel compiler failure",
        [CLEAT_ERROR_DRIVER] = "driver failure",
        [CLEAT_ERROR_RANGE] = "number out of range",
    };
    return (size_t)status < sizeof names / sizeof *names ? names[status] : "unknown status";
}

const char *cleat_last_error(void) {
    return last_error;
}

const char *cleat_version(void) {
    return CLEAT_VERSION_TEXT;
}

void ct_set_error(const char *format, ...) {
    char message[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(last_error, message, strlen(message) + 1);
}

void ct_blame(const char *kind, const char *name) {
    if (name && *name)
        ct_set_error("%s \"%.200s\": %s", kind, name, last_error);
    else
        ct_set_error("%s: %s", kind, last_error);
}

void cleat_set_log(cleat_log_level level, cleat_log_callback *callback, void *user) {
    ct_global_lock();
    shared_sink = (log_sink){level, callback, user};
    ct_global_unlock();
}

static const char *const level_names[] = {"off", "warning", "info", "debug"};

static cleat_log_level level_in_force(const log_sink *sink) {
    char setting[16];
    if (!ct_environment("CLEAT_LOG", setting, sizeof setting))
        return sink->callback ? sink->level : CLEAT_LOG_OFF;
    for (int level = CLEAT_LOG_OFF; level <= CLEAT_LOG_DEBUG; level++)
        if (ct_equal_ignoring_case(setting, level_names[level]))
            return (cleat_log_level)level;
    // Any other word, such as "warn" or "error", gets the quietest level that says anything.
    bool none = strcmp(setting, "0") == 0 || ct_equal_ignoring_case(setting, "none");
    return none ? CLEAT_LOG_OFF : CLEAT_LOG_WARNING;
}

void ct_log(cleat_log_level level, const char *format, ...) {
    ct_global_lock();
    log_sink sink = shared_sink;
    ct_global_unlock();
    if (level > level_in_force(&sink))
        return;

    char message[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (sink.callback)
        sink.callback(level, message, sink.user);
    else
        fprintf(stderr, "cleat %s: %s\n", level_names[level], message);
}
