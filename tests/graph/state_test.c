// A plan keeps its states from one run to the next.
#include "support/context.h"

#include <cleat/graph.h>
#include <string.h>

enum { LENGTH = 3 };

static cleat_graph *graph;
static cleat_context *context;
static cleat_plan *plan;
static cleat_value input;

static void start(void) {
    context = watched_context_create(CLEAT_CONTEXT(.family = "generic"));
    MUST(cleat_graph_create(&graph));
    MUST(cleat_graph_input(graph, &CLEAT_TENSOR(.shape = CLEAT_SHAPE(LENGTH)), &input));
}

static void finish(void) {
    cleat_plan_destroy(plan);
    cleat_graph_destroy(graph);
    watched_context_destroy(context);
}

TestSuite(state, .init = start, .fini = finish);

#define FLOATS(...) ((const float[LENGTH]){__VA_ARGS__})

static cleat_value add_state(const float *first) {
    cleat_value state;
    MUST(cleat_graph_state(graph, &CLEAT_TENSOR(.shape = CLEAT_SHAPE(LENGTH), .data = first),
                           &state));
    return state;
}

static cleat_value add_sum(cleat_value a, cleat_value b) {
    cleat_value sum;
    MUST(cleat_graph_binary(graph, &CLEAT_BINARY(.op = CLEAT_ADD), a, b, &sum));
    return sum;
}

static void compile_for(cleat_value output) {
    MUST(cleat_graph_output(graph, output, NULL));
    MUST(cleat_graph_compile(context, graph, &plan));
}

static void expect_run(cleat_plan *which, const float *given, const float *expected) {
    float actual[LENGTH];
    MUST(cleat_plan_run_host(which, (const void *[]){given}, (void *[]){actual}));
    for (int i = 0; i < LENGTH; i++)
        cr_expect_eq(actual[i], expected[i], "element %d is %g, not %g", i, actual[i], expected[i]);
}

Test(state, persists_until_it_is_reset_and_belongs_to_one_plan) {
    cleat_value total = add_state(FLOATS(10, 20, 30)), sum = add_sum(total, input);
    MUST(cleat_graph_update(graph, total, sum));
    compile_for(sum);
    expect_run(plan, FLOATS(1, 2, 3), FLOATS(11, 22, 33));
    cleat_plan *other;
    MUST(cleat_graph_compile(context, graph, &other));
    expect_run(other, FLOATS(5, 5, 5), FLOATS(15, 25, 35));
    expect_run(plan, FLOATS(1, 2, 3), FLOATS(12, 24, 36));
    MUST(cleat_plan_reset(plan));
    expect_run(plan, FLOATS(3, 2, 1), FLOATS(13, 22, 31));
    expect_run(other, FLOATS(5, 5, 5), FLOATS(20, 30, 40));
    cleat_plan_destroy(other);
}

Test(state, output_and_later_readers_see_the_value_before_the_update) {
    cleat_value delayed = add_state(NULL);
    MUST(cleat_graph_update(graph, delayed, add_sum(input, input)));
    compile_for(delayed);
    expect_run(plan, FLOATS(1, 2, 3), FLOATS(0, 0, 0));
    expect_run(plan, FLOATS(4, 5, 6), FLOATS(2, 4, 6));
    expect_run(plan, FLOATS(0, 0, 0), FLOATS(8, 10, 12));
}

Test(state, two_may_swap) {
    cleat_value a = add_state(FLOATS(1, 2, 3)), b = add_state(FLOATS(40, 50, 60));
    MUST(cleat_graph_update(graph, a, b));
    MUST(cleat_graph_update(graph, b, a));
    compile_for(add_sum(a, input));
    for (int run = 0; run < 4; run++)
        expect_run(plan, FLOATS(1, 1, 1), run % 2 ? FLOATS(41, 51, 61) : FLOATS(2, 3, 4));
}

Test(state, line_of_delays_moves_one_place_in_each_run) {
    cleat_value first = add_state(NULL), second = add_state(NULL), view;
    MUST(cleat_graph_update(graph, first, input));
    MUST(cleat_graph_reshape(graph, &CLEAT_RESHAPE(.shape = CLEAT_SHAPE(-1)), first, &view));
    MUST(cleat_graph_update(graph, second, view));
    compile_for(second);
    expect_run(plan, FLOATS(1, 2, 3), FLOATS(0, 0, 0));
    expect_run(plan, FLOATS(4, 5, 6), FLOATS(0, 0, 0));
    expect_run(plan, FLOATS(7, 8, 9), FLOATS(1, 2, 3));
    expect_run(plan, FLOATS(0, 0, 0), FLOATS(4, 5, 6));
}

