#include "self_test.h"

#include <math.h>
#include <stdlib.h>

// Every test reads one image, whose sizes fill no tile evenly. GEMM takes its pixels as rows.
enum { HEIGHT = 13, WIDTH = 11, PIXELS = HEIGHT * WIDTH, CHANNELS = 20, WINDOW = 3 };
enum { VALUES = PIXELS * CHANNELS, WEIGHTS = CHANNELS * WINDOW * WINDOW * CHANNELS };

// Sums of at most 180 products round by under 180 * 2^-24 of their terms' magnitudes.
static const double tolerance = 1e-4;

typedef struct operands {
    float input[VALUES];
    float weights[WEIGHTS];
    float bias[CHANNELS];
    float output[VALUES]; // Each operator keeps its input's shape.
} operands;

#define IMAGE CLEAT_TENSOR(.shape = CLEAT_SHAPE(1, HEIGHT, WIDTH, CHANNELS))
#define CONSTANT(values, ...) CLEAT_TENSOR(.shape = CLEAT_SHAPE(__VA_ARGS__), .data = (values))

// The input under one cell of the window round `pixel`, or `padding` outside the image.
static double under_window(const operands *data, int pixel, int cell, int channel, double padding) {
    int y = pixel / WIDTH + cell / WINDOW - WINDOW / 2;
    int x = pixel % WIDTH + cell % WINDOW - WINDOW / 2;
    bool inside = y >= 0 && y < HEIGHT && x >= 0 && x < WIDTH;
    return inside ? data->input[(y * WIDTH + x) * CHANNELS + channel] : padding;
}

static cleat_status create_gemm(cleat_context *context, const operands *data, cleat_plan **plan) {
    return cleat_gemm_create(context, NULL, &CLEAT_TENSOR(.shape = CLEAT_SHAPE(PIXELS, CHANNELS)),
                             &CONSTANT(data->weights, CHANNELS, CHANNELS), NULL,
                             &CONSTANT(data->bias, CHANNELS), plan);
}

static double expect_gemm(const operands *data, int pixel, int channel) {
    double sum = data->bias[channel];
    for (int k = 0; k < CHANNELS; k++)
        sum += (double)data->input[pixel * CHANNELS + k] * data->weights[k * CHANNELS + channel];
    return sum;
}

static cleat_status create_grouped(cleat_context *context, const operands *data, int groups,
                                   cleat_plan **plan) {
    cleat_conv2d_desc desc = CLEAT_CONV2D(.padding = CLEAT_PAD_SAME, .groups = groups);
    return cleat_conv2d_create(
        context, &desc, &IMAGE,
        &CONSTANT(data->weights, CHANNELS, WINDOW, WINDOW, CHANNELS / groups),
        &CONSTANT(data->bias, CHANNELS), plan);
}

static double expect_grouped(const operands *data, int groups, int pixel, int channel) {
    int group_size = CHANNELS / groups;
    int first = channel / group_size * group_size;
    const float *weight = data->weights + channel * WINDOW * WINDOW * group_size;
    double sum = data->bias[channel];
    for (int cell = 0; cell < WINDOW * WINDOW; cell++)
        for (int k = 0; k < group_size; k++)
            sum += under_window(data, pixel, cell, first + k, 0) * *weight++;
    return sum;
}

static cleat_status create_conv(cleat_context *context, const operands *data, cleat_plan **plan) {
    return create_grouped(context, data, 1, plan);
}

static double expect_conv(const operands *data, int pixel, int channel) {
    return expect_grouped(data, 1, pixel, channel);
}

static cleat_status create_depthwise(cleat_context *context, const operands *data,
                                     cleat_plan **plan) {
    return create_grouped(context, data, CHANNELS, plan);
}

static double expect_depthwise(const operands *data, int pixel, int channel) {
    return expect_grouped(data, CHANNELS, pixel, channel);
}

static cleat_status create_pool(cleat_context *context, const operands *data, cleat_plan **plan) {
    (void)data;
    cleat_pool2d_desc desc =
        CLEAT_POOL2D(.window = {WINDOW, WINDOW}, .stride = {1, 1}, .padding = CLEAT_PAD_SAME);
    return cleat_pool2d_create(context, &desc, &IMAGE, plan);
}

static double expect_pool(const operands *data, int pixel, int channel) {
    double greatest = -INFINITY;
    for (int cell = 0; cell < WINDOW * WINDOW; cell++)
        greatest = fmax(greatest, under_window(data, pixel, cell, channel, -INFINITY));
    return greatest;
}

static cleat_status create_softmax(cleat_context *context, const operands *data,
                                   cleat_plan **plan) {
    (void)data;
    return cleat_softmax_create(context, NULL, &IMAGE, plan);
}

static double expect_softmax(const operands *data, int pixel, int channel) {
    const float *row = data->input + pixel * CHANNELS;
    double sum = 0;
    for (int k = 0; k < CHANNELS; k++)
        sum += exp((double)row[k] - row[channel]);
    return 1 / sum;
}

static const struct {
    const char *name;
    cleat_status (*create)(cleat_context *context, const operands *data, cleat_plan **plan);
    double (*expect)(const operands *data, int pixel, int channel);
} tests[] = {
    {"gemm", create_gemm, expect_gemm},
    {"conv", create_conv, expect_conv},
    {"depthwise", create_depthwise, expect_depthwise},
    {"pool", create_pool, expect_pool},
    {"softmax", create_softmax, expect_softmax},
};

