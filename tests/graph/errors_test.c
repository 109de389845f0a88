// A wrong call is refused with the thing and the cause, and leaves the graph as it was.
#include "graph/layers.h"

#include <limits.h>
#include <math.h>
#include <string.h>

static network *net;
static cleat_value image; // [1,5,5,24]

static void start(void) {
    net = network_create("errors", 0);
    image = network_input(net, CLEAT_SHAPE(1, 5, 5, 24));
}

TestSuite(errors, .init = start);

// The message must hold every one of `words`, until NULL.
static void expect_refusal(int line, cleat_status status, cleat_status expected,
                           const char *const *words) {
    const char *message = status == CLEAT_OK ? "" : cleat_last_error();
    cr_expect_eq(status, expected, "line %d: the status is \"%s\", not \"%s\": %s", line,
                 cleat_status_name(status), cleat_status_name(expected), message);
    for (; *words && status != CLEAT_OK; words++)
        cr_expect_not_null(strstr(message, *words), "line %d: \"%s\" does not say \"%s\"", line,
                           message, *words);
}
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define REFUSED(call, ...) expect_refusal(__LINE__, call, CLEAT_ERROR_ARGUMENT, WORDS(__VA_ARGS__))
#define UNSUPPORTED(call, ...)                                                                     \
    expect_refusal(__LINE__, call, CLEAT_ERROR_UNSUPPORTED, WORDS(__VA_ARGS__))

static cleat_status try_node(const test_operator *op, const void *desc, operand_list operands) {
    cleat_value output;
    return op->add_node(net->graph, desc, operands.at, count_operands(&operands), &output);
}

// Every test ends by showing that the graph still works and has gained no layer.
static void check_graph_still_works(void) {
    check_output(net, add_max_pool(net, image, 2), "pool2d");
}

#define CONSTANT(...) network_constant(net, CLEAT_SHAPE(__VA_ARGS__))
#define CONV(...) &conv2d_operator, &CLEAT_CONV2D(.name = "block3/expand", __VA_ARGS__)

Test(errors, convolution_names_what_does_not_fit) {
    cleat_value filter = CONSTANT(8, 3, 3, 24);
    operand_list usual = OPERANDS(image, filter);
    REFUSED(try_node(CONV(.groups = 1), OPERANDS(image, CONSTANT(8, 3, 3, 32))), "conv2d",
            "block3/expand", "24", "32");
    REFUSED(try_node(CONV(.groups = 1), OPERANDS(image, filter, CONSTANT(9))), "bias", "8", "9");
    REFUSED(try_node(CONV(.groups = 1), OPERANDS(CONSTANT(5, 24), filter)), "input", "[5,24]");
    REFUSED(try_node(CONV(.groups = 1), OPERANDS(image)), "block3/expand", "filter");
    REFUSED(try_node(CONV(.groups = 3), OPERANDS(image, CONSTANT(8, 3, 3, 8))), "group", "3", "8");
    REFUSED(try_node(CONV(.groups = -1), usual), "group");
    REFUSED(try_node(CONV(.stride = {-1, 1}), usual), "stride");
    REFUSED(try_node(CONV(.dilation = {1, -2}), usual), "dilation");
    REFUSED(try_node(CONV(.dilation = {3, 1}), usual), "window", "7", "5");
    REFUSED(try_node(CONV(.dilation = {INT_MAX, INT_MAX}), usual), "block3/expand");
    REFUSED(try_node(CONV(.padding = CLEAT_PAD_EXPLICIT, .pad_after = {0, -1}), usual), "pad");
    REFUSED(try_node(CONV(.padding = (cleat_padding)7), usual), "padding", "7");
    REFUSED(try_node(CONV(.filter_layout = (cleat_filter_layout)7), usual), "layout", "7");
    REFUSED(try_node(CONV(.activation = (cleat_activation)99), usual), "activation", "99");
    check_graph_still_works();
}

