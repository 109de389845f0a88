#include "trial.h"

#include "platform.h"
#include "race.h"
#include "random.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct trial {
    const bench_settings *settings;
    problem task;
    reference truth;
    float *operands[MAX_OPERANDS];
    float *values; // Room for one output.
    cleat_plan *plan;
    cleat_tensor *inputs[MAX_OPERANDS];
    cleat_tensor *output;
    peer *rival; // NULL if there is none.
} trial;

static size_t bytes_of(const cleat_shape *shape) {
    return (size_t)cleat_shape_elements(shape) * sizeof(float);
}

// Comes before any allocation, so that a shape too large for the device does not fill the host.
static tool_status count_bytes(const trial *state, bool with_peer, result *row) {
    const problem *task = &state->task;
    const cleat_device_info *device = cleat_context_device(state->settings->context);
    uint64_t limit = device->max_buffer_size;
    int operand_count = task->input_count + task->constant_count;
    for (int i = 0; i <= operand_count; i++) {
        const cleat_shape *shape = i < operand_count ? &task->operands[i] : &task->output;
        uint64_t bytes = (uint64_t)cleat_shape_elements(shape) * sizeof(float);
        if (bytes > (limit && limit < SIZE_MAX ? limit : SIZE_MAX))
            return tool_fail(TOOL_FAILED,
                             "\"%s\" needs a tensor of %s, but the device's largest buffer is %s: "
                             "choose a smaller --shape",
                             row->name, tool_bytes_text(bytes).text, tool_bytes_text(limit).text);
        row->bytes += (double)bytes;
    }
    // Cleat, the peer and the host each hold a copy. A quarter is left for packing and scratch.
    uint64_t total = (uint64_t)row->bytes * (1 + with_peer + device->integrated);
    if (device->global_memory && total > device->global_memory / 4 * 3)
        return tool_fail(TOOL_FAILED,
                         "\"%s\" needs %s, which is over three quarters of the device's %s: choose "
                         "a smaller --shape",
                         row->name, tool_bytes_text(total).text,
                         tool_bytes_text(device->global_memory).text);
    return TOOL_OK;
}

static tool_status prepare(trial *state, const suite *kind, const workload *work) {
    const problem *task = &state->task;
    cleat_context *context = state->settings->context;
    cleat_tensor_desc descs[MAX_OPERANDS];
    uint64_t seed = 1;
    for (int i = 0; i < task->input_count + task->constant_count; i++) {
        size_t count = (size_t)cleat_shape_elements(&task->operands[i]);
        state->operands[i] = random_floats(&seed, count, -task->spread, task->spread);
        descs[i] = CLEAT_TENSOR(.shape = task->operands[i], .data = state->operands[i]);
        if (i < task->input_count) {
            TOOL_TRY(tool_check(cleat_tensor_create(context, &descs[i], &state->inputs[i])));
            descs[i].data = NULL;
        }
    }
    state->truth = (reference){kind->expect, work, state->operands, task->output, task->terms};
    state->values = tool_allocate(bytes_of(&task->output), 1);
    TOOL_TRY(tool_check(kind->create_plan(context, work, descs, &state->plan)));
    TOOL_TRY(tool_check(
        cleat_tensor_create(context, &CLEAT_TENSOR(.shape = task->output), &state->output)));
    if (kind->create_peer && state->settings->clblast)
        state->rival = kind->create_peer(state->settings->clblast, context, work, state->operands);
    return TOOL_OK;
}

static void release(trial *state) {
    peer_destroy(state->rival);
    cleat_tensor_destroy(state->output);
    cleat_plan_destroy(state->plan);
    free(state->values);
    for (int i = 0; i < MAX_OPERANDS; i++) {
        cleat_tensor_destroy(state->inputs[i]);
        free(state->operands[i]);
    }
}

static tool_status fill(const trial *state, cleat_tensor *output, float value) {
    size_t bytes = bytes_of(&state->task.output);
    for (size_t i = 0; i < bytes / sizeof value; i++)
        state->values[i] = value;
    return tool_check(cleat_tensor_write(output, state->values, bytes));
}

static tool_status download(const trial *state, const cleat_tensor *output) {
    return tool_check(cleat_tensor_read(output, state->values, bytes_of(&state->task.output)));
}

// ---- Cleat's side ----

static tool_status run_cleat(const void *job) {
    const trial *state = job;
    TOOL_TRY(tool_check(cleat_plan_run(state->plan, state->inputs, &state->output)));
    return tool_check(cleat_context_finish(state->settings->context));
}

static tool_status check_cleat(const trial *state, verdict *check) {
    TOOL_TRY(fill(state, state->output, NAN));
    TOOL_TRY(run_cleat(state));
    TOOL_TRY(download(state, state->output));
    *check = check_values(&state->truth, state->values);
    return TOOL_OK;
}

bool layer_uses(const cleat_layer_info *layer, const char *variant) {
    size_t length = strlen(variant);
    return strncmp(layer->variant, variant, length) == 0 &&
           (layer->variant[length] == '\0' || layer->variant[length] == '/');
}

