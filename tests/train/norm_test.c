// The gradients of normalisation, dropout and pooling, and what their plans are made of.
#include "graph/layers.h"
#include "ops/cases.h"
#include "train/harness.h"

#include <cleat/train.h>

// Far from 0, the step of a difference would be as large as the spread. That kind is the fifth.
static void generate_near_batch_norm(network *net, int index) {
    generate_batch_norm(net, index / 5 * 6 + index % 5 + (index % 5 == 4));
}

static void generate_near_layer_norm(network *net, int index) {
    generate_layer_norm(net, index / 4 * 5 + index % 4);
}

static cleat_value add_norm(network *net, cleat_value input) {
    cleat_shape shape = network_shape(net, input), row = CLEAT_SHAPE(ct_row_length(&shape));
    cleat_value scale = network_input(net, row), shift = network_input(net, row);
    return network_node(net, &batch_norm_operator, &CLEAT_BATCH_NORM(.training = true),
                        OPERANDS(input, scale, shift));
}

// One of each way to find a slope comes first.
static void generate_activated_norm(network *net, int index) {
    static const cleat_activation kinds[] = {
        CLEAT_RELU,       CLEAT_SILU, CLEAT_TANH,    CLEAT_CLAMP,   CLEAT_LEAKY_RELU,
        CLEAT_HARD_SWISH, CLEAT_ELU,  CLEAT_RELU6,   CLEAT_SIGMOID, CLEAT_GELU,
        CLEAT_GELU_TANH,  CLEAT_MISH, CLEAT_SOFTPLUS};
    cleat_activation_desc desc = CLEAT_ACTIVATION(.activation = kinds[index % CT_COUNT(kinds)],
                                                  .activation_params = case_activation_params(net));
    cleat_value norm = add_norm(net, network_input(net, CLEAT_SHAPE(case_int(net, 33, 40), 16)));
    case_end(net, &activation_operator, &desc, OPERANDS(norm));
}

// Windows that tile, overlap and leave gaps come before those of any shape.
static void generate_sloped_pool(network *net, int index) {
    static const struct { int window, stride; } usual[] = {{2, 2}, {3, 2}, {2, 3}};
    if (index >= 2 * CT_COUNT(usual)) {
        generate_pool2d(net, index);
        return;
    }
    int window = usual[index / 2].window, stride = usual[index / 2].stride;
    cleat_pool2d_desc desc =
        CLEAT_POOL2D(.pooling = (cleat_pooling)(index % 2), .window = {window, window},
                     .stride = {stride, stride}, .padding = CLEAT_PAD_EXPLICIT,
                     .pad_before = {0, 1}, .pad_after = {case_int(net, 0, 1), 0});
    cleat_shape shape =
        CLEAT_SHAPE(2, case_int(net, 5, 7), case_int(net, 5, 7), case_channels(net, 33));
    case_end(net, &pool2d_operator, &desc, OPERANDS(case_input(net, shape)));
}

SMALL_GRADIENT_ROW(batch_norm, generate_near_batch_norm, .cases = 5, .small = 1, .probes = 12)
SMALL_GRADIENT_ROW(layer_norm, generate_near_layer_norm, .cases = 3, .small = 1, .probes = 24)
SMALL_GRADIENT_ROW(pool2d, generate_sloped_pool, .cases = 18, .small = 4, .probes = 32)
GRADIENT_ROW(activated_norm, generate_activated_norm, .cases = 3, .probes = 32)
GRADIENT_ROW(dropout, generate_dropout, .cases = 3, .probes = 32)

// ---- Passes ----

static network *net;

static void start(void) {
    net = network_create("norm", 0);
}

static void finish(void) {
    network_destroy(net);
}

TestSuite(norm, .init = start, .fini = finish);

static void check_training(cleat_value output, const char *layers) {
    network_output(net, output, LAYOUT_DENSE);
    network_differentiate(net);
    network_output(net, output, LAYOUT_DENSE);
    check_family(net, "generic", layers);
}

// The slices copy the gradients of the scale and the shift, which are outputs here.
Test(norm, an_activation_costs_no_pass_either_way) {
    cleat_value input = network_input(net, CLEAT_SHAPE(11, 3));
    check_training(
        add_activation(net, CLEAT_SILU, add_norm(net, input)),
        "moments batch_norm+silu batch_norm_sums+silu slice slice batch_norm_gradient+silu");
}

