#include "variant_test.h"

#include <stdlib.h>
#include <string.h>

typedef struct layer layer;
struct layer {
    const char *name;
    cleat_status (*add)(const layer *self, cleat_graph *graph, cleat_value *value);
    cleat_shape input;
    int window, filters; // A convolution without filters is depthwise.
    cleat_dtype dtype;   // Of the operands, or for float16 of all between two layers.
};

static cleat_tensor_desc describe(const layer *self, cleat_shape shape, float scale) {
    bool bytes = self->dtype == CLEAT_INT8;
    return CLEAT_TENSOR(.dtype = bytes ? CLEAT_INT8 : CLEAT_FLOAT32, .shape = shape,
                        .quantisation = {.scale = bytes ? scale : 0});
}

// The library draws its own floats, so only bytes need values.
static cleat_status add_weights(const layer *self, cleat_graph *graph, cleat_shape shape,
                                cleat_value *weights) {
    size_t count = 1;
    for (int axis = 0; axis < shape.rank; axis++)
        count *= (size_t)shape.dims[axis];
    uint8_t *data = tool_allocate(count, sizeof(float));
    for (size_t i = 0; self->dtype == CLEAT_INT8 && i < count; i++)
        data[i] = (uint8_t)((uint32_t)(i * i) * 2654435761U >> 24);
    cleat_tensor_desc desc = describe(self, shape, 1.0F / 1024);
    desc.data = data;
    cleat_status status = cleat_graph_constant(graph, &desc, weights);
    free(data);
    return status;
}

static cleat_status add_conv(const layer *self, cleat_graph *graph, cleat_value *value) {
    int channels = self->input.dims[3], filters = self->filters ? self->filters : channels;
    int groups = self->filters ? 1 : channels;
    cleat_value weights;
    cleat_status status = add_weights(
        self, graph, CLEAT_SHAPE(filters, self->window, self->window, channels / groups), &weights);
    if (status == CLEAT_OK)
        status =
            cleat_graph_conv2d(graph, &CLEAT_CONV2D(.padding = CLEAT_PAD_SAME, .groups = groups),
                               *value, weights, CLEAT_NO_VALUE, value);
    if (status == CLEAT_OK && self->dtype == CLEAT_INT8)
        status = cleat_graph_convert(
            graph, &CLEAT_CONVERT(.dtype = CLEAT_INT8, .quantisation = {.scale = 1}), *value,
            value);
    return status;
}

static cleat_status add_then_pointwise(const layer *self, cleat_graph *graph, cleat_value *value) {
    layer pointwise = *self;
    pointwise.window = 1;
    pointwise.filters = self->input.dims[3];
    cleat_status status = add_conv(self, graph, value);
    return status == CLEAT_OK ? add_conv(&pointwise, graph, value) : status;
}

static cleat_status add_pool(const layer *self, cleat_graph *graph, cleat_value *value) {
    cleat_pool2d_desc desc = CLEAT_POOL2D(.window = {self->window, self->window});
    return cleat_graph_pool2d(graph, &desc, *value, value);
}

static cleat_status add_softmax(const layer *self, cleat_graph *graph, cleat_value *value) {
    (void)self;
    return cleat_graph_softmax(graph, NULL, *value, value);
}

static cleat_status add_sum(const layer *self, cleat_graph *graph, cleat_value *value) {
    (void)self;
    return cleat_graph_reduce(graph, &CLEAT_REDUCE(.axes = {false, true}), *value, value);
}

static cleat_status add_sigmoid(const layer *self, cleat_graph *graph, cleat_value *value) {
    (void)self;
    return cleat_graph_activation(graph, &CLEAT_ACTIVATION(.activation = CLEAT_SIGMOID), *value,
                                  value);
}

static const layer layers[] = {
    {"pointwise", add_conv, {4, {1, 28, 28, 64}}, 1, 64, CLEAT_FLOAT32},
    {"3x3", add_conv, {4, {1, 56, 56, 128}}, 3, 128, CLEAT_FLOAT32},
    {"first layer", add_conv, {4, {1, 56, 56, 3}}, 3, 32, CLEAT_FLOAT32},
    {"one row", add_conv, {4, {1, 1, 1, 1024}}, 1, 100, CLEAT_FLOAT32},
    {"grouped", add_conv, {4, {1, 28, 28, 64}}, 3, 0, CLEAT_FLOAT32},
    {"separable", add_then_pointwise, {4, {1, 28, 28, 64}}, 3, 0, CLEAT_FLOAT32},
    {"8-bit", add_conv, {4, {1, 112, 112, 64}}, 1, 64, CLEAT_INT8},
    {"global pool", add_pool, {4, {1, 14, 14, 64}}, 14, 0, CLEAT_FLOAT32},
    {"long softmax", add_softmax, {2, {3, 1000}}, 0, 0, CLEAT_FLOAT32},
    {"sum", add_sum, {2, {3, 8192}}, 0, 0, CLEAT_FLOAT32},
    {"sigmoid", add_sigmoid, {2, {3, 1000}}, 0, 0, CLEAT_FLOAT32},
    {"halves", add_then_pointwise, {4, {1, 28, 28, 64}}, 1, 64, CLEAT_FLOAT16},
};

const char *variant_test_name(int index) {
    return index < TOOL_COUNT(layers) ? layers[index].name : NULL;
}

cleat_precision variant_test_precision(int index) {
    return layers[index].dtype == CLEAT_FLOAT16 ? CLEAT_PRECISION_F16 : CLEAT_PRECISION_F32;
}

static cleat_status build(const layer *self, cleat_graph *graph) {
    cleat_tensor_desc input = describe(self, self->input, 1);
    cleat_value value;
    cleat_status status = cleat_graph_input(graph, &input, &value);
    if (status == CLEAT_OK)
        status = self->add(self, graph, &value);
    return status == CLEAT_OK ? cleat_graph_output(graph, value, NULL) : status;
}

static cleat_status compile(cleat_context *context, const cleat_graph *graph, const char *candidate,
                            cleat_plan **plan) {
    cleat_status status = cleat_context_prefer_variant(context, candidate);
    return status == CLEAT_OK ? cleat_graph_compile(context, graph, plan) : status;
}

static const cleat_layer_info *last_layer(const cleat_plan *plan) {
    return cleat_plan_layer(plan, cleat_plan_layer_count(plan) - 1);
}

static bool same_variant(const char *a, const char *b) {
    return strncmp(a, b, strcspn(a, "/") + 1) == 0;
}

cleat_status variant_test_run(cleat_context *context, int index, bool every_tile,
                              variant_listener *listener, void *user) {
    cleat_graph *graph = NULL;
    cleat_plan *usual = NULL;
    cleat_status status = cleat_graph_create(&graph);
    if (status == CLEAT_OK)
        status = build(&layers[index], graph);
    if (status == CLEAT_OK)
        status = compile(context, graph, NULL, &usual);
    for (int i = 0; status == CLEAT_OK && i < last_layer(usual)->candidate_count - 1; i++) {
        const char *const *names = last_layer(usual)->candidates;
        if (!every_tile && i > 0 && same_variant(names[i - 1], names[i]))
            continue;
        cleat_plan *plan = NULL;
        status = compile(context, graph, names[i], &plan);
        if (status == CLEAT_OK)
            listener(names[i], strcmp(last_layer(plan)->variant, names[i]) == 0, user);
        cleat_plan_destroy(plan);
    }
    cleat_plan_destroy(usual);
    cleat_graph_destroy(graph);
    return status;
}
