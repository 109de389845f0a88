#include "frame_plan.h"

enum { COLOURS = 3, MOST_CHANNELS = 4 };

// Each step replaces `value`, and does nothing once one has failed.
typedef struct chain {
    cleat_graph *graph;
    cleat_value value;
    cleat_status status;
} chain;

#define STEP(link, call) ((link)->status = (link)->status == CLEAT_OK ? (call) : (link)->status)

static void fit(chain *c, int width, int height, const resample_target *target) {
    cleat_area area = resample_area(target, width, height);
    cleat_tensor_desc frame = CLEAT_TENSOR(.name = "frame", .dtype = CLEAT_UINT8,
                                           .shape = CLEAT_SHAPE(1, height, width, COLOURS));
    cleat_resize_desc resize =
        CLEAT_RESIZE(.size = {area.height, area.width}, .half_pixel_centers = true);
    cleat_pad_desc pad = CLEAT_PAD(.before = {0, area.y, area.x},
                                   .after = {0, target->height - area.height - area.y,
                                             target->width - area.width - area.x},
                                   .value = UINT8_MAX / 2.0);
    STEP(c, cleat_graph_input(c->graph, &frame, &c->value));
    STEP(c, cleat_graph_resize(c->graph, &resize, c->value, &c->value));
    if (area.width < target->width || area.height < target->height)
        STEP(c, cleat_graph_pad(c->graph, &pad, c->value, &c->value));
}

// One pointwise convolution mixes the channels and scales them to the range.
static void recolour(chain *c, const resample_target *target) {
    float filter[MOST_CHANNELS][COLOURS] = {{0}}, bias[MOST_CHANNELS] = {0};
    for (int i = 0; i < COLOURS; i++) {
        bool grey = target->channels == 1;
        filter[grey ? 0 : i][i] =
            (grey ? resample_luma[i] : 1) * (target->high - target->low) / UINT8_MAX;
        bias[i] = target->low;
    }
    cleat_tensor_desc constants[2] = {
        CLEAT_TENSOR(.shape = CLEAT_SHAPE(target->channels, 1, 1, COLOURS), .data = filter),
        CLEAT_TENSOR(.shape = CLEAT_SHAPE(target->channels), .data = bias)};
    cleat_value operands[2] = {0};
    for (int i = 0; i < 2; i++)
        STEP(c, cleat_graph_constant(c->graph, &constants[i], &operands[i]));
    STEP(c, cleat_graph_conv2d(c->graph, NULL, c->value, operands[0], operands[1], &c->value));
}

// Plain integers are made as quantised ones with a step of 1, which are rounded and not cut short.
static void convert(chain *c, const cleat_tensor_desc *input) {
    cleat_convert_desc to =
        CLEAT_CONVERT(.dtype = input->dtype, .quantisation = input->quantisation);
    bool is_float = to.dtype == CLEAT_FLOAT32 || to.dtype == CLEAT_FLOAT16;
    if (to.dtype == CLEAT_INT64) // It is never quantised.
        STEP(c, cleat_graph_unary(c->graph, &CLEAT_UNARY(.op = CLEAT_ROUND), c->value, &c->value));
    else if (!is_float && to.quantisation.scale == 0)
        to.quantisation.scale = 1;
    if (to.dtype != CLEAT_FLOAT32)
        STEP(c, cleat_graph_convert(c->graph, &to, c->value, &c->value));
    if (input->shape.rank == 3)
        STEP(c, cleat_graph_reshape(c->graph, &CLEAT_RESHAPE(.shape = input->shape), c->value,
                                    &c->value));
}

tool_status frame_plan_create(cleat_context *context, int width, int height,
                              const resample_target *target, const cleat_tensor_desc *input,
                              cleat_plan **plan) {
    chain c = {0};
    STEP(&c, cleat_graph_create(&c.graph));
    fit(&c, width, height, target);
    recolour(&c, target);
    convert(&c, input);
    STEP(&c, cleat_graph_output(c.graph, c.value, NULL));
    STEP(&c, cleat_graph_compile(context, c.graph, plan));
    tool_status status = tool_check(c.status);
    cleat_graph_destroy(c.graph);
    return status;
}
