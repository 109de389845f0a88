// A trainer's contract, on steps that can be worked out by hand.
#include "device/rig.h"
#include "train/models.h"

#include <math.h>

static cleat_context *context;
static cleat_trainer *trainer;
static cleat_graph *graph;

#define PAIR(a, b) ((const float[]){a, b})
#define INPUTS(...) ((const void *[]){__VA_ARGS__})

// Plain SGD with a learning rate of 1/2.
static void open_trainer(cleat_context_desc desc) {
    desc.family = desc.family ? desc.family : "generic";
    context = watched_context_create(desc);
    MUST(cleat_trainer_create(context, &CLEAT_TRAINER(.learning_rate = &(double){0.5}), &trainer));
    MUST(cleat_graph_create(&graph));
}

static void start(void) {
    model_rig_start();
    open_trainer(CLEAT_CONTEXT(.family = NULL));
}

static void finish(void) {
    cleat_graph_destroy(graph);
    cleat_trainer_destroy(trainer);
    watched_context_destroy(context);
    rig_stop();
}

TestSuite(trainer, .init = start, .fini = finish);

static cleat_value add_pair(const char *name, const float *first, cleat_weight_desc desc) {
    cleat_value weight;
    MUST(cleat_graph_weight(graph,
                            &CLEAT_TENSOR(.name = name, .shape = CLEAT_SHAPE(2), .data = first),
                            &desc, &weight));
    return weight;
}

static cleat_value times(cleat_value a, cleat_value b) {
    MUST(cleat_graph_binary(graph, &CLEAT_BINARY(.op = CLEAT_MULTIPLY), a, b, &a));
    return a;
}

// The next graph is empty again.
static cleat_plan *compile(cleat_value loss, bool evaluate) {
    cleat_plan *plan =
        model_compile(trainer, graph, CLEAT_STEP(.loss = loss, .evaluate = evaluate));
    MUST(cleat_graph_create(&graph));
    return plan;
}

// The output is w * x for `rows` rows x, and the loss is its sum. At first w is (1, 2).
static cleat_value add_product(int rows) {
    cleat_value x = model_input(graph, CLEAT_FLOAT32, CLEAT_SHAPE(rows, 2));
    cleat_value product = times(x, add_pair("w", PAIR(1, 2), CLEAT_WEIGHT(.frozen = false)));
    MUST(cleat_graph_output(graph, product, NULL));
    return model_sum(graph, product);
}

static void expect_pair(const char *name, float first, float second) {
    float pair[2];
    MUST(cleat_trainer_read(trainer, name, pair, sizeof pair));
    cr_expect(pair[0] == first && pair[1] == second, "%s is (%g, %g), not (%g, %g)", name, pair[0],
              pair[1], first, second);
}

// Each plan needs more scratch memory than the last, and steps outlive their plan and their batch.
static void share_variables_between_plans(void) {
    cleat_plan *evaluation = compile(add_product(1), true),
               *single = compile(add_product(1), false);
    float batch[2] = {4, 6}, loss, products[80], ones[80];
    MUST(cleat_trainer_start_step(trainer, single, INPUTS(batch)));
    batch[0] = batch[1] = NAN;
    cleat_plan *large = compile(add_product(40), false);
    for (int i = 0; i < 80; i++)
        ones[i] = 1;
    MUST(cleat_trainer_set_learning_rate(trainer, 0.125));
    MUST(cleat_trainer_start_step(trainer, large, INPUTS(ones)));
    cleat_plan_destroy(large);
    MUST(cleat_trainer_finish_step(trainer, &loss, (void *[]){products}));
    cr_expect(loss == 16 && products[0] == 4 && products[1] == 12);
    MUST(cleat_trainer_finish_step(trainer, &loss, (void *[]){products}));
    cr_expect(loss == -80 && products[0] == -1 && products[79] == -1);
    cr_expect_eq(model_step(trainer, evaluation, INPUTS(PAIR(1, 2))), -18);
    cr_expect_eq(model_step(trainer, single, INPUTS(PAIR(8, 16))), -144);
    expect_pair("w", -7, -8);
    cr_expect(cleat_trainer_steps(trainer) == 3 && cleat_trainer_variable_count(trainer) == 1);

    MUST(cleat_trainer_save(trainer, rig_path("last"), "note"));
    MUST(cleat_trainer_load(trainer, rig_path("last"), NULL));
    MUST(cleat_trainer_start_step(trainer, single, INPUTS(PAIR(8, 8))));
    cleat_trainer_destroy(trainer);
    trainer = NULL;
    cleat_plan_destroy(single);
    MUST(cleat_plan_run_host(evaluation, INPUTS(ones), (void *[]){products}));
    cr_expect(products[0] == -8 && products[1] == -9);
    cleat_plan_destroy(evaluation);
}

