#include "formats/tflite/input_range.h"

#include "base/type.h"
#include "formats/flatbuffer.h"
#include "formats/tflite/operators.h"

#include <math.h>

// Fields of the metadata's schema, which is a FlatBuffer of its own.
enum {
    MODEL_SUBGRAPHS = 3,
    SUBGRAPH_INPUTS = 2,
    TENSOR_PROCESS_UNITS = 4,
    UNIT_TAG = 0,
    UNIT_OPTIONS = 1,
    NORMALISATION_MEAN = 0,
    NORMALISATION_DEVIATION = 1,
};
enum { NORMALISATION_TAG = 1 };

// Such an input takes a picture's pixels as they are, and the model normalises them itself.
static bool is_plain_integer(const ct_tflite_tensor *tensor) {
    return ct_tflite_type_of(tensor) &
           (CT_TFLITE_UINT8 | CT_TFLITE_INT8 | CT_TFLITE_INT16 | CT_TFLITE_INDICES);
}

static bool is_usable(cleat_input_range range) {
    return isfinite(range.low) && isfinite(range.high) && range.low != range.high;
}

// The value that all channels share, or NaN.
static float uniform_value(ct_fb_vector channels) {
    for (int i = 1; i < channels.count; i++)
        if (ct_fb_float_at(channels, i) != ct_fb_float_at(channels, 0))
            return NAN;
    return channels.count > 0 ? ct_fb_float_at(channels, 0) : NAN;
}

static ct_fb_table find_normalisation(ct_fb_table tensor) {
    ct_fb_vector units = ct_fb_tables(tensor, TENSOR_PROCESS_UNITS);
    for (int i = 0; i < units.count; i++) {
        ct_fb_table unit = ct_fb_table_at(units, i);
        if (ct_fb_unsigned(unit, UNIT_TAG, 1) == NORMALISATION_TAG)
            return ct_fb_child(unit, UNIT_OPTIONS);
    }
    return (ct_fb_table){.buffer = tensor.buffer};
}

// A pixel p, from 0 to 255, becomes (p - mean) / deviation.
static void apply_normalisation(ct_fb_table options, int input, cleat_input_range *range) {
    if (!options.present)
        return;
    float mean = uniform_value(ct_fb_scalars(options, NORMALISATION_MEAN, 4));
    float deviation = uniform_value(ct_fb_scalars(options, NORMALISATION_DEVIATION, 4));
    cleat_input_range stated = {(0 - mean) / deviation, (255 - mean) / deviation, "metadata"};
    if (is_usable(stated))
        *range = stated;
    else
        ct_log(CLEAT_LOG_WARNING,
               "the metadata does not give input %d one range for all channels: normalise "
               "pictures yourself, and pass them as arrays",
               input);
}

static void apply_metadata(const ct_tflite_file *file, cleat_input_range *ranges) {
    ct_flatbuffer buffer;
    ct_fb_table root = ct_fb_open(&buffer, file->metadata, file->metadata_size);
    bool readable = ct_fb_has_identifier(file->metadata, file->metadata_size, "M001");
    ct_fb_vector subgraphs = ct_fb_tables(root, MODEL_SUBGRAPHS);
    if (readable && subgraphs.count > 0) {
        ct_fb_vector inputs = ct_fb_tables(ct_fb_table_at(subgraphs, 0), SUBGRAPH_INPUTS);
        for (int i = 0; i < inputs.count && i < file->network.inputs.count; i++)
            if (!is_plain_integer(&file->network.tensors[file->network.inputs.items[i]]))
                apply_normalisation(find_normalisation(ct_fb_table_at(inputs, i)), i, &ranges[i]);
    }
    if (!readable || buffer.fault[0])
        ct_log(CLEAT_LOG_WARNING, "the model's metadata is damaged: check the input range");
}

static cleat_input_range range_of_tensor(const ct_tflite_tensor *tensor) {
    if (is_plain_integer(tensor)) {
        float black = tensor->dtype == CLEAT_INT8 ? INT8_MIN : 0;
        return (cleat_input_range){black, black + UINT8_MAX, "type"};
    }
    if (ct_tflite_type_of(tensor) & CT_TFLITE_QUANTISED) {
        double limits[2];
        ct_element_limits(tensor->dtype, limits);
        float zero = (float)tensor->zero_point;
        cleat_input_range range = {((float)limits[0] - zero) * tensor->scale,
                                   ((float)limits[1] - zero) * tensor->scale, "quantisation"};
        if (is_usable(range))
            return range;
    }
    return (cleat_input_range){-1, 1, "default"};
}

void ct_tflite_input_ranges(const ct_tflite_file *file, cleat_input_range *ranges) {
    const ct_tflite_network *network = &file->network;
    for (int i = 0; i < network->inputs.count; i++)
        ranges[i] = range_of_tensor(&network->tensors[network->inputs.items[i]]);
    if (file->metadata)
        apply_metadata(file, ranges);
}
