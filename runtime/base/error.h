// Setting the thread's error message, and logging.
#ifndef CT_BASE_ERROR_H
#define CT_BASE_ERROR_H

#include <cleat/status.h>

#if defined(__MINGW32__)
#define CT_PRINTF(format_index) __attribute__((format(gnu_printf, format_index, format_index + 1)))
#elif defined(__GNUC__)
#define CT_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#else
#define CT_PRINTF(format_index)
#endif

// The arguments of these two may include cleat_last_error().
CT_PRINTF(1) void ct_set_error(const char *format, ...);
CT_PRINTF(2) void ct_log(cleat_log_level level, const char *format, ...);

// Puts `kind "name": ` before the current message, or `kind: ` if the name is NULL or empty.
void ct_blame(const char *kind, const char *name);

// Sets the message and yields `status`, as in `return CT_FAIL(CLEAT_ERROR_FILE, "...")`.
#define CT_FAIL(status, ...) (ct_set_error(__VA_ARGS__), (status))
#define CT_INVALID(...) CT_FAIL(CLEAT_ERROR_ARGUMENT, __VA_ARGS__)
#define CT_NO_MEMORY()                                                                             \
    CT_FAIL(CLEAT_ERROR_HOST_MEMORY, "out of host memory: close other programs, or use a "         \
                                     "smaller model or batch")

// Returns from the calling function if `call` fails.
#define CT_TRY(call)                                                                               \
    do {                                                                                           \
        cleat_status status_ = (call);                                                             \
        if (status_ != CLEAT_OK)                                                                   \
            return status_;                                                                        \
    } while (0)

// Returns from the calling public function if a required argument is NULL.
#define CT_REQUIRE(pointer)                                                                        \
    do {                                                                                           \
        if (!(pointer))                                                                            \
            return CT_INVALID("%s: `%s` must not be NULL", __func__, #pointer);                    \
    } while (0)

#endif
