// Where --draw and --output put the files for one result.
#ifndef CLI_DESTINATION_H
#define CLI_DESTINATION_H

#include "request.h"

// It starts as {0}. A text without bytes stands for an option that was not given.
typedef struct destination {
    tool_text drawing, folder;
} destination;

// For a lone result: the paths as given.
tool_status destination_of_one(const run_request *request, destination *place);

// For many, both options name folders. This is called once, before the others. `input_folder` may
// be NULL.
tool_status destination_prepare_many(const run_request *request, const char *input_folder);
// NAME.png in the one and NAME/ in the other. `input_path` may be NULL.
tool_status destination_among_many(const run_request *request, const char *name,
                                   const char *input_path, destination *place);

void destination_free(destination *place);

#endif
