// Each OpenCL call fails in turn, and each allocation on the host. An attempt may then fail, but
// must not crash, hang or leak, nor pass off a wrong result.
//
// A model's attempts share a context, whose programs are thus built once. With CLEAT_TEST_ROUNDS
// above 1 each has its own. CLEAT_TEST_MODEL names another model than the demo's.
#include "device/workload.h"

#include "base/shape.h"
#include "support/allocations.h"
#include "train/models.h"

#include <math.h>

typedef enum shortage { OF_CALLS, OF_MEMORY } shortage;

enum { MOST_PORTS = 8 };
typedef struct outcome {
    float values[4096]; // The start of each output, as numbers.
    int count;
} outcome;

// Asserts nothing, and leaves nothing behind but what the context keeps.
typedef cleat_status task(cleat_context *context, outcome *result);

static const char *model_path;
static bool thorough;
static workload *work;

static void start(void) {
    const char *path = getenv("CLEAT_TEST_MODEL");
    model_path =
        ct_format(&rig_arena, "%s", path ? path : CLEAT_SOURCE_DIR "/examples/demo/shapes.tflite");
    thorough = random_rounds() > 1;
    rig_start();
}

TestSuite(exhaustion, .init = start, .fini = rig_stop);

// ---- Tasks ----

static void keep(outcome *result, const void *data, size_t bytes, cleat_dtype dtype) {
    size_t count = dtype == CLEAT_FLOAT32 ? bytes / sizeof(float) : bytes;
    for (size_t i = 0; i < count && i < CT_COUNT(result->values) / MOST_PORTS; i++)
        result->values[result->count++] =
            dtype == CLEAT_FLOAT32 ? ((const float *)data)[i] : (float)((const uint8_t *)data)[i];
}

static size_t bytes_of(const cleat_tensor_desc *tensor) {
    return (size_t)ct_elements(&tensor->shape) * cleat_dtype_size(tensor->dtype);
}

// These come from malloc, which never fails here.
static void *array_for(const cleat_tensor_desc *tensor) {
    size_t bytes = bytes_of(tensor);
    void *data = memset(malloc(bytes + 1), 0, bytes);
    for (size_t i = 0; tensor->dtype == CLEAT_FLOAT32 && i < bytes / sizeof(float); i++)
        ((float *)data)[i] = sinf((float)i);
    for (size_t i = 0; cleat_dtype_size(tensor->dtype) == 1 && i < bytes; i++)
        ((uint8_t *)data)[i] = (uint8_t)(i * i / 7);
    return data;
}

static cleat_status run_plan(cleat_plan *plan, outcome *result) {
    void *inputs[MOST_PORTS] = {NULL}, *outputs[MOST_PORTS] = {NULL};
    for (int i = 0; i < MOST_PORTS; i++) {
        inputs[i] = cleat_plan_input(plan, i) ? array_for(cleat_plan_input(plan, i)) : NULL;
        outputs[i] = cleat_plan_output(plan, i) ? array_for(cleat_plan_output(plan, i)) : NULL;
    }
    cleat_status status = cleat_plan_run_host(plan, (const void *const *)inputs, outputs);
    for (int i = 0; i < MOST_PORTS; i++) {
        const cleat_tensor_desc *output = cleat_plan_output(plan, i);
        if (output)
            keep(result, outputs[i], bytes_of(output), output->dtype);
        free(inputs[i]);
        free(outputs[i]);
    }
    return status;
}

static cleat_status run_product(cleat_context *context, outcome *result) {
    cleat_plan *plan;
    CT_TRY(network_compile(work->net, context, &plan));
    cleat_status status = run_plan(plan, result);
    cleat_plan_destroy(plan);
    return status;
}

static cleat_status run_model(cleat_context *context, outcome *result) {
    cleat_model *model;
    cleat_plan *plan;
    CT_TRY(cleat_model_open(&CLEAT_MODEL(.path = model_path), &model));
    cleat_status status = cleat_model_compile(context, model, NULL, &plan);
    cleat_model_destroy(model);
    CT_TRY(status);
    status = run_plan(plan, result);
    cleat_plan_destroy(plan);
    return status;
}

