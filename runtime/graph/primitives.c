// Primitives. Each is a graph of one node.
#include "base/descriptor.h"
#include "base/numbers.h"
#include "graph/plan.h"

// After a failure the remaining calls do nothing, and `finish` returns it.
typedef struct builder {
    cleat_graph *graph;
    cleat_status status;
    cleat_value output;
    const cleat_tensor_desc *output_layout;
    cleat_value in_place[2]; // Operands whose tensor the output may be, if their shapes agree.
} builder;

static builder start(void) {
    builder b = {0};
    b.status = cleat_graph_create(&b.graph);
    return b;
}

// NULL gives CLEAT_NO_VALUE, which the operator refuses unless the operand is optional.
static cleat_value operand(builder *b, const cleat_tensor_desc *desc) {
    cleat_value value = CLEAT_NO_VALUE;
    cleat_tensor_desc read;
    if (b->status == CLEAT_OK && desc)
        b->status = CT_READ_DESCRIPTOR(&read, desc);
    if (b->status == CLEAT_OK && desc)
        b->status = read.data ? cleat_graph_borrow_constant(b->graph, desc, &value)
                              : cleat_graph_input(b->graph, desc, &value);
    return value;
}

static cleat_status compile(builder *b, cleat_context *context, cleat_plan **plan) {
    CT_TRY(b->status);
    CT_TRY(cleat_graph_output(b->graph, b->output, b->output_layout));
    CT_TRY(cleat_graph_compile(context, b->graph, plan));
    for (int i = 0; i < b->graph->inputs.count; i++) {
        const ct_port *input = &b->graph->inputs.items[i];
        (*plan)->ports[i].may_be_output =
            (input->value == b->in_place[0] || input->value == b->in_place[1]) &&
            input->desc.dtype == ct_type_of_value(b->graph, b->output).dtype &&
            ct_same_shape(&input->desc.shape, ct_shape_of(b->graph, b->output));
    }
    return CLEAT_OK;
}

static cleat_status finish(builder *b, cleat_context *context, cleat_plan **plan) {
    if (plan)
        *plan = NULL;
    cleat_status status = context && plan ? compile(b, context, plan)
                                          : CT_INVALID("a primitive's `%s` must not be NULL",
                                                       context ? "plan" : "context");
    cleat_graph_destroy(b->graph);
    return status;
}

static cleat_status create_unary(cleat_context *context, const ct_operator *op, const void *desc,
                                 const cleat_tensor_desc *input, cleat_plan **plan) {
    builder b = start();
    cleat_value value = operand(&b, input);
    if (b.status == CLEAT_OK)
        b.status = ct_graph_add(b.graph, op, desc, &value, 1, &b.output);
    if (op == &ct_activation_op || op == &ct_unary_op)
        b.in_place[0] = value;
    return finish(&b, context, plan);
}

cleat_status cleat_activation_create(cleat_context *context, const cleat_activation_desc *desc,
                                     const cleat_tensor_desc *input, cleat_plan **plan) {
    return create_unary(context, &ct_activation_op, desc, input, plan);
}

cleat_status cleat_softmax_create(cleat_context *context, const cleat_softmax_desc *desc,
                                  const cleat_tensor_desc *input, cleat_plan **plan) {
    return create_unary(context, &ct_softmax_op, desc, input, plan);
}

cleat_status cleat_pool2d_create(cleat_context *context, const cleat_pool2d_desc *desc,
                                 const cleat_tensor_desc *input, cleat_plan **plan) {
    return create_unary(context, &ct_pool2d_op, desc, input, plan);
}

cleat_status cleat_pad_create(cleat_context *context, const cleat_pad_desc *desc,
                              const cleat_tensor_desc *input, cleat_plan **plan) {
    return create_unary(context, &ct_pad_op, desc, input, plan);
}

cleat_status cleat_reshape_create(cleat_context *context, const cleat_reshape_desc *desc,
                                  const cleat_tensor_desc *input, cleat_plan **plan) {
    return create_unary(context, &ct_reshape_op, desc, input, plan);
}

cleat_status cleat_resize_create(cleat_context *context, const cleat_resize_desc *desc,
                                 const cleat_tensor_desc *input, cleat_plan **plan) {
    return create_unary(context, &ct_resize_op, desc, input, plan);
}

