// How a tool starts, ends and speaks: exit statuses, errors, notes and the JSON object.
#ifndef TOOL_REPORT_H
#define TOOL_REPORT_H

#include "text.h"

#include <cjson/cJSON.h>
#include <cleat/cleat.h>

// The exit statuses. A function that returns one other than TOOL_OK has already reported why.
typedef enum tool_status {
    TOOL_OK = 0,
    TOOL_FAILED = 1,    // While running.
    TOOL_BAD_INPUT = 2, // Bad usage or a bad file.
    TOOL_NO_DEVICE = 3,
    TOOL_UNSUPPORTED = 4,
} tool_status;

// Returns from the calling function unless `call` gives TOOL_OK.
#define TOOL_TRY(call)                                                                             \
    do {                                                                                           \
        tool_status tried = (call);                                                                \
        if (tried != TOOL_OK)                                                                      \
            return tried;                                                                          \
    } while (0)

// The first call in main. It makes the arguments UTF-8, looks for --json among them so that even a
// usage error can be JSON, and sends the library's warnings to stderr.
void tool_start(const char *program, int *argc, char ***argv);
// The last: gives main's result, which is a failure if stdout could not be written.
int tool_finish(tool_status status);

const char *tool_program(void);
bool tool_wants_json(void);

// Writes a line to stderr.
void tool_note(const char *format, ...) TOOL_PRINTF(1, 2);

// Shows a bar on stderr that is `share` full, with some words after it. A terminal gets one line
// that is drawn again, and a log a line for each tenth. A note, or tool_hide_progress, rubs it out.
void tool_show_progress(double share, const char *format, ...) TOOL_PRINTF(2, 3);
void tool_hide_progress(void);

// Writes the message to stderr and, with --json, {"error": message} to stdout. Returns `status`.
tool_status tool_fail(tool_status status, const char *format, ...) TOOL_PRINTF(2, 3);
// The same for a failure that has results too: "error" joins `results`, which is printed and freed.
tool_status tool_fail_with(cJSON *results, tool_status status, const char *format, ...)
    TOOL_PRINTF(3, 4);
// While this is on, failures go to stderr alone, for a caller that goes on and puts them in its own
// JSON.
void tool_hold_failures(bool hold);
// The start of the latest failure's message.
const char *tool_last_failure(void);
// Prints `results` alone for TOOL_OK, and else fails with them and `problem`. Frees both.
tool_status tool_conclude(cJSON *results, tool_status status, tool_text *problem);

tool_status tool_status_of(cleat_status status);
// Reports a failed library call with cleat_last_error(). CLEAT_OK gives TOOL_OK.
tool_status tool_check(cleat_status status);

// With --json, prints `results` on one line, unless an object has been printed already. Always
// frees it. Numbers that are not finite become null, and bytes that are not UTF-8 become U+FFFD.
void tool_print_json(cJSON *results);
// The same for one of many lines, with or without --json, and flushed. A failure gets a note.
bool tool_stream_json(cJSON *line);
// Appends an empty object to `array`.
cJSON *tool_json_append(cJSON *array);
// Adds `value`, or null for NULL.
void tool_json_add_string(cJSON *object, const char *key, const char *value);
// `digits` counts significant ones.
double tool_round(double value, int digits);
void tool_json_add_rounded(cJSON *object, const char *key, double value, int digits);

// As calloc and realloc, but running out of memory ends the program with TOOL_FAILED. cJSON
// allocates the same way, so its results need no check.
void *tool_allocate(size_t count, size_t size);
void *tool_reallocate(void *memory, size_t count, size_t size);

#endif
