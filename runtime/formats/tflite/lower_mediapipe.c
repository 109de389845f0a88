// MediaPipe's custom operators. Their options are the bytes of one of TFLite's C structs, which
// start with 32-bit integers.
#include "base/numbers.h"
#include "formats/tflite/special_operators.h"
#include "graph/graph.h"
#include "ops/unpool.h"

enum { PADDING, STRIDE_X, STRIDE_Y, WINDOW_X, WINDOW_Y, ACTIVATION, FIELDS };
enum { SAME = 1, VALID = 2 };

// Makes `plain` the step with the first `count` fields as ordinary options.
static cleat_status read_options(const ct_tflite_step *step, int count, ct_tflite_options *options,
                                 ct_tflite_step *plain) {
    const uint8_t *bytes = step->options->custom;
    if (step->options->custom_size < count * sizeof(int32_t))
        return CT_TFLITE_WRONG("its options have %d bytes, but need %d",
                               (int)step->options->custom_size, count * (int)sizeof(int32_t));
    int32_t fields[FIELDS] = {0};
    for (int i = 0; i < count; i++, bytes += sizeof(int32_t))
        fields[i] = (int32_t)(bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24);
    if (fields[PADDING] != SAME && fields[PADDING] != VALID)
        return CT_TFLITE_WRONG("its padding is %d, which is neither SAME nor VALID",
                               (int)fields[PADDING]);
    *options = (ct_tflite_options){.padding = fields[PADDING] == SAME ? CT_TFLITE_PADDING_SAME
                                                                      : CT_TFLITE_PADDING_VALID,
                                   .stride = {fields[STRIDE_Y], fields[STRIDE_X]},
                                   .window = {fields[WINDOW_Y], fields[WINDOW_X]},
                                   .activation = fields[ACTIVATION]};
    *plain = *step;
    plain->options = options;
    return ct_tflite_require_positive("stride", options->stride);
}

// Several sizes of output fit one input, and only the declared shapes say which is meant. The same
// number of pixels follow the last stride when the input is resized.
static int64_t last_pixels(const ct_tflite_step *step, int axis, int window) {
    ct_tflite_ints input = step->tensors[0]->shape, output = step->results[0]->shape;
    int stride = step->options->stride[axis - 1];
    bool same = step->options->padding == CT_TFLITE_PADDING_SAME;
    if (input.count != 4 || output.count != 4 || ct_tflite_size_is_open(step->results[0], axis))
        return same ? stride : window;
    int64_t declared = output.items[axis] - (int64_t)(input.items[axis] - 1) * stride;
    int64_t least = same ? 1 : window;
    if (declared < least || declared >= least + stride)
        return same ? stride : window;
    return declared;
}

cleat_status ct_tflite_transpose_conv_bias(const ct_tflite_step *step) {
    ct_tflite_options options;
    ct_tflite_step plain;
    CT_TRY(read_options(step, STRIDE_Y + 1, &options, &plain));
    cleat_shape input = ct_tflite_input_shape(step, 0), filter = ct_tflite_input_shape(step, 1);
    int size[2];
    for (int axis = 1; axis <= 2; axis++) {
        int64_t pixels = (int64_t)(input.dims[axis] - 1) * options.stride[axis - 1] +
                         last_pixels(&plain, axis, filter.dims[axis]);
        size[axis - 1] = (int)CT_MIN(CT_MAX(pixels, 0), INT_MAX);
    }
    return ct_tflite_transposed(&plain, step->inputs[0], step->inputs[1], step->inputs[2], size);
}

static cleat_status describe_window(const ct_tflite_step *plain, ct_unpool_desc *desc) {
    const int *window = plain->options->window, *stride = plain->options->stride;
    *desc = CT_UNPOOL(.name = plain->name, .window = {window[0], window[1]},
                      .stride = {stride[0], stride[1]});
    CT_TRY(ct_tflite_require_positive("window", window));
    return ct_tflite_padding(plain, &desc->padding);
}

cleat_status ct_tflite_argmax_pool(const ct_tflite_step *step) {
    ct_tflite_options options;
    ct_tflite_step plain;
    ct_unpool_desc desc;
    CT_TRY(read_options(step, FIELDS, &options, &plain));
    CT_TRY(describe_window(&plain, &desc));
    CT_TRY(
        ct_graph_add(step->graph, &ct_argmax_pool_op, &desc, step->inputs, 1, step->outputs + 1));
    return ct_tflite_max_pool(&plain);
}

// Neither MediaPipe nor TFLite's delegates apply the activation here.
cleat_status ct_tflite_unpool(const ct_tflite_step *step) {
    ct_tflite_options options;
    ct_tflite_step plain;
    ct_unpool_desc desc;
    CT_TRY(read_options(step, WINDOW_Y + 1, &options, &plain));
    CT_TRY(describe_window(&plain, &desc));
    return ct_graph_add(step->graph, &ct_unpool_op, &desc, step->inputs, 2, step->outputs);
}