#define TRANSPOSED(...)                                                                            \
    &transposed_conv2d_operator, &CLEAT_TRANSPOSED_CONV2D(.name = "up", __VA_ARGS__)

Test(errors, transposed_convolution_names_what_does_not_fit) {
    cleat_value filter = CONSTANT(24, 3, 3, 8);
    operand_list usual = OPERANDS(image, filter);
    REFUSED(try_node(TRANSPOSED(.groups = 1), OPERANDS(image, CONSTANT(8, 3, 3, 24))),
            "transposed_conv2d \"up\"", "input has 24 channels", "filter's O is 8");
    REFUSED(try_node(TRANSPOSED(.groups = 1), OPERANDS(image, filter, CONSTANT(24))), "bias",
            "[8]");
    REFUSED(try_node(TRANSPOSED(.groups = 1), OPERANDS(CONSTANT(5, 24), filter)), "input",
            "[5,24]");
    REFUSED(try_node(TRANSPOSED(.groups = 1), OPERANDS(image, CONSTANT(24, 8))), "filter",
            "[24,8]");
    REFUSED(try_node(TRANSPOSED(.groups = 1), OPERANDS(image)), "up", "filter");
    REFUSED(try_node(TRANSPOSED(.groups = 5), usual), "5 groups", "24 input channels");
    REFUSED(try_node(TRANSPOSED(.groups = -1), usual), "-1 groups");
    REFUSED(try_node(TRANSPOSED(.stride = {2, 2}, .size = {11, 13}), usual), "[1,11,13,8]",
            "comes from [1,5,6,24]");
    REFUSED(try_node(TRANSPOSED(.size = {2, 7}), usual), "output", "2 pixels high");
    REFUSED(try_node(TRANSPOSED(.size = {7, -1}), usual), "-1 pixels wide");
    REFUSED(try_node(TRANSPOSED(.padding = CLEAT_PAD_EXPLICIT, .pad_before = {9, 0}), usual),
            "0 pixels high", "padding");
    REFUSED(try_node(TRANSPOSED(.stride = {INT_MAX, 1}), usual), "pixels high");
    REFUSED(try_node(TRANSPOSED(.stride = {-1, 1}), usual), "stride");
    REFUSED(try_node(TRANSPOSED(.padding = (cleat_padding)7), usual), "padding", "7");
    REFUSED(try_node(TRANSPOSED(.filter_layout = (cleat_filter_layout)7), usual), "layout", "7");
    REFUSED(try_node(TRANSPOSED(.activation = (cleat_activation)99), usual), "activation", "99");
    check_graph_still_works();
}

#define GEMM(...) &gemm_operator, &CLEAT_GEMM(.name = "logits", __VA_ARGS__)

Test(errors, product_names_what_does_not_fit) {
    cleat_value a = CONSTANT(3, 17), b = CONSTANT(17, 5);
    REFUSED(try_node(GEMM(.transpose_b = true), OPERANDS(a, b)), "gemm", "logits", "17", "5");
    REFUSED(try_node(GEMM(.beta = 0), OPERANDS(CONSTANT(17), b)), "[17]");
    REFUSED(try_node(GEMM(.beta = 0), OPERANDS(CONSTANT(2, 3, 17), CONSTANT(4, 17, 5))), "batch");
    REFUSED(try_node(GEMM(.beta = 1), OPERANDS(a, b)), "beta");
    REFUSED(try_node(GEMM(.beta = 1), OPERANDS(a, b, CONSTANT(5, 3))), "[5,3]", "[3,5]");
    REFUSED(try_node(GEMM(.beta = 0), OPERANDS(a, b, CLEAT_NO_VALUE, CONSTANT(3))), "bias", "5");
    check_graph_still_works();
}

#define POOL(...) &pool2d_operator, &CLEAT_POOL2D(.name = "shrink", __VA_ARGS__), OPERANDS(image)

