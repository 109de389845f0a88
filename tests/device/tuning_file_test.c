// Tuning files outlive the release that wrote them. No kernel is compiled here.
#include "device/rig.h"

#include "base/file.h"
#include "graph/passes.h"
#include "graph/plan.h"

RIG_SUITE(tuning_file);

// Every release must follow this file, which is version 1. Its first device has a line for each
// layer of the graph below, in their order, and none names the layer's default.
static const char first_file[] =
    "cleat tuning 1\n"
    "\n"
    "[Mali-T628; driver 1.1; family midgard]\n"
    "conv2d float32[1,32,32,16] constant float32[16,3,3,16] to float32[1,32,32,16]"
    " window 3x3 stride 1x1 = register_tile/4x4v4g8x8, group 32\n"
    "conv2d float32[1,32,32,16] constant float32[16,3,5,1] to float32[1,28,28,16]"
    " window 3x5 stride 1x1 dilation 2x1 = register_tile/2x4v4\n"
    "conv2d int8[1,8,8,16] constant int8[8,1,1,16] to float32[1,8,8,8]"
    " window 1x1 stride 1x1 = generic\n"
    "transposed_conv2d float32[1,32,32,16] constant float32[16,2,2,8] to float32[1,64,64,8]"
    " window 2x2 stride 2x2 = generic\n"
    "gemm float32[64,48] constant float32[32,48] to float32[64,32] nt = generic\n"
    "softmax float32[64,48] to float32[64,48] axis 1 = generic\n"
    "reduce float32[1,32,32,16] to float32[1,16] axis 1 axis 2 = shared/8x4v4\n"
    "add float32[64,48] float16[48] to float32[64,48] = generic\n"
    "pool2d float32[1,32,32,16] to float32[1,10,16,16] window 3x2 stride 3x2 = generic\n"
    "pool2d_gradient float32[1,10,16,16] float32[1,32,32,16] to float32[1,32,32,16]"
    " window 3x2 stride 3x2 = vector/v4\n"
    "conv2d float32[1,32,32,16] float32[3,3,16,8] to float32[1,15,30,8]"
    " window 3x3 stride 2x1 = generic\n"
    "filter_gradient float32[1,32,32,16] float32[1,15,30,8] to float32[3,3,16,8]"
    " window 3x3 stride 2x1 = generic\n"
    "\n"
    "[Mali-T628; driver 1.2; family midgard]\n"
    "softmax float32[64,48] to float32[64,48] axis 1 = rows/32v4\n";

static cleat_graph *graph;

static cleat_value operand(cleat_dtype dtype, cleat_shape shape, bool constant) {
    cleat_tensor_desc desc = CLEAT_TENSOR(.dtype = dtype, .shape = shape);
    desc.quantisation.scale = dtype == CLEAT_INT8 ? 0.5F : 0;
    desc.data = constant ? CT_NEW(&rig_arena, float, ct_elements(&shape)) : NULL;
    cleat_value value;
    ASSERT_OK((constant ? cleat_graph_constant : cleat_graph_input)(graph, &desc, &value));
    return value;
}
#define INPUT(...) operand(CLEAT_FLOAT32, CLEAT_SHAPE(__VA_ARGS__), false)
#define CONSTANT(...) operand(CLEAT_FLOAT32, CLEAT_SHAPE(__VA_ARGS__), true)

static cleat_value latest;
#define ADD_OUTPUT(op, ...)                                                                        \
    ASSERT_OK(cleat_graph_##op(graph, __VA_ARGS__, &latest) ||                                     \
              cleat_graph_output(graph, latest, NULL))

static void add_gradient(cleat_value of) {
    cleat_value gradient = operand(CLEAT_FLOAT32, cleat_graph_value(graph, latest)->shape, false);
    ADD_OUTPUT(gradients, latest, gradient, &of, 1);
}

