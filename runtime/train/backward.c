// Backward primitives. Each is a graph of one operator and its gradients, of which compiling keeps
// only what the gradients need.
#include "base/descriptor.h"
#include "base/numbers.h"
#include "graph/graph.h"

#include <cleat/backward.h>
#include <cleat/train.h>

// With neither a tensor nor a shape, it is left out.
typedef struct operand {
    const cleat_tensor_desc *tensor;
    const cleat_shape *shape;
    bool wanted;
} operand;
#define READ(tensor)                                                                               \
    { tensor, NULL, false }
#define WANTED(tensor)                                                                             \
    { tensor, NULL, true }
#define WANTED_SHAPE(shape)                                                                        \
    { NULL, shape, true }

// Adds the forward operator. `count` is for those that take a list.
typedef cleat_status forward_maker(cleat_graph *graph, const void *desc, const cleat_value *values,
                                   int count, cleat_value *output);

typedef struct request {
    forward_maker *add_forward;
    const void *desc;
    const cleat_tensor_desc *gradient;
    const operand *operands;
    int count;
} request;

// A shape becomes an input without a port, which is why no gradient may read it.
static cleat_status add_operand(cleat_graph *graph, const operand *given, cleat_value *value) {
    if (given->shape) {
        CT_TRY(cleat_graph_input(graph, &CLEAT_TENSOR(.shape = *given->shape), value));
        graph->inputs.count--;
    }
    if (!given->tensor)
        return CLEAT_OK;
    cleat_tensor_desc read;
    CT_TRY(CT_READ_DESCRIPTOR(&read, given->tensor));
    return read.data ? cleat_graph_borrow_constant(graph, given->tensor, value)
                     : cleat_graph_input(graph, given->tensor, value);
}

static cleat_status build(cleat_graph *graph, const request *r) {
    cleat_value gradient, output;
    cleat_value *values = CT_NEW(&graph->arena, cleat_value, r->count);
    cleat_value *wanted = CT_NEW(&graph->arena, cleat_value, r->count);
    if (!values || !wanted)
        return CT_NO_MEMORY();
    CT_TRY(add_operand(graph, &(operand)READ(r->gradient), &gradient));
    int wanted_count = 0;
    for (int i = 0; i < r->count; i++) {
        CT_TRY(add_operand(graph, &r->operands[i], &values[i]));
        if (r->operands[i].wanted && values[i])
            wanted[wanted_count++] = values[i];
    }
    CT_TRY(r->add_forward(graph, r->desc, values, r->count, &output));
    CT_TRY(cleat_graph_gradients(graph, output, gradient, wanted, wanted_count, values));
    for (int i = 0; i < wanted_count; i++)
        CT_TRY(cleat_graph_output(graph, values[i], NULL));
    return CLEAT_OK;
}

static cleat_status create(cleat_context *context, const request *r, cleat_plan **plan) {
    if (plan)
        *plan = NULL;
    if (!context || !plan || !r->gradient)
        return CT_INVALID("a backward primitive's `%s` must not be NULL", !context ? "context"
                                                                          : !plan  ? "plan"
                                                                                   : "gradient");
    cleat_graph *graph;
    CT_TRY(cleat_graph_create(&graph));
    cleat_status status = build(graph, r);
    if (status == CLEAT_OK)
        status = cleat_graph_compile(context, graph, plan);
    cleat_graph_destroy(graph);
    return status;
}

// The body of a function that has `context`, `desc`, `gradient` and `plan`.
#define CREATE(add_forward, ...)                                                                   \
    const operand operands[] = {__VA_ARGS__};                                                      \
    return create(context, &(request){add_forward, desc, gradient, operands, CT_COUNT(operands)},  \
                  plan)

// ---- The forward operators ----

// Its slope would need all the operands, and the product again.
static cleat_status refuse_activation(cleat_activation activation) {
    if (activation == CLEAT_IDENTITY)
        return CLEAT_OK;
    return CT_INVALID("the descriptor of a backward primitive has an activation: leave it 0, and "
                      "pass the gradient through cleat_activation_backward_create first");
}

static cleat_status add_conv2d(cleat_graph *graph, const void *desc, const cleat_value *values,
                               int count, cleat_value *output) {
    (void)count;
    cleat_conv2d_desc read;
    CT_TRY(CT_READ_DESCRIPTOR(&read, desc));
    CT_TRY(refuse_activation(read.activation));
    return cleat_graph_conv2d(graph, desc, values[0], values[1], CLEAT_NO_VALUE, output);
}