Test(trainer, plans_share_its_variables_and_all_may_go_in_any_order) {
    share_variables_between_plans();
}

Test(small, trainer, .init = start, .fini = finish) {
    share_variables_between_plans();
}

Test(trainer, frozen_and_unused_weights_escape_decay_and_penalties) {
    cleat_trainer_destroy(trainer);
    MUST(cleat_trainer_create(
        context, &CLEAT_TRAINER(.learning_rate = &(double){0.5}, .weight_decay = 1), &trainer));
    cleat_value frozen = add_pair("frozen", PAIR(2, 4), CLEAT_WEIGHT(.frozen = true, .l2 = 1));
    cleat_value used = add_pair("used", PAIR(8, 16), CLEAT_WEIGHT(.frozen = false));
    add_pair("unused", PAIR(3, 5), CLEAT_WEIGHT(.frozen = false));
    cleat_plan *plan = compile(model_sum(graph, times(used, frozen)), false);
    cr_expect_eq(model_step(trainer, plan, NULL), 80);
    expect_pair("frozen", 2, 4);
    expect_pair("unused", 3, 5);
    expect_pair("used", 3, 6);
    cleat_plan_destroy(plan);
}

// Each weight's gradient is the other, and a view of one is read again after the gradients.
Test(trainer, an_update_waits_for_every_reader_of_the_old_weight) {
    cleat_value a = add_pair("a", PAIR(2, 4), CLEAT_WEIGHT(.frozen = false));
    cleat_value b = add_pair("b", PAIR(8, 16), CLEAT_WEIGHT(.frozen = false)), view;
    cleat_value loss = model_sum(graph, times(a, b));
    MUST(cleat_graph_reshape(graph, &CLEAT_RESHAPE(.shape = CLEAT_SHAPE(2, 1)), b, &view));
    MUST(cleat_graph_output(graph, a, NULL));
    MUST(cleat_graph_output(graph, view, NULL));
    MUST(cleat_graph_output(graph, view, NULL));
    cleat_plan *plan = compile(loss, false);
    float old[3][2];
    MUST(cleat_plan_run_host(plan, NULL, (void *[]){old[0], old[1], old[2]}));
    cr_expect(old[0][1] == 4 && old[1][1] == 16 && old[2][1] == 16);
    expect_pair("a", -2, -4);
    expect_pair("b", 7, 14);
    cleat_plan_destroy(plan);
}

Test(trainer, a_step_whose_only_result_is_its_loss_needs_no_output) {
    cleat_value x = model_input(graph, CLEAT_FLOAT32, CLEAT_SHAPE(1, 2));
    cleat_value weight = add_pair("w", PAIR(1, 2), CLEAT_WEIGHT(.frozen = false));
    cleat_plan *plan = compile(model_sum(graph, times(x, weight)), true);
    cr_expect_eq(model_step(trainer, plan, INPUTS(PAIR(4, 6))), 16);
    cleat_plan_destroy(plan);
}

