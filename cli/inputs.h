// Turning an --input file into the array for one of a model's inputs.
#ifndef CLI_INPUTS_H
#define CLI_INPUTS_H

#include "npy.h"
#include "resample.h"

typedef struct picture_options {
    cleat_input_range range; // With a NULL source, each input's own range is used.
    bool letterbox;
    bool keep; // Leave the picture itself in `image`.
} picture_options;

typedef struct run_input {
    const char *path;
    host_array array; // Its shape may differ from the model's.
    bool is_picture;  // The rest describes the picture, and what was done to it.
    int width, height;
    picture_options applied;
    picture image;
} run_input;

// Reads --range's value.
tool_status input_parse_range(const char *text, cleat_input_range *range);
// That range, or else the input's own.
const cleat_input_range *input_range(const cleat_model *model, int index,
                                     const picture_options *options);

// Fails unless a picture can fill that input. `source` names the picture.
tool_status input_check_takes_picture(const cleat_model *model, int index, const char *source);
// Whether the input has a height or width that a picture would set.
bool input_is_sized_by_picture(const cleat_model *model, int index);
// What a picture of that size becomes for such an input: its tensor, and how it is resampled.
resample_target input_fit_picture(const cleat_model *model, int index, int width, int height,
                                  const picture_options *options, cleat_tensor_desc *tensor);

// Reads a .npy file or a picture, told apart by their contents.
tool_status input_read(const cleat_model *model, int index, const char *path,
                       const picture_options *options, run_input *input);
void input_free(run_input *input);

// Says where the input came from: as a line of text, and as fields of its JSON `entry`.
void input_report(const run_input *input, int index, cJSON *entry);

#endif