Test(errors, pooling_names_what_does_not_fit) {
    REFUSED(try_node(POOL(.window = {2, 0})), "pool2d", "shrink", "window");
    REFUSED(try_node(POOL(.window = {2, 6})), "window", "6", "5");
    REFUSED(try_node(POOL(.window = {2, 2}, .stride = {1, -1})), "stride");
    REFUSED(try_node(POOL(.window = {2, 2}, .padding = CLEAT_PAD_EXPLICIT, .pad_before = {2, 0})),
            "pad", "window");
    REFUSED(try_node(POOL(.window = {2, 2}, .pooling = (cleat_pooling)7)), "pooling", "7");
    check_graph_still_works();
}

Test(errors, elementwise_operators_name_what_does_not_fit) {
    REFUSED(
        try_node(&binary_operator, &CLEAT_BINARY(.name = "skip"), OPERANDS(image, CONSTANT(23))),
        "skip", "[1,5,5,24]", "[23]", "broadcast");
    REFUSED(try_node(&binary_operator, &CLEAT_BINARY(.op = (cleat_binary_op)77),
                     OPERANDS(image, image)),
            "77");
    cleat_activation_desc clamp = CLEAT_ACTIVATION(.name = "limit", .activation = CLEAT_CLAMP,
                                                   .activation_params = {.min = 2, .max = 1});
    REFUSED(try_node(&activation_operator, &clamp, OPERANDS(image)), "limit", "min", "max");
    clamp.activation_params.min = NAN;
    REFUSED(try_node(&activation_operator, &clamp, OPERANDS(image)), "limit", "min");
    REFUSED(try_node(&softmax_operator, &CLEAT_SOFTMAX(.axis = &(int){-5}), OPERANDS(image)),
            "softmax", "axis", "-5");
    check_graph_still_works();
}

#define RESHAPE(...) &reshape_operator, &CLEAT_RESHAPE(.shape = CLEAT_SHAPE(__VA_ARGS__))

Test(errors, moving_operators_name_what_does_not_fit) {
    operand_list input = OPERANDS(image);
    REFUSED(try_node(&pad_operator, &CLEAT_PAD(.before = {0, -1}), input), "pad", "-1");
    REFUSED(try_node(&pad_operator, &CLEAT_PAD(.after = {0, 0, 0, 0, 1}), input), "pad", "axis");
    REFUSED(try_node(&concat_operator, &CLEAT_CONCAT(.axis = 4), input), "concat", "axis", "4");
    REFUSED(
        try_node(&concat_operator, &CLEAT_CONCAT(.axis = 3), OPERANDS(image, CONSTANT(1, 5, 4, 2))),
        "[1,5,4,2]", "[1,5,5,24]");
    REFUSED(try_node(&concat_operator, &CLEAT_CONCAT(.axis = 0), OPERANDS(0)), "concat", "input");
    REFUSED(try_node(RESHAPE(7, -1), input), "reshape", "600");
    REFUSED(try_node(RESHAPE(599), input), "599", "600");
    REFUSED(try_node(RESHAPE(-1, -1), input), "-1");
    REFUSED(try_node(RESHAPE(0, -1), input), "reshape");
    REFUSED(try_node(&resize_operator, &CLEAT_RESIZE(.size = {4, -4}), input), "resize", "size");
    check_graph_still_works();
}

