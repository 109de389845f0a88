// What `cleat run` was asked to do.
#ifndef CLI_REQUEST_H
#define CLI_REQUEST_H

#include "inputs.h"

typedef struct run_request {
    const tool_syntax *syntax;
    tool_arguments common;
    tool_list input_paths;
    const char *output_folder, *labels_path, *drawing_path;
    picture_options pictures;
    const float *threshold; // NULL for the default.
    int frame_width, frame_height;
    int repeat;
    bool profile;
} run_request;

#endif
