// What a model's outputs mean: a classifier's best classes, a detector's boxes or a segmenter's
// map.
#ifndef CLI_RESULTS_H
#define CLI_RESULTS_H

#include "request.h"
#include "segments.h"

typedef enum result_kind {
    RESULT_NONE,
    RESULT_TOP,
    RESULT_DETECTIONS,
    RESULT_SEGMENTS
} result_kind;

typedef struct result_reader {
    const run_request *request;
    const cleat_model *model;
    const cleat_plan *plan;
    label_list labels;
    result_kind kind;
    bool was_cut_short; // The limit on detections has been noted.
} result_reader;

// Reads the labels, and refuses --draw for a model with nothing to draw.
tool_status results_open(result_reader *reader, const run_request *request,
                         const cleat_model *model);
// For each new plan. A failure leaves the reader with the old one.
tool_status results_use_plan(result_reader *reader, const cleat_plan *plan);
void results_close(result_reader *reader);

// Adds "top", "detections" or "segments" to `entry`. With a `drawing` path, draws them on the
// input's picture.
tool_status results_add(result_reader *reader, void *const *outputs, const run_input *input,
                        const char *drawing, cJSON *entry);

// Prints what results_add has put in `entry`, as a table.
void results_print(const result_reader *reader, const cJSON *entry);

#endif