const char *self_test_name(int index) {
    return index < TOOL_COUNT(tests) ? tests[index].name : NULL;
}

// From -1 to 1, the same on every machine.
static void fill_randomly(float *values, int count, uint32_t seed) {
    for (int i = 0; i < count; i++) {
        seed = seed * 1664525U + 1013904223U;
        values[i] = (float)(seed >> 8) / (1 << 23) - 1;
    }
}

static operands *draw_operands(void) {
    operands *data = tool_allocate(1, sizeof *data);
    fill_randomly(data->input, VALUES, 1);
    fill_randomly(data->weights, WEIGHTS, 2);
    fill_randomly(data->bias, CHANNELS, 3);
    return data;
}

static double relative_error(const operands *data, int rows,
                             double (*expect)(const operands *data, int row, int channel)) {
    double worst = 0, magnitude = 0;
    for (int i = 0; i < rows * CHANNELS; i++) {
        if (isnan(data->output[i]))
            return NAN;
        double expected = expect(data, i / CHANNELS, i % CHANNELS);
        worst = fmax(worst, fabs(data->output[i] - expected));
        magnitude = fmax(magnitude, fabs(expected));
    }
    return worst / magnitude;
}

cleat_status self_test_run(cleat_context *context, int index, self_test_result *result,
                           tool_text *problem) {
    operands *data = draw_operands();
    cleat_plan *plan = NULL;
    cleat_status status = tests[index].create(context, data, &plan);
    if (status == CLEAT_OK)
        status = cleat_plan_run_host(plan, (const void *[]){data->input}, (void *[]){data->output});
    if (status == CLEAT_OK) {
        const cleat_layer_info *layer = cleat_plan_layer(plan, 0);
        snprintf(result->variant.text, sizeof result->variant.text, "%s", layer->variant);
        snprintf(result->best.text, sizeof result->best.text, "%s", layer->candidates[0]);
        result->error = relative_error(data, PIXELS, tests[index].expect);
        result->right = result->error <= tolerance;
    } else {
        tool_append(problem, "%s", cleat_last_error());
    }
    cleat_plan_destroy(plan);
    free(data);
    return status;
}

// ---- Training ----

static cleat_status add_regression(cleat_graph *graph, const operands *data, cleat_value *loss) {
    cleat_tensor_desc rows = CLEAT_TENSOR(.shape = CLEAT_SHAPE(PIXELS, CHANNELS));
    cleat_tensor_desc first = CONSTANT(data->weights, CHANNELS, CHANNELS);
    first.name = "weights";
    cleat_value input, weights, output;
    cleat_status status = cleat_graph_input(graph, &rows, &input);
    if (status == CLEAT_OK)
        status = cleat_graph_weight(graph, &first, NULL, &weights);
    if (status == CLEAT_OK)
        status =
            cleat_graph_gemm(graph, NULL, input, weights, CLEAT_NO_VALUE, CLEAT_NO_VALUE, &output);
    if (status == CLEAT_OK)
        status = cleat_graph_loss(graph, &CLEAT_LOSS(.loss = CLEAT_SQUARED_ERROR), output, input,
                                  CLEAT_NO_VALUE, loss);
    return status == CLEAT_OK ? cleat_graph_output(graph, *loss, NULL) : status;
}

// The model learns to give back its input, at a rate of 1, and has no bias.
static double expect_weight(const operands *data, int row, int column) {
    double slope = 0;
    for (int pixel = 0; pixel < PIXELS; pixel++)
        slope += (expect_gemm(data, pixel, column) - data->bias[column] -
                  data->input[pixel * CHANNELS + column]) *
                 data->input[pixel * CHANNELS + row];
    return data->weights[row * CHANNELS + column] - 2 * slope / VALUES;
}

static cleat_status take_step(cleat_trainer *trainer, operands *data) {
    cleat_graph *graph = NULL;
    cleat_plan *plan = NULL;
    cleat_value loss = CLEAT_NO_VALUE;
    cleat_status status = cleat_graph_create(&graph);
    if (status == CLEAT_OK)
        status = add_regression(graph, data, &loss);
    if (status == CLEAT_OK)
        status = cleat_trainer_compile(trainer, graph, &CLEAT_STEP(.loss = loss), &plan);
    if (status == CLEAT_OK)
        status = cleat_trainer_start_step(trainer, plan, (const void *[]){data->input});
    if (status == CLEAT_OK)
        status = cleat_trainer_finish_step(trainer, NULL, NULL);
    if (status == CLEAT_OK)
        status = cleat_trainer_read(trainer, "weights", data->output,
                                    sizeof(float) * CHANNELS * CHANNELS);
    cleat_plan_destroy(plan);
    cleat_graph_destroy(graph);
    return status;
}

cleat_status self_test_train(cleat_context *context, self_test_result *result, tool_text *problem) {
    operands *data = draw_operands();
    cleat_trainer *trainer = NULL;
    cleat_status status =
        cleat_trainer_create(context, &CLEAT_TRAINER(.learning_rate = &(double){1}), &trainer);
    if (status == CLEAT_OK)
        status = take_step(trainer, data);
    if (status == CLEAT_OK) {
        result->error = relative_error(data, CHANNELS, expect_weight);
        result->right = result->error <= tolerance;
    } else {
        tool_append(problem, "%s", cleat_last_error());
    }
    cleat_trainer_destroy(trainer);
    free(data);
    return status;
}