Test(errors, rearranging_and_reducing_name_what_does_not_fit) {
    operand_list input = OPERANDS(image);
    REFUSED(try_node(&transpose_operator, &CLEAT_TRANSPOSE(.order = {0, 2, 2, 1}), input),
            "transpose", "each axis");
    REFUSED(try_node(&transpose_operator, &CLEAT_TRANSPOSE(.order = {0, 1, 2, 4}), input), "4",
            "[1,5,5,24]");
    cleat_shape part = CLEAT_SHAPE(1, 3, 5, 24);
    REFUSED(try_node(&slice_operator, &CLEAT_SLICE(.start = {0, 3}, .shape = part), input), "slice",
            "axis 1", "from 3 to 5");
    REFUSED(try_node(&slice_operator, &CLEAT_SLICE(.step = {1, -1}, .shape = part), input),
            "from 0 to -2");
    REFUSED(try_node(&slice_operator, &CLEAT_SLICE(.step = {1, INT_MAX}, .shape = part), input),
            "outside");
    REFUSED(try_node(&slice_operator, &CLEAT_SLICE(.shape = CLEAT_SHAPE(5)), input), "rank");
    REFUSED(try_node(&broadcast_operator, &CLEAT_BROADCAST(.shape = part), input), "[1,5,5,24]",
            "[1,3,5,24]");
    REFUSED(try_node(&broadcast_operator, &CLEAT_BROADCAST(.shape = CLEAT_SHAPE(24)), input),
            "does not broadcast");
    REFUSED(try_node(&reduce_operator, &CLEAT_REDUCE(.axes = {[4] = true}), input), "reduce",
            "axis 4");
    REFUSED(try_node(&unary_operator, &CLEAT_UNARY(.op = (cleat_unary_op)99), input), "99");
    check_graph_still_works();
}

Test(errors, result_too_large_to_index_is_refused) {
    operand_list input = OPERANDS(image);
    const cleat_status statuses[] = {
        try_node(&pad_operator, &CLEAT_PAD(.before = {INT_MAX}, .after = {INT_MAX}), input),
        try_node(&resize_operator, &CLEAT_RESIZE(.size = {65536, 65536}), input),
        try_node(CONV(.padding = CLEAT_PAD_EXPLICIT, .pad_before = {INT_MAX, INT_MAX}),
                 OPERANDS(image, CONSTANT(8, 1, 1, 24)))};
    for (int i = 0; i < CT_COUNT(statuses); i++)
        cr_expect(statuses[i] == CLEAT_ERROR_ARGUMENT || statuses[i] == CLEAT_ERROR_UNSUPPORTED,
                  "call %d gives \"%s\"", i, cleat_status_name(statuses[i]));
    check_graph_still_works();
}

Test(errors, a_tensor_has_a_limit_in_bytes) {
    cleat_value value;
    REFUSED(
        cleat_graph_input(net->graph, &CLEAT_TENSOR(.shape = CLEAT_SHAPE(32768, 32769)), &value),
        "float32 [32768,32769]", "4 GiB");
    REFUSED(try_node(&resize_operator, &CLEAT_RESIZE(.size = {8192, 8192}), OPERANDS(image)),
            "4 GiB");
    check_graph_still_works();
}

Test(errors, a_graph_has_a_limit_in_nodes) {
    cleat_value value = image;
    for (int i = 0; i < 65536; i++)
        cr_assert_eq(cleat_graph_softmax(net->graph, NULL, value, &value), CLEAT_OK);
    REFUSED(cleat_graph_softmax(net->graph, NULL, value, &value), "at most 65536 nodes");
}

Test(errors, wrong_values_and_descriptions_are_refused) {
    cleat_value value;
    cleat_graph *graph = net->graph;
    cleat_shape shape = CLEAT_SHAPE(2, 3);
    REFUSED(cleat_graph_softmax(graph, NULL, 4242, &value), "4242");
    REFUSED(cleat_graph_softmax(graph, NULL, image, NULL), "output", "NULL");
    REFUSED(cleat_graph_softmax(NULL, NULL, image, &value), "graph", "NULL");
    REFUSED(cleat_graph_output(graph, -3, NULL), "-3");
    REFUSED(cleat_graph_output(graph, image, &CLEAT_TENSOR(.row_stride = 23)), "stride", "23");
    REFUSED(cleat_graph_input(graph, &CLEAT_TENSOR(.shape = shape, .data = ""), &value), "data");
    REFUSED(cleat_graph_constant(graph, &CLEAT_TENSOR(.shape = shape), &value), "data");
    REFUSED(cleat_graph_input(graph, &CLEAT_TENSOR(.shape = {.rank = 7}), &value), "7");
    REFUSED(cleat_graph_input(graph, &CLEAT_TENSOR(.shape = CLEAT_SHAPE(2, -3)), &value), "-3");
    REFUSED(cleat_graph_input(graph, &CLEAT_TENSOR(.shape = shape, .offset = -1), &value),
            "offset");
    cr_expect_null(cleat_graph_value(graph, CLEAT_NO_VALUE));
    cr_expect_null(cleat_graph_value(graph, 4242));
    check_graph_still_works();
}

