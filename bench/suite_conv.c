// The filter is a constant, as in inference. There is no bias and no activation, since the peer
// has neither.
#include "suite.h"
#include "window.h"

static tool_status from_numbers(const int *numbers, int word, workload *work) {
    (void)word;
    image_shape input = {numbers[0], numbers[1], numbers[2], numbers[3]};
    conv_shape shape = {input, numbers[4], numbers[5], numbers[6], numbers[7]};
    if (input.channels % shape.groups != 0 || shape.output_channels % shape.groups != 0)
        return tool_fail(TOOL_BAD_INPUT,
                         "--shape '%s': GROUPS (%d) must divide both CIN (%d) and COUT (%d)",
                         work->name, shape.groups, input.channels, shape.output_channels);
    work->conv = shape;
    return TOOL_OK;
}

static problem describe(const workload *work) {
    const conv_shape *shape = &work->conv;
    image_shape input = shape->input;
    image_shape filter = conv_filter_shape(shape);
    int numbers[] = {input.batch,  input.height,  input.width,   input.channels,
                     filter.batch, shape->window, shape->stride, shape->groups};
    return (problem){
        .text = suite_shape_text(numbers, TOOL_COUNT(numbers), NULL),
        .operands = {image_tensor_shape(input), image_tensor_shape(filter)},
        .input_count = 1,
        .constant_count = 1,
        .spread = 1,
        .output = image_tensor_shape(
            window_output(input, shape->output_channels, shape->window, shape->stride)),
        .terms = (double)filter.height * filter.width * filter.channels,
    };
}

static cleat_status create_plan(cleat_context *context, const workload *work,
                                const cleat_tensor_desc *operands, cleat_plan **plan) {
    const conv_shape *shape = &work->conv;
    cleat_conv2d_desc desc =
        CLEAT_CONV2D(.name = work->name, .stride = {shape->stride, shape->stride},
                     .padding = CLEAT_PAD_SAME, .groups = shape->groups);
    return cleat_conv2d_create(context, &desc, &operands[0], &operands[1], NULL, plan);
}

static expectation expect(const workload *work, float *const *operands, int index) {
    const conv_shape *shape = &work->conv;
    image_shape filter = conv_filter_shape(shape);
    window_place place =
        window_place_of(shape->input, shape->output_channels, shape->window, shape->stride, index);
    int group = place.channel / (shape->output_channels / shape->groups);
    exact_sum sum = {0};
    for (int y = place.top; y < place.bottom; y++) {
        for (int x = place.left; x < place.right; x++) {
            const float *pixel = operands[0] + pixel_index(shape->input, place.image, y, x);
            const float *tap = operands[1] + pixel_index(filter, place.channel, y - place.origin_y,
                                                         x - place.origin_x);
            for (int i = 0; i < filter.channels; i++)
                sum_add(&sum, (double)pixel[group * filter.channels + i] * tap[i]);
        }
    }
    return sum_expectation(sum);
}

const suite conv_suite = {
    .name = "conv",
    .workloads = conv_workloads,
    .shape_syntax = "N,H,W,CIN,COUT,WINDOW,STRIDE,GROUPS",
    .number_count = 8,
    .from_numbers = from_numbers,
    .describe = describe,
    .create_plan = create_plan,
    .expect = expect,
    .create_peer = peer_create_conv,
};
