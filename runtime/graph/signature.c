#include "graph/signature.h"

#include "base/text.h"
#include "ops/elementwise.h"
#include "ops/filter_gradient.h"
#include "ops/pool_gradient.h"
#include "ops/product.h"

#define ADD(signature, ...) ct_append((signature)->text, sizeof(signature)->text, __VA_ARGS__)

static void add_tensor(ct_signature *signature, const cleat_graph *graph, cleat_value value) {
    ADD(signature, " %s%s%s", ct_is_fixed(graph, value) ? "constant " : "",
        cleat_dtype_name(ct_type_of_value(graph, value).dtype),
        CT_SHAPE_TEXT(ct_shape_of(graph, value)));
}

static void add_window(ct_signature *signature, const ct_window *window) {
    ADD(signature, " window %dx%d stride %dx%d", window->size[0], window->size[1],
        window->stride[0], window->stride[1]);
    if (window->dilation[0] > 1 || window->dilation[1] > 1)
        ADD(signature, " dilation %dx%d", window->dilation[0], window->dilation[1]);
}

static void add_options(ct_signature *signature, const ct_operation *operation) {
    const ct_operator *op = operation->op;
    if (op == &ct_conv2d_op || op == &ct_transposed_conv2d_op || op == &ct_filter_gradient_op)
        add_window(signature, &operation->as.conv.window);
    else if (op == &ct_pool2d_op || op == &ct_pool_gradient_op)
        add_window(signature, &operation->as.pool.window);
    else if (op == &ct_gemm_op)
        ADD(signature, " %c%c", "nt"[operation->as.gemm.transpose_a],
            "nt"[operation->as.gemm.transpose_b]);
    else if (op == &ct_softmax_op)
        ADD(signature, " axis %d", operation->as.softmax.axis);
    for (int axis = 0; op == &ct_reduce_op && axis < CLEAT_MAX_RANK; axis++)
        if (operation->as.reduce.axes[axis])
            ADD(signature, " axis %d", axis);
}

ct_signature ct_signature_of(const cleat_graph *graph, const ct_node *node) {
    const char *function = ct_elementwise_function(&node->operation);
    ct_signature signature = {""};
    ADD(&signature, "%s", function ? function : node->operation.op->name);
    // What fusion adds to a product hardly changes which way is best.
    int operands = ct_is_product(&node->operation) ? CT_BIAS : node->input_count;
    for (int i = 0; i < operands; i++)
        if (node->inputs[i])
            add_tensor(&signature, graph, node->inputs[i]);
    ADD(&signature, " to");
    add_tensor(&signature, graph, node->output);
    add_options(&signature, &node->operation);
    return signature;
}