// The state, like a moving mean, must see the weight from before the step.
Test(trainer, a_profile_takes_one_step) {
    cleat_value seen, loss = add_product(1);
    MUST(
        cleat_graph_state(graph, &CLEAT_TENSOR(.name = "seen", .shape = CLEAT_SHAPE(1, 2)), &seen));
    MUST(cleat_graph_update(graph, seen, loss - 1));
    cleat_plan *plan = compile(loss, false);
    cleat_tensor *input, *output;
    cleat_tensor_desc desc = *cleat_plan_input(plan, 0);
    desc.data = PAIR(4, 6);
    MUST(cleat_tensor_create(context, &desc, &input));
    MUST(cleat_tensor_create(context, cleat_plan_output(plan, 0), &output));
    double *times_taken = CT_NEW(&rig_arena, double, cleat_plan_layer_count(plan));
    MUST(cleat_plan_profile(plan, &input, &output, times_taken));
    expect_pair("w", -1, -1);
    expect_pair("seen", 4, 12);
    MUST(cleat_plan_run(plan, &input, &output));
    expect_pair("w", -3, -4);
    cr_expect_eq(cleat_trainer_steps(trainer), 2);
    cleat_tensor_destroy(input);
    cleat_tensor_destroy(output);
    cleat_plan_destroy(plan);
}

Test(trainer, a_loss_that_is_not_finite_stops_it_until_a_checkpoint_is_loaded) {
    cleat_plan *plan = compile(add_product(1), false), *evaluation = compile(add_product(1), true);
    const char *path = rig_path("last");
    MUST(cleat_trainer_start_step(trainer, evaluation, INPUTS(PAIR(INFINITY, 0))));
    ASSERT_FAILS(cleat_trainer_finish_step(trainer, NULL, NULL), CLEAT_ERROR_RANGE,
                 "an evaluation is infinite");
    model_step(trainer, plan, INPUTS(PAIR(4, 6)));
    MUST(cleat_trainer_save(trainer, path, NULL));
    MUST(cleat_trainer_start_step(trainer, plan, INPUTS(PAIR(NAN, 0))));
    ASSERT_FAILS(cleat_trainer_finish_step(trainer, NULL, NULL), CLEAT_ERROR_RANGE,
                 "the loss of step 2 is not a number");
    ASSERT_HAS(cleat_last_error(), "lower the learning rate");
    ASSERT_FAILS(cleat_trainer_start_step(trainer, plan, INPUTS(PAIR(1, 1))), CLEAT_ERROR_RANGE,
                 "will not train");
    ASSERT_FAILS(cleat_trainer_save(trainer, path, NULL), CLEAT_ERROR_RANGE, "will not save");
    MUST(cleat_trainer_load(trainer, path, NULL));
    cr_expect_eq(model_step(trainer, plan, INPUTS(PAIR(2, 4))), -6);
    cr_expect_eq(cleat_trainer_steps(trainer), 2);
    cleat_plan_destroy(plan);
    cleat_plan_destroy(evaluation);
}

Test(trainer, a_wrong_class_fails_its_step_and_costs_no_weights) {
    cleat_value logits = add_pair("w", PAIR(3, 3), CLEAT_WEIGHT(.frozen = false)), loss;
    MUST(cleat_graph_loss(graph, &CLEAT_LOSS(.from_logits = true), logits,
                          model_input(graph, CLEAT_FLOAT32, CLEAT_SHAPE(1)), CLEAT_NO_VALUE,
                          &loss));
    cleat_plan *plan = compile(loss, false);
    MUST(cleat_trainer_start_step(trainer, plan, INPUTS(&(float){2})));
    ASSERT_FAILS(cleat_trainer_finish_step(trainer, NULL, NULL), CLEAT_ERROR_RANGE, "index");
    expect_pair("w", 3, 3);
    model_step(trainer, plan, INPUTS(&(float){1}));
    expect_pair("w", 2.75f, 3.25f);
    cleat_plan_destroy(plan);
}