static cleat_status add_transposed_conv2d(cleat_graph *graph, const void *desc,
                                          const cleat_value *values, int count,
                                          cleat_value *output) {
    (void)count;
    cleat_transposed_conv2d_desc read;
    CT_TRY(CT_READ_DESCRIPTOR(&read, desc));
    CT_TRY(refuse_activation(read.activation));
    return cleat_graph_transposed_conv2d(graph, desc, values[0], values[1], CLEAT_NO_VALUE, output);
}

static cleat_status add_gemm(cleat_graph *graph, const void *desc, const cleat_value *values,
                             int count, cleat_value *output) {
    (void)count;
    cleat_gemm_desc read;
    CT_TRY(CT_READ_DESCRIPTOR(&read, desc));
    CT_TRY(refuse_activation(read.activation));
    read.beta = 0;
    return cleat_graph_gemm(graph, &read, values[0], values[1], CLEAT_NO_VALUE, CLEAT_NO_VALUE,
                            output);
}

// The one value is the bias, and `desc` the gradient's shape.
static cleat_status add_bias(cleat_graph *graph, const void *desc, const cleat_value *values,
                             int count, cleat_value *output) {
    (void)count;
    cleat_broadcast_desc everywhere =
        CLEAT_BROADCAST(.name = "bias", .shape = *(const cleat_shape *)desc);
    return cleat_graph_broadcast(graph, &everywhere, *values, output);
}

#define DEFINE_FORWARD(name, ...)                                                                  \
    static cleat_status add_##name(cleat_graph *graph, const void *desc,                           \
                                   const cleat_value *values, int count, cleat_value *output) {    \
        (void)count;                                                                               \
        return cleat_graph_##name(graph, desc, __VA_ARGS__, output);                               \
    }
DEFINE_FORWARD(activation, values[0])
DEFINE_FORWARD(softmax, values[0])
DEFINE_FORWARD(pool2d, values[0])
DEFINE_FORWARD(dropout, values[0], values[1])
DEFINE_FORWARD(pad, values[0])
DEFINE_FORWARD(resize, values[0])
DEFINE_FORWARD(gather, values[0], values[1])
DEFINE_FORWARD(batch_norm, values[0], values[1], values[2], values[3], values[4])
DEFINE_FORWARD(layer_norm, values[0], values[1], values[2])
DEFINE_FORWARD(binary, values[0], values[1])
DEFINE_FORWARD(concat, values, count)

// ---- The public calls ----

cleat_status cleat_conv2d_backward_data_create(cleat_context *context,
                                               const cleat_conv2d_desc *desc,
                                               const cleat_tensor_desc *gradient,
                                               const cleat_shape *input,
                                               const cleat_tensor_desc *filter, cleat_plan **plan) {
    CREATE(add_conv2d, WANTED_SHAPE(input), READ(filter));
}

cleat_status cleat_conv2d_backward_filter_create(cleat_context *context,
                                                 const cleat_conv2d_desc *desc,
                                                 const cleat_tensor_desc *gradient,
                                                 const cleat_tensor_desc *input,
                                                 const cleat_shape *filter, cleat_plan **plan) {
    CREATE(add_conv2d, READ(input), WANTED_SHAPE(filter));
}

cleat_status cleat_transposed_conv2d_backward_data_create(cleat_context *context,
                                                          const cleat_transposed_conv2d_desc *desc,
                                                          const cleat_tensor_desc *gradient,
                                                          const cleat_shape *input,
                                                          const cleat_tensor_desc *filter,
                                                          cleat_plan **plan) {
    CREATE(add_transposed_conv2d, WANTED_SHAPE(input), READ(filter));
}

cleat_status cleat_transposed_conv2d_backward_filter_create(
    cleat_context *context, const cleat_transposed_conv2d_desc *desc,
    const cleat_tensor_desc *gradient, const cleat_tensor_desc *input, const cleat_shape *filter,
    cleat_plan **plan) {
    CREATE(add_transposed_conv2d, READ(input), WANTED_SHAPE(filter));
}

cleat_status cleat_gemm_backward_a_create(cleat_context *context, const cleat_gemm_desc *desc,
                                          const cleat_tensor_desc *gradient, const cleat_shape *a,
                                          const cleat_tensor_desc *b, cleat_plan **plan) {
    CREATE(add_gemm, WANTED_SHAPE(a), READ(b));
}

cleat_status cleat_gemm_backward_b_create(cleat_context *context, const cleat_gemm_desc *desc,
                                          const cleat_tensor_desc *gradient,
                                          const cleat_tensor_desc *a, const cleat_shape *b,
                                          cleat_plan **plan) {
    CREATE(add_gemm, READ(a), WANTED_SHAPE(b));
}