Test(state, that_reads_only_itself_is_not_taken_for_a_constant) {
    cleat_value doubling = add_state(FLOATS(1, 2, 3));
    MUST(cleat_graph_update(graph, doubling, add_sum(doubling, doubling)));
    compile_for(add_sum(doubling, input));
    expect_run(plan, FLOATS(0, 0, 0), FLOATS(1, 2, 3));
    expect_run(plan, FLOATS(0, 0, 0), FLOATS(2, 4, 6));
    expect_run(plan, FLOATS(1, 1, 1), FLOATS(5, 9, 13));
}

Test(state, that_is_quantised_starts_at_the_real_zero) {
    cleat_quantisation halves = {.scale = 0.5f, .zero_point = 100};
    cleat_value total, next;
    MUST(cleat_graph_state(
        graph,
        &CLEAT_TENSOR(.dtype = CLEAT_UINT8, .shape = CLEAT_SHAPE(LENGTH), .quantisation = halves),
        &total));
    cleat_value sum = add_sum(total, input);
    MUST(cleat_graph_convert(graph, &CLEAT_CONVERT(.dtype = CLEAT_UINT8, .quantisation = halves),
                             sum, &next));
    MUST(cleat_graph_update(graph, total, next));
    compile_for(sum);
    for (int pass = 0; pass < 2; pass++) {
        expect_run(plan, FLOATS(1.125f, -2, 500), FLOATS(1.125f, -2, 500));
        expect_run(plan, FLOATS(0, 0, 0), FLOATS(1, -2, 77.5f));
        MUST(cleat_plan_reset(plan));
    }
}

Test(state, wrong_updates_are_refused) {
    cleat_value state = add_state(NULL), longer, whole;
    MUST(cleat_graph_concat(graph, NULL, (cleat_value[]){input, input}, 2, &longer));
    MUST(cleat_graph_convert(graph, &CLEAT_CONVERT(.dtype = CLEAT_INT32), input, &whole));
    const struct {
        cleat_value state, next;
        const char *cause;
    } wrong[] = {{input, state, "state"}, {state, longer, "[6]"}, {state, whole, "int32"}};
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++) {
        cr_expect_eq(cleat_graph_update(graph, wrong[i].state, wrong[i].next),
                     CLEAT_ERROR_ARGUMENT);
        cr_expect_not_null(strstr(cleat_last_error(), wrong[i].cause), "%s", cleat_last_error());
    }
    compile_for(add_sum(state, input));
    expect_run(plan, FLOATS(1, 2, 3), FLOATS(1, 2, 3));
}

// The two batches are the input, and the input doubled.
Test(state, moving_moments_move_once_for_each_call_of_a_layer) {
    const cleat_tensor_desc one = CLEAT_TENSOR(.shape = CLEAT_SHAPE(1), .data = &(float){8});
    cleat_batch_norm_desc desc = CLEAT_BATCH_NORM(.training = true, .momentum = &(float){0.75f});
    cleat_value mean, variance, batch, unused, both;
    MUST(cleat_graph_state(graph, &one, &mean));
    MUST(cleat_graph_state(graph, &one, &variance));
    MUST(
        cleat_graph_reshape(graph, &CLEAT_RESHAPE(.shape = CLEAT_SHAPE(LENGTH, 1)), input, &batch));
    for (int call = 0; call < 2; call++, batch = add_sum(batch, batch))
        MUST(cleat_graph_batch_norm(graph, &desc, batch, CLEAT_NO_VALUE, CLEAT_NO_VALUE, mean,
                                    variance, &unused));
    MUST(cleat_graph_concat(graph, &CLEAT_CONCAT(.axis = 0), (cleat_value[]){mean, variance}, 2,
                            &both));
    compile_for(both);
    float moved[2];
    for (int run = 0; run < 2; run++)
        MUST(cleat_plan_run_host(plan, (const void *[]){FLOATS(1, 4, 7)}, (void *[]){moved}));
    // The biased variances are 6 and 24.
    cr_expect_float_eq(moved[0], (8 * 0.75 + 4 * 0.25) * 0.75 + 8 * 0.25, 1e-5);
    cr_expect_float_eq(moved[1], (8 * 0.75 + 6 * 0.25) * 0.75 + 24 * 0.25, 1e-5);
}