static void expect_no_step(cleat_value loss, const char *message) {
    cleat_plan *plan;
    ASSERT_FAILS(cleat_trainer_compile(trainer, graph, &CLEAT_STEP(.loss = loss), &plan),
                 CLEAT_ERROR_ARGUMENT, message);
    cr_expect_eq(cleat_trainer_variable_count(trainer), 1);
    cleat_graph_destroy(graph);
    MUST(cleat_graph_create(&graph));
}

Test(trainer, mistakes_in_a_graph_are_named) {
    cleat_value value, loss = add_product(1);
    ASSERT_FAILS(cleat_graph_weight(graph, &CLEAT_TENSOR(.name = "w"), NULL, &value),
                 CLEAT_ERROR_ARGUMENT, "weight \"w\": the graph has a state of that name");
    ASSERT_FAILS(cleat_graph_weight(graph, &CLEAT_TENSOR(.name = NULL), NULL, &value),
                 CLEAT_ERROR_ARGUMENT, "no name");
    ASSERT_FAILS(
        cleat_graph_weight(graph, &CLEAT_TENSOR(.name = "v", .dtype = CLEAT_INT8), NULL, &value),
        CLEAT_ERROR_ARGUMENT, "weights are float32");
    ASSERT_FAILS(
        cleat_graph_weight(graph, &CLEAT_TENSOR(.name = "v"), &CLEAT_WEIGHT(.l2 = -1), &value),
        CLEAT_ERROR_ARGUMENT, "l2 is -1");
    cleat_plan_destroy(compile(loss, false));

    expect_no_step(add_product(1) - 1, "must be one float32");
    expect_no_step(add_product(1) + 1, "not a value");
    expect_no_step(CLEAT_NO_VALUE, "no output");
    expect_no_step(model_sum(graph, model_weight(graph, "w", CLEAT_SHAPE(3), 1, NULL)),
                   "differs from the trainer's variable of that name, float32 [2]");
    MUST(cleat_graph_counter(graph, NULL, &value));
    expect_no_step(add_product(1), "state 0 has no name");
    loss = add_product(1);
    MUST(cleat_graph_counter(graph, "w", &value));
    expect_no_step(loss, "two variables are called \"w\"");
    value = add_pair("v", NULL, CLEAT_WEIGHT(.frozen = false));
    MUST(cleat_graph_update(graph, value, times(value, value)));
    expect_no_step(add_product(1), "has an update of its own");
}

