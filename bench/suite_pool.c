#include "suite.h"
#include "window.h"

#include <math.h>

static const char *word(int index) {
    static const char *const words[] = {
        [CLEAT_POOL_MAX] = "max", [CLEAT_POOL_AVERAGE] = "average", NULL};
    return words[index];
}

static tool_status from_numbers(const int *numbers, int pooling, workload *work) {
    image_shape input = {numbers[0], numbers[1], numbers[2], numbers[3]};
    work->pool = (pool_shape){input, numbers[4], numbers[5], (cleat_pooling)pooling};
    return TOOL_OK;
}

// A global pool gives what one window as large as the image's longer side does.
static pool_shape with_window(pool_shape shape) {
    if (shape.window == 0) {
        image_shape input = shape.input;
        shape.window = shape.stride = input.height > input.width ? input.height : input.width;
    }
    return shape;
}

static problem describe(const workload *work) {
    pool_shape shape = with_window(work->pool);
    image_shape input = shape.input;
    int numbers[] = {input.batch,    input.height, input.width,
                     input.channels, shape.window, shape.stride};
    return (problem){
        .text = suite_shape_text(numbers, TOOL_COUNT(numbers), word((int)shape.pooling)),
        .operands = {image_tensor_shape(input)},
        .input_count = 1,
        .spread = 1,
        .output =
            image_tensor_shape(window_output(input, input.channels, shape.window, shape.stride)),
        .terms = (double)shape.window * shape.window,
    };
}

static cleat_status create_plan(cleat_context *context, const workload *work,
                                const cleat_tensor_desc *operands, cleat_plan **plan) {
    const pool_shape *shape = &work->pool;
    cleat_pool2d_desc desc =
        CLEAT_POOL2D(.name = work->name, .pooling = shape->pooling, .global = shape->window == 0);
    if (!desc.global) {
        desc.window[0] = desc.window[1] = shape->window;
        desc.stride[0] = desc.stride[1] = shape->stride;
        desc.padding = CLEAT_PAD_SAME;
    }
    return cleat_pool2d_create(context, &desc, &operands[0], plan);
}

static expectation expect(const workload *work, float *const *operands, int index) {
    pool_shape shape = with_window(work->pool);
    window_place place =
        window_place_of(shape.input, shape.input.channels, shape.window, shape.stride, index);
    double area = (double)(place.bottom - place.top) * (place.right - place.left);
    double largest = -INFINITY;
    exact_sum mean = {0};
    for (int y = place.top; y < place.bottom; y++) {
        for (int x = place.left; x < place.right; x++) {
            double value = operands[0][pixel_index(shape.input, place.image, y, x) + place.channel];
            largest = fmax(largest, value);
            sum_add(&mean, value / area);
        }
    }
    return shape.pooling == CLEAT_POOL_MAX ? (expectation){largest, 0} : sum_expectation(mean);
}

const suite pool_suite = {
    .name = "pool",
    .workloads = pool_workloads,
    .memory_bound = true,
    .shape_syntax = "N,H,W,C,WINDOW,STRIDE",
    .number_count = 6,
    .word = word,
    .from_numbers = from_numbers,
    .describe = describe,
    .create_plan = create_plan,
    .expect = expect,
};