static cleat_value typed(cleat_shape shape, type_choice type) {
    return network_operand(net,
                           (operand_spec){.shape = shape, .kind = OPERAND_CONSTANT, .type = type});
}

#define GATHER(...) &gather_operator, &CLEAT_GATHER(.name = "lookup", __VA_ARGS__)

Test(errors, picking_operators_name_what_does_not_fit) {
    cleat_value indices = typed(CLEAT_SHAPE(2, 3), I32);
    operand_list usual = OPERANDS(image, indices);
    REFUSED(try_node(GATHER(.axis = 4), usual), "gather", "lookup", "axis", "4");
    REFUSED(try_node(GATHER(.axis = 1), OPERANDS(image, CONSTANT(2))), "indices", "float32");
    REFUSED(try_node(GATHER(.axis = 1), OPERANDS(image, typed(CLEAT_SHAPE(2), QI8))), "indices");
    REFUSED(try_node(GATHER(.axis = 1, .batch_dims = 2), usual), "batch_dims", "2");
    REFUSED(try_node(GATHER(.axis = 1, .batch_dims = -1), usual), "batch_dims", "-1");
    REFUSED(try_node(GATHER(.axis = 1, .batch_dims = 1), usual), "[1,5,5,24]", "[2,3]");
    REFUSED(try_node(GATHER(.axis = 2, .coordinates = true), usual), "3 coordinates");
    REFUSED(try_node(GATHER(.coordinates = true), OPERANDS(image, typed((cleat_shape){0}, I32))),
            "indices");
    UNSUPPORTED(try_node(GATHER(.axis = 0), OPERANDS(image, typed(CLEAT_SHAPE(1, 1, 1, 1), I32))),
                "7");
    REFUSED(try_node(&arg_reduce_operator, &CLEAT_ARG_REDUCE(.axis = 1), OPERANDS(CONSTANT(2, 0))),
            "arg_reduce", "empty");
    REFUSED(try_node(&cumsum_operator, &CLEAT_CUMSUM(.axis = -5), OPERANDS(image)), "cumsum", "-5");
    REFUSED(
        try_node(&select_operator, &CLEAT_SELECT(.name = "mask"), OPERANDS(image, image, image)),
        "mask", "condition", "bool");
    check_graph_still_works();
}

// As an input, or with `data` as a constant.
static cleat_status try_quantised(cleat_dtype dtype, cleat_quantisation quantisation,
                                  const void *data) {
    cleat_value value;
    cleat_tensor_desc desc = CLEAT_TENSOR(.name = "codes", .dtype = dtype, .shape = CLEAT_SHAPE(2),
                                          .quantisation = quantisation, .data = data);
    return data ? cleat_graph_constant(net->graph, &desc, &value)
                : cleat_graph_input(net->graph, &desc, &value);
}
#define QUANTISED(dtype, data, ...) try_quantised(dtype, (cleat_quantisation){__VA_ARGS__}, data)
#define CONVERT(...) &convert_operator, &CLEAT_CONVERT(.name = "pack", __VA_ARGS__), OPERANDS(image)

