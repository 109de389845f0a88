// From a graph to the plan of a step, or to its tuning.
#include "train/trainer.h"

static int named_states(const ct_step_graph *step) {
    return step->graph->states.count - step->has_loss;
}

static cleat_status match_variables(const cleat_trainer *trainer, ct_step_graph *step) {
    for (int i = 0; i < named_states(step); i++) {
        ct_state *state = &step->graph->states.items[i];
        const cleat_tensor_desc *given = cleat_graph_value(step->graph, state->value);
        int index = ct_find_variable(trainer, given->name);
        const cleat_tensor_desc *kept = cleat_trainer_variable(trainer, index);
        if (!kept)
            continue;
        if (!ct_same_shape(&kept->shape, &given->shape) ||
            !ct_same_type(ct_type_of(kept), ct_type_of(given)))
            return CT_INVALID("the state \"%s\" is %s %s, and so differs from the trainer's "
                              "variable of that name, %s %s: rename it, or use another trainer",
                              given->name, cleat_dtype_name(given->dtype),
                              CT_SHAPE_TEXT(&given->shape), cleat_dtype_name(kept->dtype),
                              CT_SHAPE_TEXT(&kept->shape));
        state->variable = trainer->variables.items[index];
    }
    return CLEAT_OK;
}

// With a NULL context, the graph serves only to plan memory.
static cleat_status build(const cleat_trainer *trainer, cleat_context *context,
                          const ct_target *target, const cleat_graph *graph,
                          const cleat_step_desc *desc, ct_step_graph *step) {
    CT_TRY(ct_start_step_graph(&trainer->optimiser, graph, desc, step));
    CT_TRY(match_variables(trainer, step));
    CT_TRY(ct_rewrite_for(context, target, step->graph));
    return ct_add_updates(step);
}

// The new variables are empty until the plan is loaded.
static cleat_status add_variables(cleat_trainer *trainer, ct_step_graph *step) {
    for (int i = 0; i < named_states(step); i++) {
        ct_state *state = &step->graph->states.items[i];
        if (state->variable)
            continue;
        state->variable = CT_NEW(&trainer->arena, ct_variable, 1);
        ct_variable **added =
            state->variable ? CT_APPEND(&trainer->arena, &trainer->variables) : NULL;
        if (!added)
            return CT_NO_MEMORY();
        *added = state->variable;
    }
    return CLEAT_OK;
}

static cleat_status create_plan(cleat_trainer *trainer, const ct_target *target,
                                ct_step_graph *step, cleat_plan **plan) {
    ct_member *member;
    CT_TRY(ct_member_create(trainer, step, &member));
    step->graph->keeper = &member->keeper;
    if (step->has_loss)
        step->graph->states.items[named_states(step)].variable = &member->loss;
    int variables_before = trainer->variables.count;
    cleat_status status = add_variables(trainer, step);
    if (status == CLEAT_OK)
        status = ct_plan_create(trainer->context, target, step->graph, plan);
    while (status != CLEAT_OK && trainer->variables.count > variables_before)
        ct_release_variable(trainer->variables.items[--trainer->variables.count]);
    ct_member_release(member);
    return status;
}

static cleat_status compile(cleat_trainer *trainer, const cleat_graph *graph,
                            const cleat_step_desc *desc, cleat_plan **plan) {
    ct_target target = ct_target_of(trainer->context);
    ct_step_graph step;
    cleat_status status = build(trainer, NULL, &target, graph, desc, &step);
    if (status == CLEAT_OK)
        status = ct_check_fit(trainer, &target, step.graph);
    cleat_graph_destroy(step.graph);
    CT_TRY(status);
    status = build(trainer, trainer->context, &target, graph, desc, &step);
    if (status == CLEAT_OK)
        status = create_plan(trainer, &target, &step, plan);
    cleat_graph_destroy(step.graph);
    return status;
}

// Returns the precision to restore.
static cleat_precision use_float32(cleat_context *context) {
    cleat_precision chosen = context->precision;
    context->precision = CLEAT_PRECISION_F32;
    return chosen;
}

cleat_status cleat_trainer_compile(cleat_trainer *trainer, const cleat_graph *graph,
                                   const cleat_step_desc *desc, cleat_plan **plan) {
    CT_REQUIRE(plan);
    *plan = NULL;
    CT_REQUIRE(trainer);
    CT_REQUIRE(graph);
    cleat_precision chosen = use_float32(trainer->context);
    cleat_status status = compile(trainer, graph, desc, plan);
    trainer->context->precision = chosen;
    return status;
}

// The updates are left out: they have one way to run, and write to their operands.
cleat_status cleat_trainer_tune(cleat_trainer *trainer, const cleat_graph *graph,
                                const cleat_step_desc *desc, const cleat_tune_desc *tuning,
                                cleat_tune_progress *result) {
    CT_REQUIRE(trainer);
    CT_REQUIRE(graph);
    ct_step_graph step;
    cleat_precision chosen = use_float32(trainer->context);
    cleat_status status = ct_start_step_graph(&trainer->optimiser, graph, desc, &step);
    if (status == CLEAT_OK)
        status = cleat_graph_tune(trainer->context, step.graph, tuning, result);
    trainer->context->precision = chosen;
    cleat_graph_destroy(step.graph);
    return status;
}