static void add_layers(void) {
    const cleat_value none = CLEAT_NO_VALUE, image = INPUT(1, 32, 32, 16);
    const cleat_value matrix = INPUT(64, 48), filter = INPUT(3, 3, 16, 8);
    ADD_OUTPUT(conv2d, &CLEAT_CONV2D(.padding = CLEAT_PAD_SAME, .activation = CLEAT_RELU), image,
               CONSTANT(16, 3, 3, 16), CONSTANT(16));
    ADD_OUTPUT(conv2d, &CLEAT_CONV2D(.dilation = {2, 1}, .groups = 16), image,
               CONSTANT(16, 3, 5, 1), none);
    cleat_value bytes = operand(CLEAT_INT8, CLEAT_SHAPE(1, 8, 8, 16), false);
    ADD_OUTPUT(conv2d, NULL, bytes, operand(CLEAT_INT8, CLEAT_SHAPE(8, 1, 1, 16), true), none);
    ADD_OUTPUT(transposed_conv2d, &CLEAT_TRANSPOSED_CONV2D(.stride = {2, 2}), image,
               CONSTANT(16, 2, 2, 8), none);
    ADD_OUTPUT(gemm, &CLEAT_GEMM(.transpose_b = true), matrix, CONSTANT(32, 48), none, none);
    ADD_OUTPUT(softmax, NULL, matrix);
    ADD_OUTPUT(reduce, &CLEAT_REDUCE(.axes = {false, true, true}), image);
    ADD_OUTPUT(binary, NULL, matrix, operand(CLEAT_FLOAT16, CLEAT_SHAPE(48), false));
    ADD_OUTPUT(pool2d, &CLEAT_POOL2D(.window = {3, 2}), image);
    add_gradient(image);
    ADD_OUTPUT(conv2d, &CLEAT_CONV2D(.stride = {2, 1}, .filter_layout = CLEAT_FILTER_HWIO), image,
               filter, none);
    add_gradient(filter);
}

static cleat_context *open_mali(const char *tuning_file) {
    rig_imitate(
        JSON([ {"devices" : [ {"CL_DEVICE_NAME" : "Mali-T628", "CL_DRIVER_VERSION" : "1.1"} ]} ]));
    cleat_context *context;
    ASSERT_OK(cleat_context_create(&CLEAT_CONTEXT(.family = "midgard", .tuning_file = tuning_file),
                                   &context));
    return context;
}

// It is on no device, but has the variants that it would have there.
static cleat_plan *plan_with(const char *tuning_file) {
    cleat_context *context = open_mali(tuning_file);
    ct_target target = ct_target_of(context);
    ASSERT_OK(cleat_graph_create(&graph));
    add_layers();
    cleat_plan *plan;
    ASSERT_OK(ct_rewrite_for(NULL, &target, graph));
    ASSERT_OK(ct_plan_create(NULL, &target, graph, &plan));
    cleat_graph_destroy(graph);
    cleat_context_destroy(context);
    return plan;
}

Test(tuning_file, version_1_is_followed_for_every_kind_of_layer) {
    rig_write("tuning", first_file);
    rig_listen(CLEAT_LOG_WARNING);
    cleat_plan *tuned = plan_with(rig_path("tuning")), *usual = plan_with("");
    cr_expect_str_empty(rig_log());
    const char *choice = first_file;
    for (int i = 0; i < cleat_plan_layer_count(tuned); i++) {
        choice = strstr(choice, " = ");
        cr_assert_not_null(choice, "layer %d has no line", i);
        choice += strlen(" = ");
        const char *name = ct_format(&rig_arena, "%.*s", (int)strcspn(choice, ",\n"), choice);
        const cleat_layer_info *layer = cleat_plan_layer(tuned, i);
        cr_expect_str_eq(layer->variant, name, "layer %d, %s, runs as %s", i, layer->op,
                         layer->variant);
        cr_expect_str_neq(cleat_plan_layer(usual, i)->variant, name, "layer %d proves nothing", i);
    }
    cr_expect_eq(strstr(choice, "\n["), strchr(choice, '\n') + 1, "a line has no layer");
    cr_expect_eq(tuned->schedule.steps.items[0].group_size, 32);
    cleat_plan_destroy(tuned);
    cleat_plan_destroy(usual);
}

Test(tuning_file, a_later_version_is_neither_followed_nor_overwritten) {
    const char *later = ct_format(&rig_arena, "cleat tuning 10%s", strchr(first_file, '\n'));
    rig_write("tuning", later);
    rig_listen(CLEAT_LOG_WARNING);
    cleat_context *context = open_mali(rig_path("tuning"));
    ASSERT_HAS(rig_log(), "a later version of Cleat: upgrade");
    cr_expect_eq(context->tuning.layers.count, 0);
    ASSERT_OK(cleat_graph_create(&graph));
    ADD_OUTPUT(softmax, NULL, INPUT(8));
    ASSERT_FAILS(cleat_graph_tune(context, graph, NULL, NULL), CLEAT_ERROR_FILE, "later version");
    void *text;
    size_t size;
    ASSERT_OK(ct_read_file(&rig_arena, rig_path("tuning"), SIZE_MAX, &text, &size));
    cr_expect_str_eq(text, later);
    cleat_graph_destroy(graph);
    cleat_context_destroy(context);
}
