// Lowers a network on trial. The survey goes on past an operator that it cannot lower by letting a
// graph input of the declared shape stand in for each result.
#include "base/shape.h"
#include "base/text.h"
#include "formats/tflite/lowering.h"
#include "formats/tflite/obstacles.h"
#include "formats/tflite/step.h"
#include "formats/tflite/walk.h"

typedef struct network_survey {
    ct_tflite_walk walk;
    ct_arena *arena;
    bool open_sizes; // The inputs' declared sizes are placeholders, which need not fit.
    bool guessing;   // Stand-ins are in use, so inferred shapes prove nothing.
} network_survey;

static cleat_status begin(network_survey *survey, const ct_tflite_network *network) {
    cleat_graph *graph;
    CT_TRY(cleat_graph_create(&graph));
    CT_TRY(ct_tflite_begin_walk(&survey->walk, network, graph));
    survey->walk.on_trial = true;
    for (int i = 0; i < network->inputs.count; i++) {
        const ct_tflite_tensor *tensor = &network->tensors[network->inputs.items[i]];
        for (int axis = 0; axis < tensor->shape.count; axis++)
            survey->open_sizes |= ct_tflite_size_is_open(tensor, axis);
        CT_TRY(ct_tflite_supply(&survey->walk, network->inputs.items[i]));
    }
    return CLEAT_OK;
}

static void end(network_survey *survey) {
    cleat_graph_destroy(survey->walk.graph);
    ct_arena_free(&survey->walk.scratch);
}

static cleat_status check_declared_shape(const ct_tflite_walk *walk, int index) {
    const ct_tflite_tensor *tensor = &walk->network->tensors[index];
    cleat_shape inferred = cleat_graph_value(walk->graph, walk->states[index].value)->shape;
    inferred.rank -= tensor->is_complex;
    bool agree = tensor->shape.count == inferred.rank;
    for (int axis = 0; agree && axis < inferred.rank; axis++)
        agree = tensor->shape.items[axis] == inferred.dims[axis] ||
                ct_tflite_size_is_open(tensor, axis);
    if (agree || tensor->shape.count == 0)
        return CLEAT_OK;
    cleat_shape declared = ct_tflite_describe(tensor).shape;
    return CT_TFLITE_WRONG("its result \"%s\" is declared as %s, but its operands give %s",
                           tensor->name, CT_SHAPE_TEXT(&declared), CT_SHAPE_TEXT(&inferred));
}

// Fails with CLEAT_ERROR_UNSUPPORTED only where `obstacles` has the reasons.
static cleat_status try_operator(network_survey *survey, const ct_tflite_operator *op,
                                 ct_tflite_obstacles *obstacles) {
    ct_tflite_walk *walk = &survey->walk;
    ct_tflite_operator_obstacles(walk->network, op, obstacles);
    if (obstacles->count > 0)
        return CLEAT_ERROR_UNSUPPORTED;
    cleat_status status = ct_tflite_lower_operator(walk, op);
    if (status == CLEAT_ERROR_UNSUPPORTED) {
        obstacles->phrases[0][0] = '\0';
        ct_append(obstacles->phrases[0], sizeof *obstacles->phrases, "%s", cleat_last_error());
        obstacles->count = 1;
    }
    for (int i = 0; status == CLEAT_OK && !survey->guessing && i < op->outputs.count; i++)
        status = check_declared_shape(walk, op->outputs.items[i]);
    return status;
}

static void pass_over(network_survey *survey, const ct_tflite_operator *op) {
    survey->guessing = true;
    for (int i = 0; i < op->outputs.count; i++)
        if (op->outputs.items[i] != CT_TFLITE_ABSENT)
            survey->walk.states[op->outputs.items[i]] =
                (ct_tflite_tensor_state){.supplied = true, .maker = op->name};
}

// ---- A whole model ----

static cleat_status report(const network_survey *survey, const char *subject,
                           const ct_tflite_obstacles *obstacles, ct_tally *unsupported) {
    if (!subject)
        return CT_NO_MEMORY();
    for (int i = 0; i < obstacles->count; i++)
        CT_TRY(ct_tally_add(survey->arena, unsupported,
                            ct_format(survey->arena, "%s: %s", subject, obstacles->phrases[i])));
    return CLEAT_OK;
}