static cleat_graph *step_graphs[2];
static cleat_value step_losses[2];
static const void *const *step_inputs;
static const char *checkpoint_path;

// The second plan takes more scratch memory than the first has lent.
static cleat_status train_and_resume(cleat_trainer *trainer, cleat_plan **plans, outcome *result) {
    for (int i = 0; i < 2; i++)
        CT_TRY(cleat_trainer_compile(trainer, step_graphs[i], &CLEAT_STEP(.loss = step_losses[i]),
                                     &plans[i]));
    for (int i = 0; i < 2; i++)
        CT_TRY(cleat_trainer_start_step(trainer, plans[i], step_inputs));
    for (int i = 0; i < 2; i++)
        CT_TRY(cleat_trainer_finish_step(trainer, &result->values[result->count++], NULL));
    CT_TRY(cleat_trainer_save(trainer, checkpoint_path, "note"));
    CT_TRY(cleat_trainer_load(trainer, checkpoint_path, NULL));
    result->count += 2;
    return cleat_trainer_read(trainer, "w", result->values + 2, 2 * sizeof(float));
}

static cleat_status run_trainer(cleat_context *context, outcome *result) {
    cleat_trainer *trainer;
    cleat_plan *plans[2] = {NULL};
    CT_TRY(cleat_trainer_create(context, &CLEAT_TRAINER(.momentum = 0.5), &trainer));
    cleat_status status = train_and_resume(trainer, plans, result);
    cleat_plan_destroy(plans[0]);
    cleat_trainer_destroy(trainer);
    cleat_plan_destroy(plans[1]);
    return status;
}

// ---- Sweeps ----

typedef struct sweep {
    task *run;
    shortage kind;
    bool lasting;           // Everything fails from the chosen one on, as when a device is lost.
    bool cold;              // Each attempt has an empty kernel cache.
    cleat_context *context; // NULL if each attempt opens its own.
} sweep;

// Gives how many calls or allocations there were. Nothing fails if `nth` is 0.
static cleat_status attempt(const sweep *s, long nth, outcome *result, long *count) {
    long calls = rig_count("*");
    const char *cache = rig_path(ct_format(&rig_arena, "cache-%ld", s->cold ? calls + nth : 0));
    if (s->kind == OF_CALLS && nth > 0)
        setenv("FAKECL_FAIL",
               ct_format(&rig_arena, "*=-5@%ld%s", calls + nth, s->lasting ? "+" : ""), 1);
    result->count = 0;
    cleat_context *own = NULL;
    allocations_watch(s->kind == OF_MEMORY ? nth : 0, s->kind == OF_MEMORY && s->lasting && nth);
    cleat_status status =
        s->context ? CLEAT_OK : cleat_context_create(&CLEAT_CONTEXT(.cache_dir = cache), &own);
    if (status == CLEAT_OK)
        status = s->run(own ? own : s->context, result);
    cleat_context_destroy(own);
    long allocations = allocations_stop();
    unsetenv("FAKECL_FAIL");
    *count = s->kind == OF_CALLS ? rig_count("*") - calls : allocations;
    return status;
}

// A failure may lead to another variant, which rounds differently.
static bool agrees(const outcome *actual, const outcome *expected) {
    for (int i = 0; i < expected->count; i++)
        if (!(fabsf(actual->values[i] - expected->values[i]) <=
              1e-3F * fabsf(expected->values[i]) + 1e-5F))
            return false;
    return actual->count == expected->count;
}

static void assert_nothing_left(long nth) {
    cr_assert_eq(rig_count("references"), 0, "after failure %ld", nth);
    cr_assert_eq(allocations_leaking_watch(), -1, "memory leaked, from watch %ld",
                 allocations_leaking_watch());
}