Test(errors, bad_quantisation_is_refused) {
    const float good[] = {1, 2}, bad[] = {1, NAN};
    REFUSED(QUANTISED(CLEAT_UINT8, NULL, .scale = -1), "codes", "scale");
    REFUSED(QUANTISED(CLEAT_UINT8, NULL, .scale = NAN), "scale");
    REFUSED(QUANTISED(CLEAT_UINT8, NULL, .scale = INFINITY), "scale");
    REFUSED(QUANTISED(CLEAT_UINT8, NULL, .zero_point = 3), "scale");
    REFUSED(QUANTISED(CLEAT_UINT8, NULL, .scale = 1, .zero_point = -1), "zero point", "-1");
    REFUSED(QUANTISED(CLEAT_INT8, NULL, .scale = 1, .zero_point = 128), "zero point", "128");
    REFUSED(QUANTISED(CLEAT_FLOAT32, NULL, .scale = 1), "float32");
    REFUSED(QUANTISED(CLEAT_BOOL, NULL, .scale = 1), "bool");
    REFUSED(QUANTISED(CLEAT_INT8, NULL, .channel_scales = good), "constant");
    REFUSED(QUANTISED(CLEAT_INT8, "ab", .channel_scales = good, .channel_axis = 1), "axis");
    REFUSED(QUANTISED(CLEAT_INT8, "ab", .channel_scales = bad), "scale");
    REFUSED(try_node(CONVERT(.dtype = CLEAT_INT8, .quantisation = {.scale = -2})), "pack", "scale");
    REFUSED(try_node(CONVERT(.dtype = CLEAT_INT8, .quantisation = {.channel_scales = good})),
            "pack");
    REFUSED(try_node(CONVERT(.dtype = CLEAT_INT32, .reinterpret = true)), "int32", "float32");
    REFUSED(try_node(CONVERT(.dtype = (cleat_dtype)77)), "77");
    check_graph_still_works();
}

Test(errors, graph_without_outputs_does_not_compile) {
    cleat_context *context = watched_context_create(CLEAT_CONTEXT(.family = NULL));
    cleat_plan *plan;
    REFUSED(cleat_graph_compile(context, net->graph, &plan), "output");
    watched_context_destroy(context);
    check_graph_still_works();
}

Test(errors, run_refuses_tensors_that_differ_from_the_plan) {
    network_output(net, add_activation(net, CLEAT_RELU, image), LAYOUT_DENSE);
    cleat_context *context = watched_context_create(CLEAT_CONTEXT(.family = NULL));
    cleat_plan *plan = checked_plan_create(net, context);
    cleat_shape shape = network_shape(net, image);
    const struct {
        cleat_tensor_desc desc;
        const char *cause;
    } wrong[] = {{CLEAT_TENSOR(.shape = CLEAT_SHAPE(1, 5, 24, 5)), "[1,5,24,5]"},
                 {CLEAT_TENSOR(.shape = shape, .dtype = CLEAT_INT32), "int32"},
                 {CLEAT_TENSOR(.shape = shape, .row_stride = 28), "28"},
                 {CLEAT_TENSOR(.shape = shape, .offset = 2), "offset"}};

    cleat_tensor *right, *other = NULL;
    MUST(cleat_tensor_create(context, cleat_plan_input(plan, 0), &right));
    REFUSED(cleat_plan_run(plan, &other, &right), "input 0", "NULL");
    for (int i = 0; i < CT_COUNT(wrong); i++) {
        MUST(cleat_tensor_create(context, &wrong[i].desc, &other));
        REFUSED(cleat_plan_run(plan, &other, &right), "input 0", wrong[i].cause);
        REFUSED(cleat_plan_run(plan, &right, &other), "output 0", wrong[i].cause);
        cleat_tensor_destroy(other);
    }
    check_plan(net, context, plan);
    cleat_tensor_destroy(right);
    cleat_plan_destroy(plan);
    watched_context_destroy(context);
    network_destroy(net);
}

Test(errors, descriptor_without_a_size_is_refused) {
    const size_t sizes[] = {0, SIZE_MAX};
    for (int i = 0; i < CT_COUNT(sizes); i++) {
        cleat_pool2d_desc pool = {.struct_size = sizes[i], .global = true};
        cleat_tensor_desc tensor = {.struct_size = sizes[i]};
        cleat_memory_info memory = {.struct_size = sizes[i]};
        cleat_value value;
        REFUSED(cleat_graph_pool2d(net->graph, &pool, image, &value), "struct_size");
        REFUSED(cleat_graph_input(net->graph, &tensor, &value), "struct_size");
        network_output(net, image, LAYOUT_DENSE);
        REFUSED(cleat_graph_memory(NULL, net->graph, &memory), "struct_size");
    }
    check_and_destroy(net, NULL);
}

