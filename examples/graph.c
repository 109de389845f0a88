// A graph on device tensors: softmax(relu(features * weights + bias)), compiled once and run on
// one set of features after another.
#include <cleat/cleat.h>

#include <stdio.h>

enum { FEATURES = 4, CLASSES = 3 };

static const float weights[FEATURES][CLASSES] = {{1, 0, -1}, {0, 2, 0}, {-1, 0, 1}, {1, -1, 2}};
static const float bias[CLASSES] = {0.5F, 0, -0.5F};
static const float samples[2][FEATURES] = {{2, 0.5F, 0, 0}, {0, 1, 1, 0.5F}};

// Every call returns CLEAT_OK, which is 0, or an error. So `||` stops at the first that fails, and
// these functions return whether one did.
static bool add_layers(cleat_graph *graph) {
    cleat_tensor_desc input = CLEAT_TENSOR(.shape = CLEAT_SHAPE(1, FEATURES));
    cleat_tensor_desc matrix =
        CLEAT_TENSOR(.shape = CLEAT_SHAPE(FEATURES, CLASSES), .data = weights);
    cleat_tensor_desc vector = CLEAT_TENSOR(.shape = CLEAT_SHAPE(CLASSES), .data = bias);
    cleat_gemm_desc dense = CLEAT_GEMM(.name = "dense", .activation = CLEAT_RELU);
    cleat_value x, w, b, scores, shares;
    return cleat_graph_input(graph, &input, &x) || cleat_graph_constant(graph, &matrix, &w) ||
           cleat_graph_constant(graph, &vector, &b) ||
           cleat_graph_gemm(graph, &dense, x, w, CLEAT_NO_VALUE, b, &scores) ||
           cleat_graph_softmax(graph, NULL, scores, &shares) ||
           cleat_graph_output(graph, shares, NULL);
}

// A run only enqueues work. Reading the output waits for it.
static bool classify(cleat_plan *plan, cleat_tensor *input, cleat_tensor *output,
                     const float *features) {
    float shares[CLASSES];
    if (cleat_tensor_write(input, features, FEATURES * sizeof *features) ||
        cleat_plan_run(plan, &input, &output) || cleat_tensor_read(output, shares, sizeof shares))
        return true;
    printf("%.4f %.4f %.4f\n", shares[0], shares[1], shares[2]);
    return false;
}

int main(void) {
    cleat_context *context = NULL;
    cleat_graph *graph = NULL;
    cleat_plan *plan = NULL;
    cleat_tensor *input = NULL;
    cleat_tensor *output = NULL;
    bool failed = cleat_context_create(NULL, &context) || cleat_graph_create(&graph) ||
                  add_layers(graph) || cleat_graph_compile(context, graph, &plan) ||
                  cleat_tensor_create(context, cleat_plan_input(plan, 0), &input) ||
                  cleat_tensor_create(context, cleat_plan_output(plan, 0), &output) ||
                  classify(plan, input, output, samples[0]) ||
                  classify(plan, input, output, samples[1]);
    if (failed)
        fprintf(stderr, "%s\n", cleat_last_error());

    cleat_tensor_destroy(output);
    cleat_tensor_destroy(input);
    cleat_plan_destroy(plan);
    cleat_graph_destroy(graph);
    cleat_context_destroy(context);
    return failed;
}