static cleat_status survey_operator(network_survey *survey, const ct_tflite_operator *op,
                                    ct_tally *unsupported) {
    CT_TRY(ct_tflite_supply_results(&survey->walk, op));
    ct_tflite_obstacles obstacles;
    cleat_status status = try_operator(survey, op, &obstacles);
    if (status != CLEAT_ERROR_UNSUPPORTED && status != CLEAT_ERROR_ARGUMENT)
        return status;
    if (status == CLEAT_ERROR_ARGUMENT && !survey->guessing && !survey->open_sizes)
        return CLEAT_ERROR_FILE;
    pass_over(survey, op);
    return report(survey, op->name, &obstacles, unsupported);
}

// As "model output of RFFT2D", or NULL when memory runs out.
static const char *name_output(const network_survey *survey, int index) {
    const char *maker = survey->walk.states[index].maker;
    return maker ? ct_format(survey->arena, "model output of %s", maker) : "model output";
}

static cleat_status survey_output(network_survey *survey, int index, ct_tally *unsupported,
                                  cleat_tensor_desc *desc) {
    const ct_tflite_tensor *tensor = &survey->walk.network->tensors[index];
    ct_tflite_obstacles obstacles;
    ct_tflite_boundary_obstacles(tensor, &obstacles);
    if (obstacles.count > 0)
        return report(survey, name_output(survey, index), &obstacles, unsupported);
    cleat_value value;
    CT_TRY(ct_tflite_find_value(&survey->walk, index, &value));
    if (tensor->shape.count == 0 && !survey->guessing)
        desc->shape = cleat_graph_value(survey->walk.graph, value)->shape;
    return CLEAT_OK;
}

static cleat_status survey_model(network_survey *survey, const ct_tflite_network *network,
                                 ct_tally *unsupported, cleat_tensor_desc *outputs) {
    CT_TRY(begin(survey, network));
    for (int i = 0; i < network->inputs.count; i++) {
        ct_tflite_obstacles obstacles;
        ct_tflite_boundary_obstacles(&network->tensors[network->inputs.items[i]], &obstacles);
        CT_TRY(report(survey, "model input", &obstacles, unsupported));
    }
    for (int i = 0; i < network->operator_count; i++)
        CT_TRY(ct_tflite_blame_operator(
            &survey->walk, i, survey_operator(survey, &network->operators[i], unsupported)));
    for (int i = 0; i < network->outputs.count; i++)
        CT_TRY(survey_output(survey, network->outputs.items[i], unsupported, &outputs[i]));
    return CLEAT_OK;
}

cleat_status ct_tflite_survey(const ct_tflite_network *network, ct_arena *arena,
                              ct_tally *unsupported, cleat_tensor_desc *outputs) {
    network_survey survey = {.arena = arena};
    cleat_status status = survey_model(&survey, network, unsupported, outputs);
    end(&survey);
    return status;
}

// ---- Each operator alone ----

static cleat_status judge_operator(network_survey *survey, const ct_tflite_operator *op,
                                   ct_tflite_verdict *verdict) {
    ct_tflite_obstacles obstacles = {.count = 0};
    cleat_status status = ct_tflite_supply_results(&survey->walk, op);
    if (status == CLEAT_OK)
        status = try_operator(survey, op, &obstacles);
    *verdict = (ct_tflite_verdict){status, NULL};
    if (status == CLEAT_OK || status == CLEAT_ERROR_HOST_MEMORY)
        return status;
    pass_over(survey, op);
    verdict->reason = ct_format(survey->arena, "%s",
                                obstacles.count > 0 ? obstacles.phrases[0] : cleat_last_error());
    for (int i = 1; verdict->reason && i < obstacles.count; i++)
        verdict->reason = ct_format(survey->arena, "%s; %s", verdict->reason, obstacles.phrases[i]);
    return verdict->reason ? CLEAT_OK : CT_NO_MEMORY();
}

cleat_status ct_tflite_judge(const ct_tflite_network *network, ct_arena *arena,
                             ct_tflite_verdict *verdicts) {
    network_survey survey = {.arena = arena, .guessing = true};
    cleat_status status = begin(&survey, network);
    for (int i = 0; status == CLEAT_OK && i < network->operator_count; i++)
        status = judge_operator(&survey, &network->operators[i], &verdicts[i]);
    end(&survey);
    return status;
}
