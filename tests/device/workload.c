#include "device/workload.h"

#include "ops/operators.h"
#include "support/compare.h"

#include <math.h>

static workload *finish(network *net, cleat_value result) {
    network_output(net, result, LAYOUT_DENSE);
    const reference_tensor *input = &net->inputs.items[0].expected;
    const reference_tensor *output = &net->outputs.items[0].expected;
    cr_assert_not(constant_would_match(output));
    workload *work = CT_NEW(&rig_arena, workload, 1);
    *work = (workload){.net = net,
                       .input = CT_NEW(&rig_arena, float, input->count),
                       .output = CT_NEW(&rig_arena, float, output->count),
                       .input_bytes = sizeof(float) * (size_t)input->count,
                       .output_bytes = sizeof(float) * (size_t)output->count};
    for (int i = 0; i < input->count; i++)
        work->input[i] = (float)input->cells[i].value;
    rig_destroy_later(net);
    return work;
}

static cleat_value weights(network *net, cleat_shape shape, float terms) {
    return network_operand(
        net, (operand_spec){.shape = shape, .kind = OPERAND_CONSTANT, .scale = 1 / sqrtf(terms)});
}

workload *workload_tall_product(int rows) {
    enum { N = 68, K = 36 };
    static const float alpha = 0.75F;
    network *net = network_create("product", 0);
    cleat_value a = network_input(net, CLEAT_SHAPE(rows, K));
    cleat_gemm_desc desc = CLEAT_GEMM(.alpha = &alpha, .activation = CLEAT_LEAKY_RELU,
                                      .activation_params = {.slope = 0.125F});
    return finish(net, network_node(net, &gemm_operator, &desc,
                                    OPERANDS(a, weights(net, CLEAT_SHAPE(K, N), K))));
}

workload *workload_product(void) {
    return workload_tall_product(70);
}

workload *workload_layers(void) {
    enum { IN = 8, OUT = 72 };
    network *net = network_create("layers", 0);
    cleat_value x = network_input(net, CLEAT_SHAPE(1, 13, 11, IN));
    x = network_node(net, &conv2d_operator, &CLEAT_CONV2D(.padding = CLEAT_PAD_SAME),
                     OPERANDS(x, weights(net, CLEAT_SHAPE(OUT, 3, 3, IN), 9 * IN)));
    x = network_node(net, &conv2d_operator, &CLEAT_CONV2D(.groups = OUT),
                     OPERANDS(x, weights(net, CLEAT_SHAPE(OUT, 3, 3, 1), 9)));
    x = network_node(net, &pool2d_operator, &CLEAT_POOL2D(.window = {2, 2}), OPERANDS(x));
    return finish(net,
                  network_node(net, &softmax_operator, &CLEAT_SOFTMAX(.axis = NULL), OPERANDS(x)));
}

cleat_plan *workload_plan(const workload *work, cleat_context *context) {
    cleat_plan *plan;
    ASSERT_OK(network_compile(work->net, context, &plan));
    return plan;
}

// So that the result of an earlier run cannot pass.
static void spoil_output(workload *work) {
    memset(work->output, 0xff, work->output_bytes);
}

cleat_status workload_run(workload *work, cleat_plan *plan) {
    spoil_output(work);
    return cleat_plan_run_host(plan, (const void *[]){work->input}, (void *[]){work->output});
}

bool workload_is_right(const workload *work) {
    const reference_tensor *expected = &work->net->outputs.items[0].expected;
    for (int i = 0; i < expected->count; i++)
        if (!cell_matches(expected->cells[i], work->output[i]))
            return false;
    return true;
}

cleat_status workload_attempt(workload *work, cleat_context *context) {
    cleat_plan *plan;
    CT_TRY(network_compile(work->net, context, &plan));
    cleat_status status = workload_run(work, plan);
    cleat_plan_destroy(plan);
    cr_assert(status != CLEAT_OK || workload_is_right(work), "wrong results in family %s\n%s",
              cleat_context_family(context), work->net->story);
    return status;
}

cleat_plan *workload_softmax_chain(cleat_context *context, int layers, int width) {
    cleat_graph *graph;
    cleat_value value;
    ASSERT_OK(cleat_graph_create(&graph));
    ASSERT_OK(cleat_graph_input(graph, &CLEAT_TENSOR(.shape = CLEAT_SHAPE(width)), &value));
    for (int i = 0; i < layers; i++)
        ASSERT_OK(cleat_graph_softmax(graph, NULL, value, &value));
    ASSERT_OK(cleat_graph_output(graph, value, NULL));
    cleat_plan *plan;
    ASSERT_OK(cleat_graph_compile(context, graph, &plan));
    cleat_graph_destroy(graph);
    cr_assert_eq(cleat_plan_layer_count(plan), layers, "the chain was fused into %d layers",
                 cleat_plan_layer_count(plan));
    return plan;
}

workload_tensors workload_tensors_create(workload *work, cleat_context *context) {
    workload_tensors tensors;
    cleat_tensor_desc input = work->net->inputs.items[0].desc;
    input.data = work->input;
    ASSERT_OK(cleat_tensor_create(context, &input, &tensors.input));
    ASSERT_OK(cleat_tensor_create(context, &work->net->outputs.items[0].desc, &tensors.output));
    spoil_output(work);
    ASSERT_OK(cleat_tensor_write(tensors.output, work->output, work->output_bytes));
    return tensors;
}

void workload_tensors_destroy(workload_tensors *tensors) {
    cleat_tensor_destroy(tensors->input);
    cleat_tensor_destroy(tensors->output);
}

void workload_check_output(workload *work, const cleat_tensor *output) {
    spoil_output(work);
    ASSERT_OK(cleat_tensor_read(output, work->output, work->output_bytes));
    cr_assert(workload_is_right(work), "wrong results\n%s", work->net->story);
}
