// The losses against the reference, their gradients against finite differences, and both at the
// edges, where differences tell nothing.
#include "base/shape.h"
#include "device/rig.h"
#include "ops/cases.h"
#include "train/harness.h"
#include "train/models.h"

#include <math.h>

static cleat_status add_loss(cleat_graph *graph, const void *desc, const cleat_value *operands,
                             int count, cleat_value *output) {
    (void)count;
    return cleat_graph_loss(graph, desc, operands[0], operands[1], operands[2], output);
}

static const test_operator loss_operator = {"loss", reference_loss, add_loss, NULL};

static cleat_value draw_classes(network *net, cleat_shape shape, type_choice type) {
    int classes = ct_row_length(&shape), rows = ct_row_count(&shape);
    float *labels = CT_NEW(&net->arena, float, rows);
    for (int i = 0; i < rows; i++)
        labels[i] = (float)case_int(net, 0, classes - 1);
    shape.dims[shape.rank - 1] = 1;
    shape.rank -= case_one_in(net, 2);
    return network_operand(net, (operand_spec){shape, .layout = network_any_layout(net),
                                               .values = labels, .type = type});
}

// The eight forms take turns, and so do the reductions. A few probabilities lie beyond 1.
static void generate_loss(network *net, int index) {
    enum { FORMS = 8, LONG_ROW = 131 };
    static const type_choice class_types[] = {I32, U8, F16, I16};
    int form = index % FORMS, round = index / FORMS;
    cleat_loss_desc desc =
        CLEAT_LOSS(.loss = (cleat_loss)(form < 6 ? form % 3 : form - 3), .from_logits = form < 3,
                   .label_smoothing = form < 6 && case_one_in(net, 2) ? 0.25f : 0,
                   .reduction = (cleat_loss_reduction)((form + round + 3) % 4));
    network_note(net, "loss %d, logits %d, smoothing %g, reduction %d", desc.loss, desc.from_logits,
                 desc.label_smoothing, desc.reduction);
    cleat_shape shape = CLEAT_SHAPE(2, 3, (form + round) % 2 ? case_int(net, 2, 3) : LONG_ROW);
    bool probabilities = form >= 3 && form < 6;
    cleat_value predictions = network_operand(
        net, (operand_spec){shape, .layout = network_any_layout(net),
                            .scale = probabilities ? 0.5f : 2, .positive = probabilities});
    cleat_value targets =
        desc.loss == CLEAT_SPARSE_CROSS_ENTROPY
            ? draw_classes(net, shape, class_types[(form / 3 + 2 * round) % CT_COUNT(class_types)])
            : network_operand(net, (operand_spec){shape, .layout = network_any_layout(net),
                                                  .scale = 0.4f, .positive = true});
    cleat_value weights = CLEAT_NO_VALUE;
    if (desc.reduction == CLEAT_LOSS_WEIGHTED_MEAN || round % 2)
        weights =
            network_operand(net, (operand_spec){form < 4 ? CLEAT_SHAPE(2, 3) : CLEAT_SHAPE(2, 1),
                                                .positive = true});
    cleat_value loss =
        network_node(net, &loss_operator, &desc, OPERANDS(predictions, targets, weights));
    network_output(net, loss, LAYOUT_DENSE);
}

SMALL_GRADIENT_ROW(loss, generate_loss, .cases = 8, .small = 1)

Test(loss, each_form_matches_the_reference) {
    static const char *const families[] = {"cpu", "generic", "nvidia"};
    watch_programs_with_clang();
    for (int index = 0; index < 8 * random_rounds(); index++) {
        network *net = network_draw("loss", generate_loss, index, (network_options){0});
        check_family(net, families[index % CT_COUNT(families)], NULL);
        network_destroy(net);
    }
}

// ---- Edges ----

enum { ROWS = 2, LENGTH = 2, CELLS = ROWS * LENGTH };

typedef struct outcome {
    cleat_status status;
    float losses[ROWS], gradient[CELLS];
} outcome;

// With `squashed`, the inputs first go through a softmax, or else a sum that ends in a sigmoid.
static outcome run_loss(cleat_loss_desc desc, bool squashed, const float *inputs,
                        const float *targets) {
    cleat_graph *graph;
    MUST(cleat_graph_create(&graph));
    bool sparse = desc.loss == CLEAT_SPARSE_CROSS_ENTROPY;
    cleat_value x = model_input(graph, CLEAT_FLOAT32, CLEAT_SHAPE(ROWS, LENGTH)), predictions = x;
    cleat_value t = model_input(graph, CLEAT_FLOAT32, CLEAT_SHAPE(ROWS, sparse ? 1 : LENGTH));
    cleat_value losses, gradient;
    if (squashed && sparse)
        MUST(cleat_graph_softmax(graph, NULL, x, &predictions));
    else if (squashed)
        MUST(cleat_graph_binary(graph, &CLEAT_BINARY(.op = CLEAT_ADD, .activation = CLEAT_SIGMOID),
                                x, x, &predictions));
    desc.reduction = CLEAT_LOSS_EACH;
    MUST(cleat_graph_loss(graph, &desc, predictions, t, CLEAT_NO_VALUE, &losses));
    MUST(cleat_graph_gradients(graph, losses, CLEAT_NO_VALUE, &x, 1, &gradient));
    MUST(cleat_graph_output(graph, losses, NULL));
    MUST(cleat_graph_output(graph, gradient, NULL));
    cleat_context *context = watched_context_create(CLEAT_CONTEXT(.family = "generic"));
    cleat_plan *plan;
    MUST(cleat_graph_compile(context, graph, &plan));
    outcome result = {0};
    result.status = cleat_plan_run_host(plan, (const void *[]){inputs, targets},
                                        (void *[]){result.losses, result.gradient});
    // The next run clears a fault.
    float zeros[CELLS] = {0}, spare[2][CELLS];
    MUST(cleat_plan_run_host(plan, (const void *[]){zeros, zeros}, (void *[]){spare[0], spare[1]}));
    cleat_plan_destroy(plan);
    cleat_graph_destroy(graph);
    watched_context_destroy(context);
    return result;
}