cleat_status cleat_unary_create(cleat_context *context, const cleat_unary_desc *desc,
                                const cleat_tensor_desc *input, cleat_plan **plan) {
    return create_unary(context, &ct_unary_op, desc, input, plan);
}

cleat_status cleat_arg_reduce_create(cleat_context *context, const cleat_arg_reduce_desc *desc,
                                     const cleat_tensor_desc *input, cleat_plan **plan) {
    return create_unary(context, &ct_arg_reduce_op, desc, input, plan);
}

cleat_status cleat_cumsum_create(cleat_context *context, const cleat_cumsum_desc *desc,
                                 const cleat_tensor_desc *input, cleat_plan **plan) {
    return create_unary(context, &ct_cumsum_op, desc, input, plan);
}

cleat_status cleat_reduce_create(cleat_context *context, const cleat_reduce_desc *desc,
                                 const cleat_tensor_desc *input, cleat_plan **plan) {
    return create_unary(context, &ct_reduce_op, desc, input, plan);
}

cleat_status cleat_transpose_create(cleat_context *context, const cleat_transpose_desc *desc,
                                    const cleat_tensor_desc *input, cleat_plan **plan) {
    return create_unary(context, &ct_transpose_op, desc, input, plan);
}

cleat_status cleat_slice_create(cleat_context *context, const cleat_slice_desc *desc,
                                const cleat_tensor_desc *input, cleat_plan **plan) {
    return create_unary(context, &ct_slice_op, desc, input, plan);
}

cleat_status cleat_broadcast_create(cleat_context *context, const cleat_broadcast_desc *desc,
                                    const cleat_tensor_desc *input, cleat_plan **plan) {
    return create_unary(context, &ct_broadcast_op, desc, input, plan);
}

cleat_status cleat_convert_create(cleat_context *context, const cleat_convert_desc *desc,
                                  const cleat_tensor_desc *input, cleat_plan **plan) {
    return create_unary(context, &ct_convert_op, desc, input, plan);
}

cleat_status cleat_gemm_create(cleat_context *context, const cleat_gemm_desc *desc,
                               const cleat_tensor_desc *a, const cleat_tensor_desc *b,
                               const cleat_tensor_desc *c, const cleat_tensor_desc *bias,
                               cleat_plan **plan) {
    builder build = start();
    cleat_gemm_desc read = {0};
    if (build.status == CLEAT_OK)
        build.status = CT_READ_DESCRIPTOR(&read, desc);
    cleat_value left = operand(&build, a), right = operand(&build, b);
    int inputs_before = build.graph ? build.graph->inputs.count : 0;
    cleat_value addend = build.in_place[0] = operand(&build, c);
    // With beta 0, c has its shape checked but is no input.
    if (build.graph && read.beta == 0)
        build.graph->inputs.count = inputs_before;
    cleat_value shift = operand(&build, bias);
    if (build.status == CLEAT_OK)
        build.status =
            cleat_graph_gemm(build.graph, desc, left, right, addend, shift, &build.output);
    build.output_layout = c;
    return finish(&build, context, plan);
}

cleat_status cleat_conv2d_create(cleat_context *context, const cleat_conv2d_desc *desc,
                                 const cleat_tensor_desc *input, const cleat_tensor_desc *filter,
                                 const cleat_tensor_desc *bias, cleat_plan **plan) {
    builder b = start();
    cleat_value image = operand(&b, input), weights = operand(&b, filter),
                shift = operand(&b, bias);
    if (b.status == CLEAT_OK)
        b.status = cleat_graph_conv2d(b.graph, desc, image, weights, shift, &b.output);
    return finish(&b, context, plan);
}

cleat_status cleat_transposed_conv2d_create(cleat_context *context,
                                            const cleat_transposed_conv2d_desc *desc,
                                            const cleat_tensor_desc *input,
                                            const cleat_tensor_desc *filter,
                                            const cleat_tensor_desc *bias, cleat_plan **plan) {
    builder b = start();
    cleat_value image = operand(&b, input), weights = operand(&b, filter),
                shift = operand(&b, bias);
    if (b.status == CLEAT_OK)
        b.status = cleat_graph_transposed_conv2d(b.graph, desc, image, weights, shift, &b.output);
    return finish(&b, context, plan);
}

