// The model, the device and the plan of one `cleat run`.
#ifndef CLI_SESSION_H
#define CLI_SESSION_H

#include "destination.h"
#include "input_set.h"
#include "results.h"

enum { SESSION_TIME_DIGITS = 5 };

typedef struct run_session {
    const run_request *request;
    cleat_model *model;
    cleat_graph *graph; // From session_shape until session_compile.
    cleat_context *context;
    cleat_plan *plan;
    void **outputs; // Of the latest run.
    result_reader results;
    double load_ms, first_run_ms, median_ms;
} run_session;

// Reads the model and the labels. Close the session even if this fails.
tool_status session_open(run_session *session, const run_request *request);
void session_close(run_session *session);

// Fails unless the model has one input, which a picture can fill. `source` names the pictures.
tool_status session_check_takes_pictures(const run_session *session, const char *source);

// These two make a plan for the inputs' shapes, unless the present one has them. Files are checked
// before the second, since compiling may take seconds.
tool_status session_shape(run_session *session, const input_set *inputs);
tool_status session_compile(run_session *session);

// Runs as often as --repeat asks.
tool_status session_execute(run_session *session, const input_set *inputs);

// Saves and draws a run's outputs, and adds what they mean to `entry`.
tool_status session_deliver(run_session *session, void *const *outputs, const run_input *input,
                            const destination *place, cJSON *entry);

// Prints a line on the device, and adds that and "load_ms" to `results`.
void session_report(const run_session *session, cJSON *results);

#endif
