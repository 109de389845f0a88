// From a graph to a plan.
#include "graph/check.h"
#include "graph/passes.h"
#include "graph/plan.h"

cleat_status ct_rewrite_for(cleat_context *context, const ct_target *target, cleat_graph *graph) {
    if (graph->outputs.count == 0 && !graph->keeps_loss)
        return CT_INVALID("the graph has no output: name one with cleat_graph_output");
    if (context && graph->lacks_weights)
        return CT_INVALID("the model was opened without its weights: give its .weights file too");
    CT_TRY(ct_give_states_ports(graph));
    CT_TRY(ct_drop_unused(graph));
    CT_TRY(ct_fold_constants(context, graph));
    CT_TRY(ct_fuse(graph));
    if (target->half_storage)
        CT_TRY(ct_narrow_to_half(graph));
    CT_TRY(ct_fuse_separable(target, graph));
    CT_TRY(ct_fuse_chains(graph));
    CT_TRY(ct_fuse_lookups(context, graph));
    return ct_separate_outputs(graph);
}

cleat_status ct_rewrite(cleat_context *context, const cleat_graph *graph, cleat_graph **copy) {
    CT_TRY(ct_graph_copy(graph, copy));
    CT_TRY(context ? ct_check_halves(context) : CLEAT_OK);
    ct_target target = ct_target_of(context);
    return ct_rewrite_for(context, &target, *copy);
}

static cleat_status copy_ports(cleat_plan *plan, const cleat_graph *graph) {
    plan->state_count = graph->states.count;
    plan->input_count = graph->inputs.count - plan->state_count;
    plan->ports = CT_NEW(&plan->arena, ct_plan_port, graph->inputs.count + graph->outputs.count);
    if (!plan->ports)
        return CT_NO_MEMORY();
    plan->port_count = graph->inputs.count + graph->outputs.count - 2 * plan->state_count;
    for (int i = 0; i < ct_all_ports(plan); i++)
        CT_TRY(
            ct_read_tensor_desc(&plan->arena, &ct_port_at(graph, i)->desc, &plan->ports[i].desc));
    for (int i = 0; i < plan->state_count; i++)
        plan->ports[plan->port_count + plan->state_count + i].idle =
            !ct_is_updated(&graph->states.items[i]);
    return CLEAT_OK;
}

static cleat_status schedule_graph(cleat_plan *plan, const cleat_graph *graph, ct_view *views) {
    CT_TRY(plan->schedule.status);
    CT_TRY(copy_ports(plan, graph));
    CT_TRY(ct_lay_out(plan, graph, views));
    for (int i = 0; i < graph->nodes.count; i++)
        CT_TRY(ct_lower(plan, graph, &graph->nodes.items[i], views));
    return ct_place_blocks(plan);
}

cleat_status ct_plan_create(cleat_context *context, const ct_target *target,
                            const cleat_graph *graph, cleat_plan **plan) {
    cleat_plan *made = ct_allocate_owner(sizeof *made);
    if (!made)
        return CT_NO_MEMORY();
    made->context = context ? ct_context_retain(context) : NULL;
    made->keeper = graph->keeper;
    ct_schedule_start(&made->schedule, &made->arena, target);
    ct_arena scratch = {0};
    ct_view *views = CT_NEW(&scratch, ct_view, graph->values.count);
    cleat_status status = views ? schedule_graph(made, graph, views) : CT_NO_MEMORY();
    ct_arena_free(&scratch);
    if (status == CLEAT_OK && context)
        status = ct_load(made);
    if (status == CLEAT_OK && context)
        status = ct_load_states(made, graph);
    if (status == CLEAT_OK)
        *plan = made;
    else
        cleat_plan_destroy(made);
    return status;
}

static cleat_status compile(cleat_context *context, const ct_target *target,
                            const cleat_graph *graph, cleat_plan **plan) {
    cleat_graph *copy;
    CT_TRY(ct_graph_copy(graph, &copy));
    cleat_status status = ct_rewrite_for(context, target, copy);
    if (status == CLEAT_OK)
        status = ct_plan_create(context, target, copy, plan);
    cleat_graph_destroy(copy);
    return status;
}

cleat_status cleat_graph_compile(cleat_context *context, const cleat_graph *graph,
                                 cleat_plan **plan) {
    CT_REQUIRE(plan);
    *plan = NULL;
    CT_REQUIRE(context);
    CT_REQUIRE(graph);
    CT_TRY(ct_check_halves(context));
    ct_target target = ct_target_of(context);
    return compile(context, &target, graph, plan);
}

cleat_status cleat_graph_memory(const cleat_context *context, const cleat_graph *graph,
                                cleat_memory_info *memory) {
    CT_REQUIRE(graph);
    CT_REQUIRE(memory);
    ct_target target = ct_target_of(context);
    cleat_plan *plan;
    CT_TRY(compile(NULL, &target, graph, &plan));
    cleat_status status = cleat_plan_memory(plan, memory);
    cleat_plan_destroy(plan);
    return status;
}