// A request that the layer could not follow is noted, with what it could follow.
static tool_phrase variant_in_use(const trial *state) {
    const cleat_layer_info *layer =
        cleat_plan_layer(state->plan, cleat_plan_layer_count(state->plan) - 1);
    const char *wanted = state->settings->variant;
    if (wanted && !layer_uses(layer, wanted)) {
        tool_text names = {0};
        for (int i = 0; i < layer->candidate_count; i++)
            tool_append(&names, "%s%s", i ? ", " : "", layer->candidates[i]);
        tool_note("  this shape does not use the variant '%s'. Its candidates are: %s. "
                  "CLEAT_FAMILY gives other families' candidates",
                  wanted, tool_text_string(&names));
        tool_text_free(&names);
    }
    tool_phrase variant;
    snprintf(variant.text, sizeof variant.text, "%s", layer->variant);
    return variant;
}

// ---- The peer's side ----

typedef struct peer_job {
    const trial *state;
    int method;
    verdict check;
    double first_ms;
} peer_job;

static tool_status run_peer(const void *job) {
    const peer_job *turn = job;
    int code = peer_enqueue(turn->state->rival, turn->method);
    if (code)
        return tool_fail(TOOL_FAILED, "CLBlast's %s failed with error %d: try --no-peers",
                         peer_method_name(turn->state->rival, turn->method).text, code);
    return tool_check(cleat_context_finish(turn->state->settings->context));
}

// A method's first run, in which CLBlast compiles its kernels.
static tool_status check_peer(peer_job *job, bool *ran) {
    const trial *state = job->state;
    tool_phrase name = peer_method_name(state->rival, job->method);
    // Its gemv multiplies the old output by beta even when that is 0, so NaN would never go.
    TOOL_TRY(fill(state, peer_output(state->rival), FLT_MAX));
    int saved = stdout_divert(); // It prints a failed compiler's log there.
    double start = tool_milliseconds();
    int code = peer_enqueue(state->rival, job->method);
    stdout_restore(saved);
    *ran = code == 0;
    if (!*ran) {
        tool_note("  CLBlast's %s is left out: it failed with error %d", name.text, code);
        return TOOL_OK;
    }
    TOOL_TRY(tool_check(cleat_context_finish(state->settings->context)));
    job->first_ms = tool_milliseconds() - start;
    TOOL_TRY(download(state, peer_output(state->rival)));
    peer_convert_output(state->rival, state->values);
    job->check = check_values(&state->truth, state->values);
    if (!job->check.correct)
        tool_note("  CLBlast's %s gives a wrong result", name.text);
    return TOOL_OK;
}

// Finds the methods that give the right result, or failing that one that gives a wrong one.
static tool_status choose_methods(const trial *state, peer_job *jobs, int *count) {
    int right = 0;
    bool any_ran = false;
    for (int method = 0; state->rival && method < PEER_METHOD_COUNT; method++) {
        peer_job job = {.state = state, .method = method};
        bool ran = false;
        if (peer_has_method(state->rival, method))
            TOOL_TRY(check_peer(&job, &ran));
        if (ran && job.check.correct)
            jobs[right++] = job;
        else if (ran && !any_ran)
            jobs[0] = job;
        any_ran |= ran;
    }
    *count = right ? right : any_ran;
    return TOOL_OK;
}

// ---- Both ----

static tool_status measure(const trial *state, result *row) {
    peer_job jobs[PEER_METHOD_COUNT];
    int job_count = 0;
    TOOL_TRY(choose_methods(state, jobs, &job_count));
    TOOL_TRY(check_cleat(state, &row->cleat.check));

    entrant entrants[1 + PEER_METHOD_COUNT] = {{.run = run_cleat, .job = state}};
    entrant *methods = entrants + 1;
    for (int i = 0; i < job_count; i++)
        methods[i] = (entrant){.run = run_peer, .job = &jobs[i]};
    TOOL_TRY(race(entrants, 1 + job_count, state->settings->quick));

    if (row->cleat.check.correct) // The replays are what was timed, so they must be right too.
        TOOL_TRY(check_cleat(state, &row->cleat.check));
    row->cleat =
        (timing){variant_in_use(state), entrants[0].ms, entrants[0].runs, row->cleat.check};
    row->peer_first_ms = job_count ? jobs[0].first_ms : 0;
    for (int i = 0; i < job_count; i++)
        if (i == 0 || methods[i].ms < row->peer.ms)
            row->peer = (timing){peer_method_name(state->rival, jobs[i].method), methods[i].ms,
                                 methods[i].runs, jobs[i].check};
    return TOOL_OK;
}

tool_status trial_run(const bench_settings *settings, const suite *kind, const workload *work,
                      result *row) {
    trial state = {.settings = settings, .task = kind->describe(work)};
    double elements = (double)cleat_shape_elements(&state.task.output);
    *row = (result){
        .name = work->name, .shape = state.task.text, .flops = 2 * state.task.terms * elements};
    tool_status status = count_bytes(&state, kind->create_peer && settings->clblast, row);
    if (status == TOOL_OK)
        status = prepare(&state, kind, work);
    if (status == TOOL_OK)
        status = measure(&state, row);
    release(&state);
    return status;
}