static void expect_outcome(outcome actual, outcome expected) {
    cr_expect_eq(actual.status, expected.status, "%s", cleat_last_error());
    for (int i = 0; i < ROWS; i++)
        cr_expect(fabsf(actual.losses[i] - expected.losses[i]) <= 1e-6f * expected.losses[i],
                  "loss %d is %.9g, not %.9g", i, actual.losses[i], expected.losses[i]);
    for (int i = 0; i < CELLS; i++)
        cr_expect(fabsf(actual.gradient[i] - expected.gradient[i]) <=
                      1e-6f * fabsf(expected.gradient[i]),
                  "gradient %d is %.9g, not %.9g", i, actual.gradient[i], expected.gradient[i]);
}

#define FLOATS(...) ((const float[CELLS]){__VA_ARGS__})

Test(loss, a_softmax_is_undone_so_that_a_hopeless_guess_still_teaches) {
    expect_outcome(run_loss(CLEAT_LOSS(.loss = CLEAT_SPARSE_CROSS_ENTROPY), true,
                            FLOATS(1000, -1000, -INFINITY, 5), FLOATS(1, 1)),
                   (outcome){CLEAT_OK, {2000, 0}, {1, -1, 0, 0}});
}

Test(loss, a_sigmoid_is_undone_and_a_logit_of_0_has_its_gradient) {
    expect_outcome(run_loss(CLEAT_LOSS(.loss = CLEAT_BINARY_CROSS_ENTROPY), true,
                            FLOATS(0, 0, -500, 500), FLOATS(0, 1, 1, 1)),
                   (outcome){CLEAT_OK, {logf(2), 500}, {0.5f, -0.5f, -1, 0}});
}

Test(loss, probabilities_of_0_and_1_are_clipped) {
    float wrong = -logf(1e-7f) - logf(1 - (1 - 1e-7f)), right = -logf(1 - 1e-7f);
    expect_outcome(run_loss(CLEAT_LOSS(.loss = CLEAT_BINARY_CROSS_ENTROPY), false,
                            FLOATS(0, 1, 0.5f, 1), FLOATS(1, 0, 1, 1)),
                   (outcome){CLEAT_OK, {wrong / 2, (logf(2) + right) / 2}, {0, 0, -1, 0}});
}

Test(loss, a_class_that_does_not_exist_is_a_fault) {
    const float classes[] = {-1, LENGTH, 0.5f, NAN};
    for (int i = 0; i < CT_COUNT(classes); i++)
        expect_outcome(run_loss(CLEAT_LOSS(.from_logits = true), false, FLOATS(3, 3, 1, 2),
                                FLOATS(0, classes[i])),
                       (outcome){CLEAT_ERROR_RANGE, {logf(2), 0}, {-0.5f, 0.5f, 0, 0}});
}

Test(loss, mistakes_are_named) {
    cleat_graph *graph;
    MUST(cleat_graph_create(&graph));
    cleat_value x = model_input(graph, CLEAT_FLOAT32, CLEAT_SHAPE(4, 3)), loss;
    cleat_value rows = model_input(graph, CLEAT_INT32, CLEAT_SHAPE(4));
    const struct {
        cleat_loss_desc desc;
        cleat_value targets, weights;
        const char *message;
    } mistakes[] = {
        {CLEAT_LOSS(.name = "head"), x, 0, "loss \"head\": the targets are [4,3], but"},
        {CLEAT_LOSS(.loss = CLEAT_SQUARED_ERROR), rows, 0, "need targets of [4,3]"},
        {CLEAT_LOSS(.name = ""), rows, x, "does not broadcast to the losses' [4]"},
        {CLEAT_LOSS(.name = ""), 99, 0, "not a value"},
        {CLEAT_LOSS(.label_smoothing = NAN), rows, 0, "between 0 and 1"},
        {CLEAT_LOSS(.loss = CLEAT_ABSOLUTE_ERROR, .from_logits = true), x, 0,
         "only a cross-entropy"},
        {CLEAT_LOSS(.loss = (cleat_loss)5), x, 0, "5 is not a cleat_loss"},
    };
    for (int i = 0; i < CT_COUNT(mistakes); i++) {
        ASSERT_FAILS(cleat_graph_loss(graph, &mistakes[i].desc, x, mistakes[i].targets,
                                      mistakes[i].weights, &loss),
                     CLEAT_ERROR_ARGUMENT, mistakes[i].message);
        cr_expect_null(cleat_graph_value(graph, rows + 1), "mistake %d changed the graph", i);
    }
    cleat_graph_destroy(graph);
}
