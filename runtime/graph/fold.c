// Constant folding. The constant part of a graph runs once, as a plan of its own.
#include "graph/passes.h"
#include "graph/plan.h"
#include "ops/movement.h"

static bool reads_only(const ct_node *node, const bool *constant) {
    for (int i = 0; i < node->input_count; i++)
        if (node->inputs[i] && !constant[node->inputs[i]])
            return false;
    return true;
}

static bool is_free(const cleat_graph *graph, const ct_node *node) {
    return ct_is_fixed(graph, node->inputs[0]) &&
           ct_can_alias(&node->operation, ct_type_of_value(graph, node->inputs[0]),
                        ct_type_of_value(graph, node->output));
}

// Marks the constant values, and among the computed ones those that the rest of the graph reads.
// A reshape of data that is already there needs no device, and is done on the spot.
static void find_constants(cleat_graph *graph, bool *constant, bool *wanted) {
    ct_value *values = graph->values.items;
    for (int i = 1; i < graph->values.count; i++)
        constant[i] = ct_is_fixed(graph, i);
    for (int i = 0; i < graph->nodes.count; i++) {
        ct_node *node = &graph->nodes.items[i];
        constant[node->output] = reads_only(node, constant);
        for (int j = 0; j < node->input_count && !constant[node->output]; j++)
            wanted[node->inputs[j]] = true;
        if (is_free(graph, node)) {
            values[node->output].kind = CT_FIXED;
            values[node->output].desc.data = values[node->inputs[0]].desc.data;
            node->output = CLEAT_NO_VALUE;
        }
    }
    for (int i = 0; i < graph->outputs.count; i++)
        wanted[graph->outputs.items[i].value] = true;
    for (int i = 0; i < graph->values.count; i++)
        wanted[i] = wanted[i] && constant[i] && !ct_is_fixed(graph, i);
}

// `part` is a copy of `graph`, which is cut down to compute the wanted values.
static cleat_status evaluate(cleat_context *context, cleat_graph *graph, cleat_graph *part,
                             const bool *wanted) {
    void **results = CT_NEW(&part->arena, void *, graph->values.count);
    if (!results)
        return CT_NO_MEMORY();
    part->inputs.count = part->outputs.count = part->states.count = 0;
    for (int i = 1; i < graph->values.count; i++) {
        if (!wanted[i])
            continue;
        void *data = ct_allocate(&graph->arena, (size_t)ct_elements(ct_shape_of(graph, i)),
                                 cleat_dtype_size(ct_type_of_value(graph, i).dtype));
        if (!data)
            return CT_NO_MEMORY();
        graph->values.items[i].desc.data = results[part->outputs.count] = data;
        CT_TRY(cleat_graph_output(part, i, NULL));
    }
    if (part->outputs.count == 0)
        return CLEAT_OK;
    CT_TRY(ct_drop_unused(part));
    cleat_plan *plan;
    ct_target target = ct_target_of(context);
    CT_TRY(ct_plan_create(context, &target, part, &plan));
    cleat_status status = cleat_plan_run_host(plan, NULL, results);
    cleat_plan_destroy(plan);
    return status;
}

cleat_status ct_fold_constants(cleat_context *context, cleat_graph *graph) {
    bool *constant = CT_NEW(&graph->arena, bool, graph->values.count);
    bool *wanted = CT_NEW(&graph->arena, bool, graph->values.count);
    if (!constant || !wanted)
        return CT_NO_MEMORY();
    find_constants(graph, constant, wanted);
    if (context) {
        cleat_graph *part;
        CT_TRY(ct_graph_copy(graph, &part));
        cleat_status status = evaluate(context, graph, part, wanted);
        cleat_graph_destroy(part);
        CT_TRY(status);
    }
    for (int i = 0; i < graph->nodes.count; i++) {
        ct_node *node = &graph->nodes.items[i];
        if (node->output && wanted[node->output])
            graph->values.items[node->output].kind = CT_FIXED;
        if (constant[node->output])
            node->output = CLEAT_NO_VALUE;
    }
    return ct_drop_unused(graph);
}