Test(errors, fields_beyond_an_older_descriptor_take_their_defaults) {
    cleat_pool2d_desc desc = CLEAT_POOL2D(.window = {2, 2}, .stride = {1, 1});
    desc.struct_size = offsetof(cleat_pool2d_desc, stride);
    cleat_value pooled;
    MUST(cleat_graph_pool2d(net->graph, &desc, image, &pooled));
    cr_expect(
        ct_same_shape(&cleat_graph_value(net->graph, pooled)->shape, &CLEAT_SHAPE(1, 2, 2, 24)));

    network_output(net, image, LAYOUT_DENSE);
    cleat_memory_info memory = {offsetof(cleat_memory_info, largest_buffer), .largest_buffer = 77};
    MUST(cleat_graph_memory(NULL, net->graph, &memory));
    cr_expect_eq(memory.inputs_outputs, sizeof(float) * 2 * 600);
    cr_expect_eq(memory.largest_buffer, 77);
    network_destroy(net);
}

Test(errors, newer_descriptor_is_taken_unless_it_sets_an_unknown_field) {
    struct {
        cleat_softmax_desc known;
        uint64_t unknown;
    } newer = {{.struct_size = sizeof newer}, 0};
    cleat_value output;
    MUST(cleat_graph_softmax(net->graph, &newer.known, image, &output));
    newer.unknown = 1;
    UNSUPPORTED(cleat_graph_softmax(net->graph, &newer.known, image, &output), "field", "upgrade");
    check_graph_still_works();
}

#define NORM(...) &batch_norm_operator, &CLEAT_BATCH_NORM(.name = "stem/norm", __VA_ARGS__)

Test(errors, normalisation_and_dropout_name_what_does_not_fit) {
    cleat_value row = CONSTANT(24), scalar = network_input(net, (cleat_shape){0});
    REFUSED(try_node(NORM(.training = true), OPERANDS(image, CONSTANT(23))), "batch_norm",
            "stem/norm", "scale", "[23]", "[24]");
    REFUSED(try_node(NORM(.training = true), OPERANDS(image, row, row, row)), "moving_mean",
            "state");
    REFUSED(try_node(NORM(.training = false), OPERANDS(image, row, row, row)), "moving_variance",
            "missing");
    REFUSED(try_node(NORM(.training = true), OPERANDS(image, 4242)), "4242");
    REFUSED(try_node(NORM(.training = true), OPERANDS(scalar)), "scalar");
    REFUSED(try_node(NORM(.epsilon = -1), OPERANDS(image)), "epsilon", "-1");
    REFUSED(try_node(NORM(.momentum = &(float){2}), OPERANDS(image)), "momentum", "2");
    REFUSED(
        try_node(&layer_norm_operator, &CLEAT_LAYER_NORM(.axes = {[4] = true}), OPERANDS(image)),
        "layer_norm", "axis 4");
    REFUSED(try_node(&layer_norm_operator, &CLEAT_LAYER_NORM(.axes = {[2] = true, true}),
                     OPERANDS(image, row)),
            "scale", "[5,24]");
    REFUSED(try_node(&dropout_operator, &CLEAT_DROPOUT(.rate = 1), OPERANDS(image, scalar)),
            "dropout", "rate");
    REFUSED(try_node(&dropout_operator, &CLEAT_DROPOUT(.shared_axes = {[4] = true}),
                     OPERANDS(image, scalar)),
            "axis 4");
    REFUSED(try_node(&dropout_operator, NULL, OPERANDS(image, row)), "counter", "[24]");
    REFUSED(try_node(&dropout_operator, NULL, OPERANDS(image, scalar)), "counter", "int32");
    check_graph_still_works();
}
