// Errors, logging and the library's version.
#ifndef CLEAT_STATUS_H
#define CLEAT_STATUS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CLEAT_VERSION_MAJOR 0
#define CLEAT_VERSION_MINOR 1
#define CLEAT_VERSION_PATCH 0

#ifdef __cplusplus
#define CLEAT_LINKAGE extern "C"
#else
#define CLEAT_LINKAGE extern
#endif

// On Windows the build lists each DLL's exports, so one declaration serves a DLL and the static
// library alike.
#if defined(__GNUC__) && !defined(_WIN32)
#define CLEAT_API CLEAT_LINKAGE __attribute__((visibility("default")))
#else
#define CLEAT_API CLEAT_LINKAGE
#endif

// A descriptor of `type` with the given designated initialisers.
#define CLEAT_DESCRIPTOR(type, ...) ((type){.struct_size = sizeof(type), __VA_ARGS__})

typedef enum cleat_status {
    CLEAT_OK = 0,
    // The call is wrong: a NULL handle, shapes that do not fit, a value out of range.
    CLEAT_ERROR_ARGUMENT = 1,
    // The request is valid but Cleat cannot do it. A framework may fall back to its own code.
    CLEAT_ERROR_UNSUPPORTED = 2,
    // A file is missing, unreadable, damaged or of the wrong kind.
    CLEAT_ERROR_FILE = 3,
    // There is no usable OpenCL device, or none matches the selector.
    CLEAT_ERROR_NO_DEVICE = 4,
    CLEAT_ERROR_HOST_MEMORY = 5,
    CLEAT_ERROR_DEVICE_MEMORY = 6,
    // The driver's compiler rejected every variant of a kernel. The message holds its log.
    CLEAT_ERROR_COMPILER = 7,
    // An OpenCL call or a launch failed.
    CLEAT_ERROR_DRIVER = 8,
    // A run met a number that it cannot work with: one too large for float16, an index outside its
    // tensor, or an integer divisor of 0. Until the next run, every call that reads a tensor or
    // finishes the context reports it. A plan with state must then be reset.
    CLEAT_ERROR_RANGE = 9,
} cleat_status;

// A few words for a status, such as "unsupported".
CLEAT_API const char *cleat_status_name(cleat_status status);

// Why this thread's latest failed call failed. Never NULL; valid until its next call into Cleat.
CLEAT_API const char *cleat_last_error(void);

// The version of the library in use, as "MAJOR.MINOR.PATCH".
CLEAT_API const char *cleat_version(void);

typedef enum cleat_log_level {
    CLEAT_LOG_OFF = 0,
    CLEAT_LOG_WARNING = 1, // Cleat worked round something: a failed variant, an unwritable cache.
    CLEAT_LOG_INFO = 2,    // The device chosen, and each kernel compiled.
    CLEAT_LOG_DEBUG = 3,   // Each layer's variant, and each cache hit.
} cleat_log_level;

typedef void cleat_log_callback(cleat_log_level level, const char *message, void *user);

// Sends messages up to `level`, from every thread and context, to `callback`. The environment
// variable CLEAT_LOG (off, warning, info or debug) overrides `level`. With no callback Cleat is
// silent, unless CLEAT_LOG asks for messages, which then go to stderr. The callback runs inside
// the call that logs, on its thread, and must not call Cleat. The message lasts until it returns.
CLEAT_API void cleat_set_log(cleat_log_level level, cleat_log_callback *callback, void *user);

#endif