static void fail_each(const sweep *s) {
    static outcome expected, actual;
    long count, failures = 0;
    ASSERT_OK(attempt(s, 0, &expected, &count));
    cr_assert(memcmp(expected.values, expected.values + 1,
                     sizeof(float) * (size_t)(expected.count - 1)) != 0,
              "a constant would pass");
    for (long nth = 1; nth <= count + 1; nth++) {
        long reached;
        cleat_status status = attempt(s, nth, &actual, &reached);
        cr_assert(status != CLEAT_OK || agrees(&actual, &expected),
                  "failure %ld gave a wrong result and no error", nth);
        cr_assert(status == CLEAT_OK || reached >= nth, "%s", cleat_last_error());
        cr_assert(status == CLEAT_OK || s->kind == OF_CALLS || status == CLEAT_ERROR_HOST_MEMORY,
                  "failure %ld gave %s: %s", nth, cleat_status_name(status), cleat_last_error());
        failures += status != CLEAT_OK;
        if (!s->context)
            assert_nothing_left(nth);
        count = reached >= nth ? CT_MAX(count, nth) : 0;
    }
    cr_assert_gt(failures, 0);
}

static void fail_each_in_turn(task *run, shortage kind, bool own_contexts, bool cold) {
    for (int lasting = 0; lasting <= (thorough || !own_contexts); lasting++) {
        sweep s = {run, kind, lasting, cold, own_contexts ? NULL : rig_context(NULL)};
        fail_each(&s);
        cleat_context_destroy(s.context);
        assert_nothing_left(0);
    }
}

// It shares the host's memory, so results are mapped. Every launch has an event.
#define A_MALI                                                                                     \
    JSON([ {                                                                                       \
        "devices" : [ {"CL_DEVICE_NAME" : "Mali-T628", "CL_DEVICE_TYPE" : "CL_DEVICE_TYPE_GPU"} ]  \
    } ])

static void sweep_start_up(shortage kind) {
    rig_imitate(A_MALI);
    work = workload_product();
    fail_each_in_turn(run_product, kind, true, true);
    fail_each_in_turn(run_product, kind, true, false);
}

Test(exhaustion, any_call_may_fail_from_opening_a_device_to_the_first_result) {
    sweep_start_up(OF_CALLS);
}

Test(exhaustion, any_allocation_may_fail_from_opening_a_device_to_the_first_result) {
    sweep_start_up(OF_MEMORY);
}

Test(exhaustion, any_call_may_fail_while_a_model_loads_and_runs) {
    rig_imitate(A_MALI);
    fail_each_in_turn(run_model, OF_CALLS, thorough, false);
}

Test(exhaustion, any_allocation_may_fail_while_a_model_loads_and_runs) {
    rig_imitate(A_MALI);
    fail_each_in_turn(run_model, OF_MEMORY, thorough, false);
}

Test(exhaustion, any_call_or_allocation_may_fail_while_a_trainer_steps_saves_and_loads) {
    enum { MOST_ROWS = 40 };
    rig_imitate(NULL);
    setenv("CLEAT_FAMILY", "generic", 1);
    for (int i = 0; i < 2; i++) {
        ASSERT_OK(cleat_graph_create(&step_graphs[i]));
        cleat_graph *graph = step_graphs[i];
        cleat_value x = model_input(graph, CLEAT_FLOAT32, CLEAT_SHAPE(i ? MOST_ROWS : 2, 2));
        ASSERT_OK(cleat_graph_binary(graph, &CLEAT_BINARY(.op = CLEAT_MULTIPLY), x,
                                     model_weight(graph, "w", CLEAT_SHAPE(2), 1, NULL), &x));
        step_losses[i] = model_sum(graph, x);
    }
    step_inputs = (const void *[]){model_values(&rig_arena, "x", 0, 2 * MOST_ROWS, 1)};
    checkpoint_path = rig_path("checkpoint");
    fail_each_in_turn(run_trainer, OF_CALLS, false, false);
    fail_each_in_turn(run_trainer, OF_MEMORY, false, false);
    for (int i = 0; i < 2; i++)
        cleat_graph_destroy(step_graphs[i]);
}
