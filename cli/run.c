// cleat run: its command line, and the choice among files, a folder and frames.
#include "commands.h"
#include "run_modes.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static tool_status parse_threshold(const char *text, float *threshold) {
    char *end = NULL;
    *threshold = strtof(text, &end);
    if (end != text && !*end && *threshold >= 0 && *threshold <= 1)
        return TOOL_OK;
    return tool_fail(TOOL_BAD_INPUT, "--threshold takes a score from 0 to 1, as in 0.5; not '%s'",
                     text);
}

static tool_status parse_frame(const char *text, run_request *request) {
    char *end = NULL;
    long long width = strtoll(text, &end, 10);
    long long height = tolower((unsigned char)*end) == 'x' ? strtoll(end + 1, &end, 10) : 0;
    if (*end || width < 1 || height < 1)
        return tool_fail(TOOL_BAD_INPUT,
                         "--frame takes a width and a height, as in 640x480; not '%s'", text);
    if (width > PICTURE_MAX_MEGAPIXELS * 1000000LL / height)
        return tool_fail(TOOL_BAD_INPUT,
                         "--frame is %s, and the limit is %d megapixels: scale the frames down",
                         text, PICTURE_MAX_MEGAPIXELS);
    request->frame_width = (int)width;
    request->frame_height = (int)height;
    return TOOL_OK;
}

static tool_status choose_mode(const run_request *request, run_mode **mode) {
    const tool_list *paths = &request->input_paths;
    bool piped = false, folder = false;
    for (int i = 0; i < paths->count; i++) {
        piped |= strcmp(paths->items[i], "-") == 0;
        folder |= tool_is_folder(paths->items[i]);
    }
    *mode = piped ? run_frames : folder ? run_folder : run_files;
    if (piped != (request->frame_width > 0))
        return tool_fail(TOOL_BAD_INPUT,
                         "raw RGB frames on standard input take both --input - and --frame WxH");
    if (*mode != run_files && paths->count > 1)
        return tool_fail(TOOL_BAD_INPUT, "a folder, or -, must be the only --input");
    if (*mode != run_files && request->profile)
        return tool_fail(TOOL_BAD_INPUT, "--profile times one run: give it one picture as --input");
    if (piped && request->repeat > 1)
        return tool_fail(TOOL_BAD_INPUT, "frames run once each: leave out --repeat");
    return TOOL_OK;
}

static tool_status run(const run_request *request) {
    run_mode *mode = NULL;
    TOOL_TRY(choose_mode(request, &mode));
    run_session session;
    tool_status status = session_open(&session, request);
    if (status == TOOL_OK)
        status = mode(&session);
    session_close(&session);
    return status;
}

tool_status run_command(int argc, char **argv) {
    run_request request = {.repeat = 1};
    const char *range = NULL, *threshold = NULL, *frame = NULL;
    const tool_option options[] = {
        {"--input", "FILE", "a .npy or picture for each input; a folder of pictures; or -",
         .list = &request.input_paths},
        {"--frame", "WxH", "with --input -, the size of the raw RGB frames to read",
         .string = &frame},
        {"--output", "DIR", "write the outputs there as 0.npy, 1.npy, ...",
         .string = &request.output_folder},
        {"--labels", "FILE", "the names of the classes, one on each line",
         .string = &request.labels_path},
        {"--draw", "OUT.png", "draw the boxes or segments; for many pictures, in a folder",
         .string = &request.drawing_path},
        {"--threshold", "P", "the least score of a detection (default: 0.25)",
         .string = &threshold},
        {"--range", "LO,HI", "a picture's black and white (default: the model's, else -1,1)",
         .string = &range},
        {"--letterbox", NULL, "keep a picture's proportions, and fill the rest with grey",
         .flag = &request.pictures.letterbox},
        {"--repeat", "N", "report the median time of N runs that follow the first",
         .count = &request.repeat},
        {"--profile", NULL, "time each layer", .flag = &request.profile},
    };
    const tool_syntax syntax = {
        .command = "cleat run",
        .usage = "MODEL --input FILE [options]",
        .description = "Runs a .tflite or Darknet model, and shows a classifier's best classes or "
                       "a detector's\nboxes. Frames give a line of JSON each.",
        .options = options,
        .option_count = TOOL_COUNT(options),
        .max_operands = 1,
        .weights = TOOL_NEEDS_WEIGHTS,
    };
    TOOL_TRY(tool_parse(&syntax, argc, argv, &request.common));
    if (request.common.answered)
        return TOOL_OK;
    if (range)
        TOOL_TRY(input_parse_range(range, &request.pictures.range));
    float least_score = 0;
    if (threshold)
        TOOL_TRY(parse_threshold(threshold, &least_score));
    if (frame)
        TOOL_TRY(parse_frame(frame, &request));
    request.syntax = &syntax;
    request.threshold = threshold ? &least_score : NULL;
    request.pictures.keep = request.drawing_path != NULL;
    return run(&request);
}
