#include "inputs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAGIC_SIZE = 8 };

tool_status input_parse_range(const char *text, cleat_input_range *range) {
    char *comma = NULL;
    float low = strtof(text, &comma);
    if (comma != text && *comma == ',') {
        char *end = NULL;
        float high = strtof(comma + 1, &end);
        if (end != comma + 1 && !*end && isfinite(high - low) && low != high) {
            *range = (cleat_input_range){low, high, "--range"};
            return TOOL_OK;
        }
    }
    return tool_fail(TOOL_BAD_INPUT,
                     "--range takes two different numbers, for black and white, as in -1,1 or "
                     "0,255; not '%s'",
                     text);
}

const cleat_input_range *input_range(const cleat_model *model, int index,
                                     const picture_options *options) {
    return options->range.source ? &options->range : cleat_model_input_range(model, index);
}

static tool_status read_array(file_reader *file, const cleat_tensor_desc *wanted,
                              run_input *input) {
    TOOL_TRY(npy_read(file, wanted->dtype, &input->array));
    cleat_shape *shape = &input->array.shape;
    if (cleat_shape_elements(shape) == 0 && cleat_shape_elements(&wanted->shape) != 0)
        return tool_fail(TOOL_BAD_INPUT, "%s holds an empty array, %s, but the model takes %s",
                         file->path, tool_shape_text(shape).text,
                         tool_shape_text(&wanted->shape).text);
    bool lacks_batch = shape->rank + 1 == wanted->shape.rank && wanted->shape.dims[0] == 1;
    if (lacks_batch) {
        memmove(shape->dims + 1, shape->dims, (size_t)shape->rank++ * sizeof(int));
        shape->dims[0] = 1;
    }
    return TOOL_OK;
}

// [batch, height, width, channels], or the same without a batch. [1, length, 3] is a sequence.
static bool takes_picture(const cleat_tensor_desc *input) {
    const cleat_shape *shape = &input->shape;
    if (shape->rank != 4 && (shape->rank != 3 || shape->dims[0] == 1))
        return false;
    int channels = shape->dims[shape->rank - 1];
    return input->dtype != CLEAT_BOOL && (channels == 1 || channels == 3 || channels == 4) &&
           cleat_shape_elements(shape) > 0;
}

tool_status input_check_takes_picture(const cleat_model *model, int index, const char *source) {
    const cleat_tensor_desc *wanted = cleat_model_input(model, index);
    if (takes_picture(wanted))
        return TOOL_OK;
    return tool_fail(TOOL_BAD_INPUT,
                     "%s is a picture, but input \"%s\" is %s %s, not numbers in [batch, height, "
                     "width, 1, 3 or 4]: give it a .npy file",
                     source, wanted->name, cleat_dtype_name(wanted->dtype),
                     tool_shape_text(&wanted->shape).text);
}

// A side that the model leaves open, and gives no usual size, is the picture's own.
static bool side_is_free(const cleat_model *model, int index, int side) {
    const cleat_shape *shape = &cleat_model_input(model, index)->shape;
    int axis = shape->rank - 3 + side;
    return shape->rank >= 3 && cleat_model_input_signature(model, index)->dims[axis] < 0 &&
           shape->dims[axis] == 1;
}

bool input_is_sized_by_picture(const cleat_model *model, int index) {
    return side_is_free(model, index, 0) || side_is_free(model, index, 1);
}

resample_target input_fit_picture(const cleat_model *model, int index, int width, int height,
                                  const picture_options *options, cleat_tensor_desc *tensor) {
    const cleat_input_range *range = input_range(model, index, options);
    *tensor = *cleat_model_input(model, index);
    int rank = tensor->shape.rank;
    if (rank == 4)
        tensor->shape.dims[0] = 1;
    int *size = tensor->shape.dims + rank - 3;
    for (int side = 0; side < 2; side++)
        if (side_is_free(model, index, side))
            size[side] = side == 0 ? height : width;
    return (resample_target){.height = size[0],
                             .width = size[1],
                             .channels = size[2],
                             .low = range->low,
                             .high = range->high,
                             .letterbox = options->letterbox};
}

static tool_status read_picture(file_reader *file, const cleat_model *model, int index,
                                run_input *input) {
    TOOL_TRY(input_check_takes_picture(model, index, file->path));
    TOOL_TRY(picture_read(file, &input->image));
    input->is_picture = true;
    input->width = input->image.width;
    input->height = input->image.height;
    cleat_tensor_desc desc;
    resample_target target =
        input_fit_picture(model, index, input->width, input->height, &input->applied, &desc);
    float *values = tool_allocate((size_t)cleat_shape_elements(&desc.shape), sizeof *values);
    resample(&input->image, &target, values);
    if (!input->applied.keep)
        picture_free(&input->image);
    input->array = host_array_create(desc.dtype, &desc.shape);
    tool_status status = tool_check(cleat_array_from_floats(&desc, values, input->array.data));
    free(values);
    return status;
}

static tool_status read_by_contents(file_reader *file, const cleat_model *model, int index,
                                    run_input *input) {
    const cleat_tensor_desc *wanted = cleat_model_input(model, index);
    TOOL_TRY(file_read_to(file, MAGIC_SIZE));
    if (npy_recognise(file))
        return read_array(file, wanted, input);
    if (picture_recognise(file))
        return read_picture(file, model, index, input);
    if (file->contents.length == 0)
        return tool_fail(TOOL_BAD_INPUT, "%s is empty: save or copy it again", file->path);
    if (file_starts_with(file, "PK"))
        return tool_fail(TOOL_BAD_INPUT,
                         "%s is a zip or .npz archive: save each array by itself with numpy.save",
                         file->path);
    return tool_fail(TOOL_BAD_INPUT,
                     "%s is not a .npy, PNG, JPEG or BMP file: convert it to one of those",
                     file->path);
}

tool_status input_read(const cleat_model *model, int index, const char *path,
                       const picture_options *options, run_input *input) {
    *input = (run_input){.path = path, .applied = *options};
    input->applied.range = *input_range(model, index, options);
    file_reader file;
    tool_status status = file_open(&file, path);
    if (status == TOOL_OK)
        status = read_by_contents(&file, model, index, input);
    file_close(&file);
    return status;
}

void input_free(run_input *input) {
    free(input->array.data);
    picture_free(&input->image);
}

void input_report(const run_input *input, int index, cJSON *entry) {
    const cleat_input_range *range = &input->applied.range;
    tool_text line = {0};
    tool_append(&line, "Input %d: %s, ", index, input->path);
    cJSON_AddStringToObject(entry, "file", input->path);
    if (input->is_picture) {
        const float ends[] = {range->low, range->high};
        cJSON_AddItemToObject(entry, "range", cJSON_CreateFloatArray(ends, 2));
        cJSON_AddStringToObject(entry, "range_source", range->source);
        cJSON_AddBoolToObject(entry, "letterbox", input->applied.letterbox);
        tool_append(&line, "%d x %d %s to %s, range %g,%g (%s)", input->width, input->height,
                    input->applied.letterbox ? "letterboxed" : "stretched",
                    tool_shape_text(&input->array.shape).text, range->low, range->high,
                    range->source);
    } else {
        tool_append(&line, "%s", tool_shape_text(&input->array.shape).text);
    }
    tool_print("%s\n", line.bytes);
    tool_text_free(&line);
}
