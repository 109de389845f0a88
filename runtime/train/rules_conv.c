// The gradients of convolutions. Each kind passes its gradient back through the other.
#include "base/numbers.h"
#include "ops/filter_gradient.h"
#include "ops/product.h"
#include "ops/window.h"
#include "train/rules.h"

// The node's window, with the least padding that takes the larger image to the smaller.
#define DESCRIBE_WINDOW(desc, operation, large, small)                                             \
    for (int side = 0; side < 2; side++) {                                                         \
        const ct_window *window = &(operation)->as.conv.window;                                    \
        (desc).stride[side] = window->stride[side];                                                \
        (desc).dilation[side] = window->dilation[side];                                            \
        (desc).pad_before[side] = window->pad_before[side];                                        \
        (desc).pad_after[side] = padding_after(window, side, large, small);                        \
    }

static int padding_after(const ct_window *window, int side, cleat_shape large, cleat_shape small) {
    int reach = (small.dims[CT_HEIGHT + side] - 1) * window->stride[side] +
                (window->size[side] - 1) * window->dilation[side] + 1;
    return CT_MAX(reach - large.dims[CT_HEIGHT + side] - window->pad_before[side], 0);
}

static void add_filter_and_bias(const ct_backward *b, cleat_value large, cleat_value small) {
    const ct_operation *operation = &b->node.operation;
    if (b->wanted[CT_BIAS])
        b->gradients[CT_BIAS] = ct_summed_to(b, b->gradient, ct_input_shape(b, CT_BIAS));
    if (!b->wanted[CT_WEIGHTS])
        return;
    ct_filter_gradient_desc desc = {sizeof desc, NULL, operation->as.conv.window,
                                    operation->as.conv.groups};
    cleat_value operands[CT_PRODUCT_OPERANDS] = {large, ct_as_float32(b, small)};
    cleat_value *filter = &b->gradients[CT_WEIGHTS];
    *filter = ct_term(b, &ct_filter_gradient_op, &desc, operands, CT_PRODUCT_OPERANDS);
    if (operation->as.conv.layout == CLEAT_FILTER_OHWI)
        *filter = ct_term(b, &ct_transpose_op, &CLEAT_TRANSPOSE(.order = {3, 0, 1, 2}), filter, 1);
}

cleat_status ct_conv2d_rule(const ct_backward *b) {
    const ct_operation *operation = &b->node.operation;
    cleat_shape input = ct_input_shape(b, CT_INPUT), output = *ct_shape_of(b->graph, b->gradient);
    cleat_transposed_conv2d_desc desc =
        CLEAT_TRANSPOSED_CONV2D(.size = {input.dims[CT_HEIGHT], input.dims[CT_WIDTH]},
                                .padding = CLEAT_PAD_EXPLICIT, .groups = operation->as.conv.groups,
                                .filter_layout = operation->as.conv.layout);
    DESCRIBE_WINDOW(desc, operation, input, output)
    if (b->wanted[CT_INPUT])
        CT_TRY(cleat_graph_transposed_conv2d(b->graph, &desc, b->gradient,
                                             b->node.inputs[CT_WEIGHTS], CLEAT_NO_VALUE,
                                             &b->gradients[CT_INPUT]));
    add_filter_and_bias(b, b->node.inputs[CT_INPUT], b->gradient);
    return CLEAT_OK;
}

cleat_status ct_transposed_conv2d_rule(const ct_backward *b) {
    const ct_operation *operation = &b->node.operation;
    cleat_shape input = ct_input_shape(b, CT_INPUT), output = *ct_shape_of(b->graph, b->gradient);
    cleat_conv2d_desc desc =
        CLEAT_CONV2D(.padding = CLEAT_PAD_EXPLICIT, .groups = operation->as.conv.groups,
                     .filter_layout = operation->as.conv.layout);
    DESCRIBE_WINDOW(desc, operation, output, input)
    if (b->wanted[CT_INPUT])
        CT_TRY(cleat_graph_conv2d(b->graph, &desc, b->gradient, b->node.inputs[CT_WEIGHTS],
                                  CLEAT_NO_VALUE, &b->gradients[CT_INPUT]));
    add_filter_and_bias(b, b->gradient, b->node.inputs[CT_INPUT]);
    return CLEAT_OK;
}