Test(norm, takes_a_residual_and_the_activation_after_it) {
    cleat_value skip = network_input(net, CLEAT_SHAPE(11, 3));
    cleat_value sum =
        add_binary(net, CLEAT_ADD, skip, add_norm(net, network_input(net, CLEAT_SHAPE(11, 3))));
    check_training(add_activation(net, CLEAT_RELU, sum),
                   "moments batch_norm+add+relu activation_gradient batch_norm_sums slice slice "
                   "batch_norm_gradient");
}

Test(norm, keeps_a_result_that_has_another_reader) {
    cleat_value norm = add_norm(net, network_input(net, CLEAT_SHAPE(11, 3)));
    check_training(add_binary(net, CLEAT_MULTIPLY, add_activation(net, CLEAT_RELU, norm), norm),
                   NULL);
}

Test(norm, leaves_a_sum_that_broadcasts) {
    cleat_value norm = add_norm(net, network_input(net, CLEAT_SHAPE(11, 3)));
    network_output(net, add_binary(net, CLEAT_ADD, norm, network_input(net, CLEAT_SHAPE(11, 1))),
                   LAYOUT_DENSE);
    check_family(net, "generic", "moments batch_norm add");
}

static void check_frozen(cleat_value input, const char *layers) {
    operand_list operands = OPERANDS(input);
    for (int i = 1; i <= 4; i++)
        operands.at[i] = network_operand(
            net, (operand_spec){CLEAT_SHAPE(3), OPERAND_CONSTANT, .positive = i == 4});
    cleat_value norm =
        network_node(net, &batch_norm_operator, &CLEAT_BATCH_NORM(.training = false), operands);
    network_output(net, add_activation(net, CLEAT_RELU, norm), LAYOUT_DENSE);
    check_family(net, "generic", layers);
}

Test(norm, constants_fold_into_the_convolution_before) {
    check_frozen(add_conv(net, network_input(net, CLEAT_SHAPE(1, 3, 3, 2)), 1, 3),
                 "conv2d+multiply+add+relu");
}

Test(norm, constants_do_not_fold_into_weights_that_vary) {
    cleat_value image = network_input(net, CLEAT_SHAPE(1, 3, 3, 2));
    cleat_value filter = network_input(net, CLEAT_SHAPE(3, 1, 1, 2));
    check_frozen(
        network_node(net, &conv2d_operator, &CLEAT_CONV2D(.groups = 1), OPERANDS(image, filter)),
        "conv2d multiply+add+relu");
}

// ---- Ties ----

// Makes the only output the gradient of the sum of `pooled`.
static void expect_gradient(cleat_value pooled, cleat_value of, const float *expected,
                            const char *layers) {
    network_value gradient = *network_find(net, of);
    MUST(cleat_graph_gradients(net->graph, pooled, CLEAT_NO_VALUE, &of, 1, &gradient.id));
    gradient.expected = reference_zeros(&net->arena, gradient.desc.shape);
    for (int i = 0; i < gradient.expected.count; i++)
        gradient.expected.cells[i].value = expected[i];
    *(network_value *)CT_APPEND(&net->arena, &net->values) = gradient;
    network_output(net, gradient.id, LAYOUT_DENSE);
    check_family(net, "generic", layers);
    check_family(net, "cpu", layers);
}

static cleat_value add_largest(cleat_value input, int window, int stride) {
    cleat_pool2d_desc desc = CLEAT_POOL2D(.window = {window, window}, .stride = {stride, stride});
    return network_node(net, &pool2d_operator, &desc, OPERANDS(input));
}

Test(norm, a_tie_goes_to_the_first_element_of_each_window) {
    static const float values[] = {1, 5, 5, 5, 5, 2, 0, 5, 5};
    cleat_value image =
        network_operand(net, (operand_spec){CLEAT_SHAPE(1, 3, 3, 1), .values = values});
    expect_gradient(add_largest(image, 2, 1), image, (const float[]){0, 2, 0, 1, 1, 0, 0, 0, 0},
                    NULL);
}

// The first window starts with padding, and the last with a pixel. Both hold nothing but zeros.
Test(norm, a_pad_that_is_never_stored_still_wins_its_ties) {
    static const float values[] = {0, 0, 0, 3, 0, 0, 0, 0, 2, 0, 0, 0};
    static const float expected[] = {0, 0, 0, 1, 0, 1, 0, 0, 1, 0, 0, 0};
    cleat_value image =
        network_operand(net, (operand_spec){CLEAT_SHAPE(1, 3, 4, 1), .values = values});
    cleat_value rectified = add_activation(net, CLEAT_RELU, image);
    cleat_value padded =
        add_pad(net, CLEAT_PAD(.before = {0, 1, 1}, .after = {0, 1, 0}), rectified);
    expect_gradient(add_largest(padded, 3, 2), rectified, expected, "relu pool2d_gradient+slice");
}
