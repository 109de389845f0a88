#include "model.h"

#include "race.h"
#include "random.h"

#include <math.h>
#include <stdlib.h>

// Of each output's largest magnitude.
static const double allowed_error = 1e-3;

typedef struct model_trial {
    cleat_plan *plan, *generic_plan;
    int input_count, output_count;
    void **inputs, **outputs, **expected;
} model_trial;

static size_t elements_of(const cleat_tensor_desc *desc) {
    return (size_t)cleat_shape_elements(&desc->shape);
}

static tool_status require_float(const cleat_tensor_desc *desc) {
    if (desc->dtype == CLEAT_FLOAT32)
        return TOOL_OK;
    return tool_fail(TOOL_UNSUPPORTED,
                     "the model's tensor \"%s\" is %s, and the benchmark takes only float32 inputs "
                     "and outputs: use 'cleat run --repeat'",
                     desc->name ? desc->name : "", cleat_dtype_name(desc->dtype));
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
        TOOL_TRY(require_float(input));
        state->inputs[i] = random_floats(&seed, elements_of(input), range->low, range->high);
    }
    for (int i = 0; i < state->output_count; i++) {
        const cleat_tensor_desc *output = cleat_plan_output(state->plan, i);
        TOOL_TRY(require_float(output));
        state->outputs[i] = tool_allocate(elements_of(output), sizeof(float));
        state->expected[i] = tool_allocate(elements_of(output), sizeof(float));
    }
    return TOOL_OK;
}

static tool_status run_plan(const model_trial *state, cleat_plan *plan, void *const *outputs) {
    return tool_check(cleat_plan_run_host(plan, (const void *const *)state->inputs, outputs));
}

static tool_status run_model(const void *job) {
    const model_trial *state = job;
    return run_plan(state, state->plan, state->outputs);
}

static verdict check_outputs(const model_trial *state) {
    verdict all = {.correct = true};
    for (int i = 0; i < state->output_count; i++) {
        verdict one = check_against(state->expected[i], state->outputs[i],
                                    elements_of(cleat_plan_output(state->plan, i)), allowed_error);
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

tool_status model_run(const bench_settings *settings, const cleat_model *model, result *row) {
    const cleat_model_info *info = cleat_model_describe(model);
    model_trial state = {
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