cleat_status cleat_bias_backward_create(cleat_context *context, const cleat_tensor_desc *gradient,
                                        cleat_plan **plan) {
    cleat_tensor_desc read = {0};
    // A faulty description is refused when it is read again.
    bool sound =
        CT_READ_DESCRIPTOR(&read, gradient) == CLEAT_OK && ct_check_shape(&read.shape) == CLEAT_OK;
    const cleat_shape *desc = &read.shape, bias = CLEAT_SHAPE(sound ? ct_row_length(desc) : 0);
    CREATE(add_bias, WANTED_SHAPE(&bias));
}

cleat_status cleat_activation_backward_create(cleat_context *context,
                                              const cleat_activation_desc *desc,
                                              const cleat_tensor_desc *gradient,
                                              const cleat_tensor_desc *input, cleat_plan **plan) {
    CREATE(add_activation, WANTED(input));
}

cleat_status cleat_softmax_backward_create(cleat_context *context, const cleat_softmax_desc *desc,
                                           const cleat_tensor_desc *gradient,
                                           const cleat_tensor_desc *input, cleat_plan **plan) {
    CREATE(add_softmax, WANTED(input));
}

cleat_status cleat_pool2d_backward_create(cleat_context *context, const cleat_pool2d_desc *desc,
                                          const cleat_tensor_desc *gradient,
                                          const cleat_tensor_desc *input, cleat_plan **plan) {
    CREATE(add_pool2d, WANTED(input));
}

cleat_status cleat_dropout_backward_create(cleat_context *context, const cleat_dropout_desc *desc,
                                           const cleat_tensor_desc *gradient,
                                           const cleat_shape *input,
                                           const cleat_tensor_desc *counter, cleat_plan **plan) {
    CREATE(add_dropout, WANTED_SHAPE(input), READ(counter));
}

cleat_status cleat_pad_backward_create(cleat_context *context, const cleat_pad_desc *desc,
                                       const cleat_tensor_desc *gradient, const cleat_shape *input,
                                       cleat_plan **plan) {
    CREATE(add_pad, WANTED_SHAPE(input));
}

cleat_status cleat_resize_backward_create(cleat_context *context, const cleat_resize_desc *desc,
                                          const cleat_tensor_desc *gradient,
                                          const cleat_shape *input, cleat_plan **plan) {
    CREATE(add_resize, WANTED_SHAPE(input));
}

cleat_status cleat_gather_backward_create(cleat_context *context, const cleat_gather_desc *desc,
                                          const cleat_tensor_desc *gradient,
                                          const cleat_shape *input,
                                          const cleat_tensor_desc *indices, cleat_plan **plan) {
    CREATE(add_gather, WANTED_SHAPE(input), READ(indices));
}

cleat_status
cleat_batch_norm_backward_create(cleat_context *context, const cleat_batch_norm_desc *desc,
                                 const cleat_tensor_desc *gradient, const cleat_tensor_desc *input,
                                 const cleat_tensor_desc *scale, const cleat_shape *shift,
                                 const cleat_tensor_desc *moving_mean,
                                 const cleat_tensor_desc *moving_variance, cleat_plan **plan) {
    CREATE(add_batch_norm, WANTED(input), WANTED(scale), WANTED_SHAPE(shift), READ(moving_mean),
           READ(moving_variance));
}

cleat_status cleat_layer_norm_backward_create(cleat_context *context,
                                              const cleat_layer_norm_desc *desc,
                                              const cleat_tensor_desc *gradient,
                                              const cleat_tensor_desc *input,
                                              const cleat_tensor_desc *scale,
                                              const cleat_shape *shift, cleat_plan **plan) {
    CREATE(add_layer_norm, WANTED(input), WANTED(scale), WANTED_SHAPE(shift));
}

cleat_status cleat_binary_backward_create(cleat_context *context, const cleat_binary_desc *desc,
                                          const cleat_tensor_desc *gradient,
                                          const cleat_tensor_desc *a, const cleat_tensor_desc *b,
                                          cleat_plan **plan) {
    CREATE(add_binary, WANTED(a), WANTED(b));
}

cleat_status cleat_concat_backward_create(cleat_context *context, const cleat_concat_desc *desc,
                                          const cleat_tensor_desc *gradient,
                                          const cleat_shape *inputs, int input_count,
                                          cleat_plan **plan) {
    ct_arena scratch = {0};
    int count = inputs ? CT_MAX(input_count, 0) : 0;
    operand *operands = CT_NEW(&scratch, operand, count);
    for (int i = 0; operands && i < count; i++)
        operands[i] = (operand)WANTED_SHAPE(&inputs[i]);
    if (plan)
        *plan = NULL;
    cleat_status status =
        operands ? create(context, &(request){add_concat, desc, gradient, operands, count}, plan)
                 : CT_NO_MEMORY();
    ct_arena_free(&scratch);
    return status;
}
