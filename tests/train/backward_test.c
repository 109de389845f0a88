// The backward primitives: that each has the inputs and outputs that its header says. The rows of
// the harness check their kernels.
#include "train/cases.h"
#include "train/harness.h"

#include <cleat/backward.h>

// A forward operator, turned round.
typedef struct trial {
    network *net;
    cleat_context *context;
    cleat_plan *plan;
    operand_list operands;
    differentiated is;
    const cleat_tensor_desc *gradient, *tensors[MAX_OPERANDS];
    const cleat_shape *shapes[MAX_OPERANDS];
} trial;

static trial start(const char *name) {
    trial t = {.net = network_create(name, 0)};
    t.context = network_context_create(t.net, "generic");
    return t;
}

static cleat_value input(trial *t, cleat_shape shape) {
    return case_input(t->net, shape);
}

static const cleat_tensor_desc *describe(const trial *t, cleat_value value) {
    return network_keep(t->net, &network_find(t->net, value)->desc, sizeof(cleat_tensor_desc));
}

static void forward(trial *t, const test_operator *op, const void *desc, operand_list operands) {
    network_output(t->net, network_node(t->net, op, desc, operands), LAYOUT_DENSE);
    t->operands = operands;
    t->is = network_differentiate(t->net);
    t->gradient = describe(t, t->is.output_gradient);
    for (int i = 0; i < MAX_OPERANDS; i++) {
        t->tensors[i] = operands.at[i] ? describe(t, operands.at[i]) : NULL;
        t->shapes[i] = operands.at[i] ? &t->tensors[i]->shape : NULL;
    }
}

// The plan must read the gradient and then `read`, and give the gradients of `of`. The letters
// count through the forward operands, from a.
static void check(trial *t, const char *read, const char *of) {
    network_value inputs[MAX_OPERANDS] = {*network_find(t->net, t->is.output_gradient)};
    network_value outputs[MAX_OPERANDS];
    network view = *t->net;
    view.inputs = (network_values){inputs, 1, MAX_OPERANDS};
    view.outputs = (network_values){outputs, 0, MAX_OPERANDS};
    for (; *read; read++)
        inputs[view.inputs.count++] = *network_find(t->net, t->operands.at[*read - 'a']);
    for (; *of; of++) {
        int i = 0;
        while (t->is.operands.at[i] != t->operands.at[*of - 'a'])
            i++;
        network_value *output = &outputs[view.outputs.count++];
        *output = t->net->outputs.items[i];
        output->desc = CLEAT_TENSOR(.shape = output->desc.shape);
    }
    cr_assert_eq(cleat_plan_input_count(t->plan), view.inputs.count);
    cr_assert_eq(cleat_plan_output_count(t->plan), view.outputs.count);
    check_plan(&view, t->context, t->plan);
    cleat_plan_destroy(t->plan);
}

static void finish(trial *t) {
    network_destroy(t->net);
    watched_context_destroy(t->context);
}

#define IMAGE CLEAT_SHAPE(2, 5, 4, 3)