cleat_status cleat_binary_create(cleat_context *context, const cleat_binary_desc *desc,
                                 const cleat_tensor_desc *a, const cleat_tensor_desc *b,
                                 cleat_plan **plan) {
    builder build = start();
    cleat_value left = build.in_place[0] = operand(&build, a);
    cleat_value right = build.in_place[1] = operand(&build, b);
    if (build.status == CLEAT_OK)
        build.status = cleat_graph_binary(build.graph, desc, left, right, &build.output);
    return finish(&build, context, plan);
}

cleat_status cleat_select_create(cleat_context *context, const cleat_select_desc *desc,
                                 const cleat_tensor_desc *condition, const cleat_tensor_desc *a,
                                 const cleat_tensor_desc *b, cleat_plan **plan) {
    builder build = start();
    cleat_value choice = operand(&build, condition), left = operand(&build, a),
                right = operand(&build, b);
    if (build.status == CLEAT_OK)
        build.status = cleat_graph_select(build.graph, desc, choice, left, right, &build.output);
    return finish(&build, context, plan);
}

cleat_status cleat_gather_create(cleat_context *context, const cleat_gather_desc *desc,
                                 const cleat_tensor_desc *input, const cleat_tensor_desc *indices,
                                 cleat_plan **plan) {
    builder b = start();
    cleat_value table = operand(&b, input), picks = operand(&b, indices);
    if (b.status == CLEAT_OK)
        b.status = cleat_graph_gather(b.graph, desc, table, picks, &b.output);
    return finish(&b, context, plan);
}

cleat_status cleat_batch_norm_create(cleat_context *context, const cleat_batch_norm_desc *desc,
                                     const cleat_tensor_desc *input, const cleat_tensor_desc *scale,
                                     const cleat_tensor_desc *shift,
                                     const cleat_tensor_desc *moving_mean,
                                     const cleat_tensor_desc *moving_variance, cleat_plan **plan) {
    builder b = start();
    cleat_value batch = operand(&b, input), factors = operand(&b, scale),
                offsets = operand(&b, shift);
    cleat_value means = operand(&b, moving_mean), variances = operand(&b, moving_variance);
    if (b.status == CLEAT_OK)
        b.status = cleat_graph_batch_norm(b.graph, desc, batch, factors, offsets, means, variances,
                                          &b.output);
    return finish(&b, context, plan);
}

cleat_status cleat_layer_norm_create(cleat_context *context, const cleat_layer_norm_desc *desc,
                                     const cleat_tensor_desc *input, const cleat_tensor_desc *scale,
                                     const cleat_tensor_desc *shift, cleat_plan **plan) {
    builder b = start();
    cleat_value rows = operand(&b, input), factors = operand(&b, scale),
                offsets = operand(&b, shift);
    if (b.status == CLEAT_OK)
        b.status = cleat_graph_layer_norm(b.graph, desc, rows, factors, offsets, &b.output);
    return finish(&b, context, plan);
}

cleat_status cleat_dropout_create(cleat_context *context, const cleat_dropout_desc *desc,
                                  const cleat_tensor_desc *input, const cleat_tensor_desc *counter,
                                  cleat_plan **plan) {
    builder b = start();
    cleat_value values = operand(&b, input), count = operand(&b, counter);
    if (b.status == CLEAT_OK)
        b.status = cleat_graph_dropout(b.graph, desc, values, count, &b.output);
    return finish(&b, context, plan);
}

cleat_status cleat_concat_create(cleat_context *context, const cleat_concat_desc *desc,
                                 const cleat_tensor_desc *const *inputs, int input_count,
                                 cleat_plan **plan) {
    builder b = start();
    int count = inputs ? CT_MAX(input_count, 0) : 0;
    cleat_value *values = b.graph ? CT_NEW(&b.graph->arena, cleat_value, count) : NULL;
    if (!values)
        b.status = CT_NO_MEMORY();
    for (int i = 0; values && i < count; i++)
        values[i] = operand(&b, inputs[i]);
    if (b.status == CLEAT_OK)
        b.status = cleat_graph_concat(b.graph, desc, values, count, &b.output);
    return finish(&b, context, plan);
}
