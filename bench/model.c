#include "model.h"

#include "race.h"
#include "random.h"

#include <math.h>
#include <stdlib.h>

// Of each output's largest magnitude.
static const double allowed_errors[] = {[CLEAT_PRECISION_F32] = 1e-3, [CLEAT_PRECISION_F16] = 2e-2};

typedef struct model_trial {
    cleat_plan *plan, *generic_plan;
    double allowed_error;
    int input_count, output_count;
    void **inputs, **outputs, **expected;
} model_trial;

static size_t elements_of(const cleat_tensor_desc *desc) {
    return (size_t)cleat_shape_elements(&desc->shape);
}

static void *allocate_array(const cleat_tensor_desc *desc) {
    return tool_allocate(elements_of(desc), cleat_dtype_size(desc->dtype));
}

static tool_status compile(model_trial *state, const bench_settings *settings,
                           const cleat_model *model) {
    cleat_context *context = settings->context;
    TOOL_TRY(tool_check(cleat_context_prefer_variant(context, "generic")));
    TOOL_TRY(tool_check(cleat_model_compile(context, model, NULL, &state->generic_plan)));
    TOOL_TRY(tool_check(cleat_context_prefer_variant(context, settings->variant)));
    TOOL_TRY(tool_check(cleat_model_compile(context, model, NULL, &state->plan)));
    bool followed = !settings->variant;
    for (int i = 0; !followed && i < cleat_plan_layer_count(state->plan); i++)
        followed = layer_uses(cleat_plan_layer(state->plan, i), settings->variant);
    if (!followed)
        tool_note("no layer uses the variant '%s': 'cleat run --profile' shows their names",
                  settings->variant);
    return TOOL_OK;
}

static tool_status allocate_arrays(model_trial *state, const cleat_model *model) {
    uint64_t seed = 1;
    for (int i = 0; i < state->input_count; i++) {
        const cleat_tensor_desc *input = cleat_plan_input(state->plan, i);
        const cleat_input_range *range = cleat_model_input_range(model, i);
        float *values = random_floats(&seed, elements_of(input), range->low, range->high);
        state->inputs[i] = allocate_array(input);
        cleat_status status = cleat_array_from_floats(input, values, state->inputs[i]);
        free(values);
        TOOL_TRY(tool_check(status));
    }
    for (int i = 0; i < state->output_count; i++) {
        state->outputs[i] = allocate_array(cleat_plan_output(state->plan, i));
        state->expected[i] = allocate_array(cleat_plan_output(state->plan, i));
    }
    return TOOL_OK;
}

static tool_status run_plan(const model_trial *state, cleat_plan *plan, void *const *outputs) {
    TOOL_TRY(tool_check(cleat_plan_reset(plan)));
    return tool_check(cleat_plan_run_host(plan, (const void *const *)state->inputs, outputs));
}

static tool_status run_model(const void *job) {
    const model_trial *state = job;
    return run_plan(state, state->plan, state->outputs);
}

// A quantised output may also be one step out.
static verdict check_output(const model_trial *state, int index) {
    const cleat_tensor_desc *desc = cleat_plan_output(state->plan, index);
    size_t count = elements_of(desc);
    float *expected = tool_allocate(2 * count, sizeof *expected), *actual = expected + count;
    cleat_array_to_floats(desc, state->expected[index], expected);
    cleat_array_to_floats(desc, state->outputs[index], actual);
    float largest = 0; // As a double, it crashes GCC 12's vectoriser for aarch64.
    for (size_t i = 0; i < count; i++)
        largest = fmaxf(largest, fabsf(expected[i]));
    double step = largest > 0 ? (double)desc->quantisation.scale / largest : 0;
    verdict outcome = check_against(expected, actual, count, state->allowed_error + step);
    free(expected);
    return outcome;
}

static verdict check_outputs(const model_trial *state) {
    verdict all = {.correct = true};
    for (int i = 0; i < state->output_count; i++) {
        verdict one = check_output(state, i);
        all.correct &= one.correct;
        all.max_error = fmax(all.max_error, one.max_error);
    }
    return all;
}

static tool_status measure(const model_trial *state, bool quick, result *row) {
    entrant cleat = {.run = run_model, .job = state};
    TOOL_TRY(run_plan(state, state->generic_plan, state->expected));
    TOOL_TRY(run_model(state));
    TOOL_TRY(race(&cleat, 1, quick));
    row->cleat = (timing){.ms = cleat.ms, .runs = cleat.runs, .check = check_outputs(state)};

    int layer_count = cleat_plan_layer_count(state->plan);
    snprintf(row->cleat.how.text, sizeof row->cleat.how.text, "%d layers", layer_count);
    for (int i = 0; i < layer_count; i++)
        row->flops += cleat_plan_layer(state->plan, i)->flops;
    if (state->input_count > 0)
        row->shape = tool_shape_text(&cleat_plan_input(state->plan, 0)->shape);
    return TOOL_OK;
}

static void free_arrays(void **arrays, int count) {
    for (int i = 0; i < count; i++)
        free(arrays[i]);
    free(arrays);
}

tool_status model_run(const bench_settings *settings, const cleat_model *model,
                      cleat_precision precision, result *row) {
    const cleat_model_info *info = cleat_model_describe(model);
    model_trial state = {
        .allowed_error = allowed_errors[precision],
        .input_count = info->input_count,
        .output_count = info->output_count,
        .inputs = tool_allocate((size_t)info->input_count, sizeof(void *)),
        .outputs = tool_allocate((size_t)info->output_count, sizeof(void *)),
        .expected = tool_allocate((size_t)info->output_count, sizeof(void *)),
    };
    tool_status status = compile(&state, settings, model);
    if (status == TOOL_OK)
        status = allocate_arrays(&state, model);
    if (status == TOOL_OK)
        status = measure(&state, settings->quick, row);
    free_arrays(state.inputs, state.input_count);
    free_arrays(state.outputs, state.output_count);
    free_arrays(state.expected, state.output_count);
    cleat_plan_destroy(state.plan);
    cleat_plan_destroy(state.generic_plan);
    return status;
}