// Creates the primitive NAME with the trial's gradient, and then these operands.
#define CREATE(name, ...)                                                                          \
    MUST(cleat_##name##_create(t.context, &desc, t.gradient, __VA_ARGS__, &t.plan))

Test(backward, conv2d) {
    trial t = start("backward conv2d");
    cleat_conv2d_desc desc = CLEAT_CONV2D(.stride = {2, 1}, .padding = CLEAT_PAD_SAME);
    cleat_value image = input(&t, IMAGE), filter = input(&t, CLEAT_SHAPE(2, 3, 2, 3));
    forward(&t, &conv2d_operator, &desc, OPERANDS(image, filter, input(&t, CLEAT_SHAPE(2))));
    CREATE(conv2d_backward_data, t.shapes[0], t.tensors[1]);
    check(&t, "b", "a");
    CREATE(conv2d_backward_filter, t.tensors[0], t.shapes[1]);
    check(&t, "a", "b");
    MUST(cleat_bias_backward_create(t.context, t.gradient, &t.plan));
    check(&t, "", "c");
    finish(&t);
}

Test(backward, transposed_conv2d) {
    trial t = start("backward transposed_conv2d");
    cleat_transposed_conv2d_desc desc = CLEAT_TRANSPOSED_CONV2D(.stride = {2, 1});
    cleat_value image = input(&t, IMAGE), filter = input(&t, CLEAT_SHAPE(3, 3, 2, 2));
    forward(&t, &transposed_conv2d_operator, &desc, OPERANDS(image, filter));
    CREATE(transposed_conv2d_backward_data, t.shapes[0], t.tensors[1]);
    check(&t, "b", "a");
    CREATE(transposed_conv2d_backward_filter, t.tensors[0], t.shapes[1]);
    check(&t, "a", "b");
    finish(&t);
}

Test(backward, gemm) {
    trial t = start("backward gemm");
    cleat_gemm_desc desc = CLEAT_GEMM(.transpose_b = true, .alpha = &(float){1.5f}, .beta = 2);
    cleat_value a = input(&t, CLEAT_SHAPE(2, 3, 4)), c = input(&t, CLEAT_SHAPE(2, 3, 5));
    cleat_value b = network_constant(t.net, CLEAT_SHAPE(5, 4));
    forward(&t, &gemm_operator, &desc, OPERANDS(a, b, c, input(&t, CLEAT_SHAPE(5))));
    CREATE(gemm_backward_a, t.shapes[0], t.tensors[1]);
    check(&t, "", "a");
    CREATE(gemm_backward_b, t.tensors[0], t.shapes[1]);
    check(&t, "a", "b");
    MUST(cleat_bias_backward_create(t.context, t.gradient, &t.plan));
    check(&t, "", "d");
    finish(&t);
}

Test(backward, activation) {
    trial t = start("backward activation");
    cleat_activation_desc desc = CLEAT_ACTIVATION(.activation = CLEAT_RELU6);
    forward(&t, &activation_operator, &desc, OPERANDS(input(&t, IMAGE)));
    CREATE(activation_backward, t.tensors[0]);
    check(&t, "a", "a");
    finish(&t);
}

Test(backward, softmax) {
    trial t = start("backward softmax");
    cleat_softmax_desc desc = CLEAT_SOFTMAX(.axis = &(int){1});
    forward(&t, &softmax_operator, &desc, OPERANDS(input(&t, IMAGE)));
    CREATE(softmax_backward, t.tensors[0]);
    check(&t, "a", "a");
    finish(&t);
}

Test(backward, pool2d) {
    for (int pooling = CLEAT_POOL_MAX; pooling <= CLEAT_POOL_AVERAGE; pooling++) {
        trial t = start("backward pool2d");
        cleat_pool2d_desc desc = CLEAT_POOL2D(.pooling = (cleat_pooling)pooling, .window = {2, 2});
        forward(&t, &pool2d_operator, &desc, OPERANDS(input(&t, IMAGE)));
        CREATE(pool2d_backward, t.tensors[0]);
        check(&t, "a", "a");
        finish(&t);
    }
}

Test(backward, pad) {
    trial t = start("backward pad");
    cleat_pad_desc desc = CLEAT_PAD(.before = {0, 1, 2}, .after = {0, 2, 0, 1});
    forward(&t, &pad_operator, &desc, OPERANDS(input(&t, IMAGE)));
    CREATE(pad_backward, t.shapes[0]);
    check(&t, "", "a");
    finish(&t);
}

Test(backward, resize) {
    trial t = start("backward resize");
    cleat_resize_desc desc = CLEAT_RESIZE(.size = {7, 3}, .half_pixel_centers = true);
    forward(&t, &resize_operator, &desc, OPERANDS(input(&t, IMAGE)));
    CREATE(resize_backward, t.shapes[0]);
    check(&t, "", "a");
    finish(&t);
}

Test(backward, gather) {
    trial t = start("backward gather");
    cleat_gather_desc desc = CLEAT_GATHER(.axis = 0);
    cleat_value table = input(&t, CLEAT_SHAPE(5, 3));
    operand_spec picks = {
        .shape = CLEAT_SHAPE(2, 2), .type = I32, .integers = (int64_t[]){4, 0, 2, 4}};
    forward(&t, &gather_operator, &desc, OPERANDS(table, network_operand(t.net, picks)));
    CREATE(gather_backward, t.shapes[0], t.tensors[1]);
    check(&t, "b", "a");

    CREATE(gather_backward, t.shapes[0], t.tensors[1]);
    float gradient[12] = {0}, result[15];
    const void *inputs[] = {gradient, (int32_t[]){4, 5, -1, 0}};
    cr_expect_eq(cleat_plan_run_host(t.plan, inputs, (void *[]){result}), CLEAT_ERROR_RANGE);
    inputs[1] = (int32_t[]){4, 4, 4, 4};
    MUST(cleat_plan_run_host(t.plan, inputs, (void *[]){result}));
    cleat_plan_destroy(t.plan);
    finish(&t);
}

Test(backward, dropout) {
    trial t = start("backward dropout");
    cleat_dropout_desc desc = CLEAT_DROPOUT(.rate = 0.4f, .seed = 7);
    cleat_value image = input(&t, IMAGE);
    cleat_value counter = network_operand(t.net, (operand_spec){.type = I32});
    forward(&t, &dropout_operator, &desc, OPERANDS(image, counter));
    CREATE(dropout_backward, t.shapes[0], t.tensors[1]);
    check(&t, "b", "a");
    finish(&t);
}

Test(backward, batch_norm) {
    for (int training = 0; training < 2; training++) {
        trial t = start("backward batch_norm");
        cleat_batch_norm_desc desc = CLEAT_BATCH_NORM(.training = training);
        operand_list operands = OPERANDS(input(&t, IMAGE));
        for (int i = 1; i < (training ? 3 : 5); i++)
            operands.at[i] =
                network_operand(t.net, (operand_spec){.shape = CLEAT_SHAPE(3), .positive = true});
        forward(&t, &batch_norm_operator, &desc, operands);
        CREATE(batch_norm_backward, t.tensors[0], t.tensors[1], t.shapes[2], t.tensors[3],
               t.tensors[4]);
        check(&t, training ? "ab" : "abde", "abc");
        finish(&t);
    }
}

Test(backward, layer_norm) {
    for (int scaled = 0; scaled < 2; scaled++) {
        trial t = start("backward layer_norm");
        cleat_layer_norm_desc desc = CLEAT_LAYER_NORM(.axes = {[2] = true});
        cleat_value image = input(&t, IMAGE);
        cleat_value scale = scaled ? input(&t, CLEAT_SHAPE(4)) : CLEAT_NO_VALUE;
        forward(&t, &layer_norm_operator, &desc, OPERANDS(image, scale, input(&t, CLEAT_SHAPE(4))));
        CREATE(layer_norm_backward, t.tensors[0], t.tensors[1], t.shapes[2]);
        check(&t, scaled ? "ab" : "a", scaled ? "abc" : "ac");
        finish(&t);
    }
}

Test(backward, binary) {
    trial t = start("backward binary");
    cleat_binary_desc desc = CLEAT_BINARY(.op = CLEAT_MULTIPLY);
    cleat_value a = input(&t, IMAGE);
    forward(&t, &binary_operator, &desc, OPERANDS(a, input(&t, CLEAT_SHAPE(4, 1))));
    CREATE(binary_backward, t.tensors[0], t.tensors[1]);
    check(&t, "ab", "ab");
    finish(&t);
}

Test(backward, concat) {
    trial t = start("backward concat");
    cleat_concat_desc desc = CLEAT_CONCAT(.axis = -1);
    const cleat_shape shapes[] = {CLEAT_SHAPE(3, 2), CLEAT_SHAPE(3, 5)};
    cleat_value first = input(&t, shapes[0]);
    forward(&t, &concat_operator, &desc, OPERANDS(first, input(&t, shapes[1])));
    CREATE(concat_backward, shapes, 2);
    check(&t, "", "ab");
    finish(&t);
}

static void expect_refusal(cleat_status status, cleat_plan *const *plan, const char *words) {
    cr_expect_eq(status, CLEAT_ERROR_ARGUMENT, "for \"%s\"", words);
    cr_expect(strstr(cleat_last_error(), words), "\"%s\" lacks \"%s\"", cleat_last_error(), words);
    cr_expect_null(*plan);
}

Test(backward, refusals) {
    trial t = start("backward refusals");
    cleat_context *context = t.context;
    cleat_plan **plan = &t.plan;
    const cleat_tensor_desc square = CLEAT_TENSOR(.shape = CLEAT_SHAPE(3, 3));
    const cleat_shape *shape = &square.shape, *other = &CLEAT_SHAPE(2, 3);
    const cleat_gemm_desc fused = CLEAT_GEMM(.activation = CLEAT_RELU);
    expect_refusal(cleat_gemm_backward_a_create(context, &fused, &square, shape, &square, plan),
                   plan, "has an activation");
    expect_refusal(cleat_gemm_backward_a_create(context, NULL, &square, other, &square, plan), plan,
                   "needs the output's shape, [2,3]");
    expect_refusal(cleat_gemm_backward_b_create(context, NULL, &square, &square, NULL, plan), plan,
                   "`b` is missing");
    expect_refusal(cleat_bias_backward_create(context, NULL, plan), plan, "`gradient`");
    expect_refusal(cleat_bias_backward_create(context, &CLEAT_TENSOR(.shape = {.rank = 99}), plan),
                   plan, "rank");
    expect_refusal(cleat_concat_backward_create(context, NULL, &square, NULL, 2, plan), plan,
                   "at least one input");
    expect_refusal(cleat_pad_backward_create(NULL, NULL, &square, shape, plan), plan, "`context`");
    finish(&t);
}