Test(trainer, mistakes_in_its_use_are_named) {
    cleat_trainer *other;
    const struct {
        cleat_trainer_desc desc;
        const char *message;
    } mistakes[] = {
        {CLEAT_TRAINER(.optimiser = (cleat_optimiser)3), "3 is not a cleat_optimiser"},
        {CLEAT_TRAINER(.optimiser = CLEAT_ADAM, .momentum = 0.9), "Adam does not take `momentum`"},
        {CLEAT_TRAINER(.optimiser = CLEAT_ADAM, .beta_2 = &(double){1}), "a beta of 1"},
        {CLEAT_TRAINER(.momentum = 2), "`momentum` is 2"},
        {CLEAT_TRAINER(.learning_rate = &(double){NAN}), "the learning rate"},
        {CLEAT_TRAINER(.clip = 1), "set `clipping` too"},
        {CLEAT_TRAINER(.clipping = CLEAT_CLIP_NORM), "more than 0"},
    };
    for (int i = 0; i < CT_COUNT(mistakes); i++)
        ASSERT_FAILS(cleat_trainer_create(context, &mistakes[i].desc, &other), CLEAT_ERROR_ARGUMENT,
                     mistakes[i].message);
    cleat_plan *plan = compile(add_product(1), false);
    float pair[2] = {1, 1};
    MUST(cleat_trainer_create(context, NULL, &other));
    ASSERT_FAILS(cleat_trainer_start_step(other, plan, INPUTS(pair)), CLEAT_ERROR_ARGUMENT,
                 "not this trainer's");
    cleat_trainer_destroy(other);
    ASSERT_FAILS(cleat_trainer_read(trainer, "v", pair, 8), CLEAT_ERROR_ARGUMENT,
                 "no variable \"v\"");
    ASSERT_FAILS(cleat_trainer_write(trainer, "w", pair, 4), CLEAT_ERROR_ARGUMENT, "has 4 bytes");
    ASSERT_FAILS(cleat_trainer_set_steps(trainer, -1), CLEAT_ERROR_ARGUMENT, "is -1");
    ASSERT_FAILS(cleat_plan_reset(plan), CLEAT_ERROR_ARGUMENT, "a trainer's variables");
    ASSERT_FAILS(cleat_trainer_finish_step(trainer, NULL, NULL), CLEAT_ERROR_ARGUMENT, "no step");
    ASSERT_FAILS(cleat_trainer_start_step(trainer, plan, INPUTS(NULL)), CLEAT_ERROR_ARGUMENT,
                 "NULL");
    for (int i = 0; i < CLEAT_STEPS_IN_FLIGHT; i++)
        MUST(cleat_trainer_start_step(trainer, plan, INPUTS(pair)));
    ASSERT_FAILS(cleat_trainer_start_step(trainer, plan, INPUTS(pair)), CLEAT_ERROR_ARGUMENT,
                 "unfinished already");
    ASSERT_FAILS(cleat_trainer_save(trainer, rig_path("last"), NULL), CLEAT_ERROR_ARGUMENT,
                 "unfinished");
    expect_pair("w", 0, 1);
    cleat_plan_destroy(plan);
}

// ---- Other contexts ----

TestSuite(trainer_context, .init = model_rig_start, .fini = finish);

Test(trainer_context, f16_still_trains_in_float32_and_says_so) {
    rig_listen(CLEAT_LOG_WARNING);
    MUST(cleat_context_create(&CLEAT_CONTEXT(.family = "generic", .precision = CLEAT_PRECISION_F16),
                              &context));
    MUST(cleat_trainer_create(context, &CLEAT_TRAINER(.learning_rate = &(double){0.5}), &trainer));
    ASSERT_HAS(rig_log(), "warning: a trainer's steps run in float32");
    MUST(cleat_graph_create(&graph));
    cleat_plan *plan = compile(add_product(2), false);
    cr_expect_eq(model_step(trainer, plan, INPUTS((float[]){4097, 100001, 0, 0})), 204099);
    expect_pair("w", -2047.5f, -49998.5f);
    cleat_plan_destroy(plan);
}

static void expect_spoiled_until_loaded(cleat_plan *plan, const char *path) {
    unsetenv("FAKECL_EVENT_STATUS");
    unsetenv("FAKECL_FAIL");
    ASSERT_FAILS(cleat_trainer_save(trainer, path, NULL), CLEAT_ERROR_RANGE, "will not save");
    ASSERT_FAILS(cleat_trainer_start_step(trainer, plan, INPUTS(PAIR(1, 1))), CLEAT_ERROR_RANGE,
                 "will not train");
    MUST(cleat_trainer_load(trainer, path, NULL));
    cr_expect_eq(model_step(trainer, plan, INPUTS(PAIR(4, 6))), 16);
}

Test(trainer_context, a_step_that_the_device_loses_is_never_saved_whichever_call_finds_out) {
    rig_imitate(NULL);
    open_trainer(CLEAT_CONTEXT(.check_variants = CLEAT_CHECK_NEVER));
    cleat_plan *plan = compile(add_product(1), false), *evaluation = compile(add_product(1), true);
    const char *path = rig_path("last");
    float pair[2] = {4, 6};
    MUST(cleat_trainer_save(trainer, path, NULL));

    setenv("FAKECL_EVENT_STATUS", "-5", 1);
    ASSERT_STATUS(cleat_plan_run_host(plan, INPUTS(pair), (void *[]){pair}), CLEAT_ERROR_DRIVER);
    expect_spoiled_until_loaded(plan, path);

    setenv("FAKECL_FAIL", "clFlush=-5", 1);
    ASSERT_STATUS(cleat_plan_run_host(plan, INPUTS(pair), (void *[]){pair}), CLEAT_ERROR_DRIVER);
    expect_spoiled_until_loaded(plan, path);

    setenv("FAKECL_EVENT_STATUS", "-5", 1);
    MUST(cleat_trainer_start_step(trainer, plan, INPUTS(pair)));
    ASSERT_STATUS(cleat_trainer_read(trainer, "w", pair, sizeof pair), CLEAT_ERROR_DRIVER);
    ASSERT_STATUS(cleat_trainer_finish_step(trainer, NULL, NULL), CLEAT_ERROR_DRIVER);
    expect_spoiled_until_loaded(plan, path);

    setenv("FAKECL_EVENT_STATUS", "-5", 1);
    MUST(cleat_trainer_start_step(trainer, evaluation, INPUTS(pair)));
    ASSERT_STATUS(cleat_trainer_finish_step(trainer, NULL, NULL), CLEAT_ERROR_DRIVER);
    unsetenv("FAKECL_EVENT_STATUS");
    MUST(cleat_trainer_save(trainer, path, NULL));
    cleat_plan_destroy(plan);
    cleat_plan_destroy(evaluation);
}

// A kernel that computes nothing must not stand for an optimiser that leaves the weights alone.
// Nor must the root of a random squared norm, which may be negative, hide it.
Test(trainer_context, an_update_that_a_driver_gets_wrong_gives_way_to_the_generic_one) {
    rig_imitate(NULL);
    setenv("FAKECL_WRONG_KERNELS", "-DVEC=4 -DALIGNED=1 -DOPTIMISER", 1);
    setenv("CLEAT_CHECK_VARIANTS", "1", 1);
    context = rig_context("midgard");
    MUST(cleat_trainer_create(
        context,
        &CLEAT_TRAINER(.learning_rate = &(double){0.5}, .clipping = CLEAT_CLIP_NORM, .clip = 8),
        &trainer));
    MUST(cleat_graph_create(&graph));
    rig_listen(CLEAT_LOG_WARNING);
    cleat_plan *plan = compile(add_product(1), false);
    ASSERT_HAS(rig_log(), "gives wrong results");
    model_step(trainer, plan, INPUTS(PAIR(4, 6)));
    expect_pair("w", -1, -1);
    cleat_plan_destroy(plan);
}

static bool until_a_trial(const cleat_tune_progress *progress, void *user) {
    (void)user;
    return progress->trial_count == 0;
}

Test(trainer_context, tuning_reaches_the_gradients_and_changes_no_variable) {
    open_trainer(CLEAT_CONTEXT(.family = "cpu", .tuning_file = rig_path("tuning")));
    cleat_value loss;
    cleat_graph_destroy(graph);
    graph = model_cnn(32, true, 1, &loss);
    cleat_tune_progress forward = CLEAT_TUNE_PROGRESS(), whole = forward;
    cleat_tune_desc desc = CLEAT_TUNE(.seconds = 1e-9);
    MUST(cleat_trainer_tune(trainer, graph, &CLEAT_STEP(.loss = loss, .evaluate = true), &desc,
                            &forward));
    desc = CLEAT_TUNE(.seconds = 600, .callback = until_a_trial);
    MUST(cleat_trainer_tune(trainer, graph, &CLEAT_STEP(.loss = loss), &desc, &whole));
    cr_expect_geq(whole.layer_count, forward.layer_count + 5);
    cr_expect(whole.trial_count > 0 && whole.rejected_count == 0);
    cr_expect(cleat_trainer_variable_count(trainer) == 0 && cleat_trainer_steps(trainer) == 0);
}
